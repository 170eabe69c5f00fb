"""Whole-process time and peak memory. Linux only."""

import os
import re
import subprocess
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_SAMPLE_SECONDS = 0.1


@dataclass(frozen=True)
class Measure:
    seconds: float
    peak_mib: float
    stdout: str


def measure(command, env=None, cwd=None, statuses=(0,)):
    """The peak is that of the largest process, by GNU time, or the sum over the processes alive at once if more."""
    with tempfile.NamedTemporaryFile("r") as largest:
        started, together = time.perf_counter(), 0
        process = subprocess.Popen(
            ["time", "--quiet", "--format=%M", f"--output={largest.name}", *map(str, command)],
            env={**os.environ, **(env or {})},
            cwd=cwd,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        while process.returncode is None:
            try:
                stdout, stderr = process.communicate(timeout=_SAMPLE_SECONDS)
            except subprocess.TimeoutExpired:
                together = max(together, _resident_kib(process.pid))
        seconds = time.perf_counter() - started
        if process.returncode not in statuses:
            raise RuntimeError(f"{command} ended with status {process.returncode}: {stderr[-2000:]}")
        return Measure(seconds, max(int(largest.read()), together) / 1024, stdout)


def _resident_kib(root):
    family, total = {root}, 0
    for pid in sorted(int(entry.name) for entry in Path("/proc").glob("[0-9]*") if int(entry.name) > root):
        with suppress(OSError, TypeError):  # The process has ended.
            status = Path(f"/proc/{pid}/status").read_text()
            if int(re.search(r"PPid:\s*(\d+)", status)[1]) in family:
                family.add(pid)
                total += int(re.search(r"VmRSS:\s*(\d+)", status)[1])
    return total
