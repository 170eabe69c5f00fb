"""Whole-process time and peak memory."""

import os
import subprocess
import tempfile
import time
from dataclasses import dataclass


@dataclass(frozen=True)
class Measure:
    seconds: float
    peak_mib: float
    stdout: str


def measure(command, env=None, cwd=None, statuses=(0,)):
    """GNU time reports the peak, because a child of this process would inherit this process's own."""
    with tempfile.NamedTemporaryFile("r") as peak:
        started = time.perf_counter()
        done = subprocess.run(
            ["time", "--quiet", "--format=%M", f"--output={peak.name}", *map(str, command)],
            env={**os.environ, **(env or {})},
            cwd=cwd,
            capture_output=True,
            text=True,
        )
        seconds = time.perf_counter() - started
        if done.returncode not in statuses:
            raise RuntimeError(f"{command} ended with status {done.returncode}: {done.stderr[-2000:]}")
        return Measure(seconds, int(peak.read()) / 1024, done.stdout)
