"""Whole-process time and peak memory. Linux only."""

import os
import re
import subprocess
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median

_SAMPLE_SECONDS = 0.1
_WARMED_BYTES = 3 * 2**29


@dataclass(frozen=True)
class Measure:
    seconds: float = 0
    peak_mib: float = 0
    stdout: str = ""
    processor_seconds: float = 0
    disk_mib: float = 0


def measure(command, env=None, cwd=None, statuses=(0,)):
    """The peak is that of the largest process, by GNU time, or the sum over the processes alive at once if more."""
    os.sync()  # Or this run would pay for writing out the files of the last.
    _warm_memory()
    with tempfile.NamedTemporaryFile("r") as largest:
        started, together = time.perf_counter(), 0
        process = subprocess.Popen(
            ["time", "--quiet", "--format=%M %U %S", f"--output={largest.name}", *map(str, command)],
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
        peak, user, system = map(float, largest.read().split())
        return Measure(seconds, max(peak, together) / 1024, stdout, user + system)


def in_turns(runs, rounds=3):
    """Each of `runs` gives a measure. They take turns, so that a slow minute of the machine falls on all of them.

    The result for each is its median time and its highest peak.
    """
    turns = [{name: run() for name, run in runs.items()} for _ in range(rounds)]
    return {
        name: Measure(
            median(turn[name].seconds for turn in turns),
            max(turn[name].peak_mib for turn in turns),
            turns[-1][name].stdout,
            median(turn[name].processor_seconds for turn in turns),
        )
        for name in runs
    }


def _warm_memory():
    """Touch more memory than a run needs, and free it.

    A hypervisor takes back the pages that stay free, so a run's time would depend on the size of the one before.
    """
    bytearray(b"1") * _WARMED_BYTES


def _resident_kib(root):
    family, total = {root}, 0
    for pid in sorted(int(entry.name) for entry in Path("/proc").glob("[0-9]*") if int(entry.name) > root):
        with suppress(OSError, TypeError):  # The process has ended.
            status = Path(f"/proc/{pid}/status").read_text()
            if int(re.search(r"PPid:\s*(\d+)", status)[1]) in family:
                family.add(pid)
                total += int(re.search(r"VmRSS:\s*(\d+)", status)[1])
    return total
