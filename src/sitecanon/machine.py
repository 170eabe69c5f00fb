"""Default memory and thread counts that follow a container's limits, and the one grammar for sizes."""

import math
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

MIB = 2**20
LEAST_MEMORY = 128 * 10**6

_USUAL_MEMORY = 400 * MIB
_MEMORY_FOR_A_THREAD = 100 * MIB
# Python, Arrow and the files being written are outside the budget, and take about twice as much again.
_SHARE_OF_LIMIT = 0.3

_CGROUPS, _MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def parse_size(text: str) -> int:
    """Convert a size such as `512MB` or `1.5 GiB` to bytes. MB is 10^6 and MiB 2^20. Raises ValueError."""
    if not (found := re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]{1,9})?) ?([KMGT])(I?)B", text.strip().upper())):
        raise ValueError(f'"{text}" is not a size. Write one such as "400MiB" or "2GB".')
    number, unit, binary = found.groups()
    return min(int(float(number) * (1024 if binary else 1000) ** ("KMGT".index(unit) + 1)), 2**60)


def memory_budget(setting: str | None = None) -> int:
    """Bytes for sorting and joining: the user's `setting`, or else 400 MiB, or less in a small container."""
    if setting:
        return parse_size(setting)
    limits = [*_limits("", "memory.max"), *_limits("memory", "memory.limit_in_bytes")]
    return max(LEAST_MEMORY, min([_USUAL_MEMORY, *(int(limit[0] * _SHARE_OF_LIMIT) for limit in limits)]))


def thread_count(setting: int | None = None, memory: int | None = None) -> int:
    """The user's `setting`, or else one thread for each usable core, as far as `memory` bytes allow."""
    if setting:
        return setting
    return max(1, min(_usable_cores(), memory // _MEMORY_FOR_A_THREAD)) if memory else _usable_cores()


def _usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quotas = [*_limits("", "cpu.max"), *_limits("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")]
    return min([cores, *(math.ceil(quota / period) for quota, period in quotas)])


def _limits(controller: str, *names: str) -> Iterator[list[int]]:
    """Read the numbers in the files `names`, for this process's cgroup and each one above it.

    `controller` is empty for cgroup v2. No limit is written as `max` or -1, and gives nothing.
    """
    for group in _groups(controller):
        with suppress(OSError, ValueError):
            folder = _CGROUPS / controller / group.relative_to("/")
            numbers = [int(word) for name in names for word in (folder / name).read_text().split()]
            if min(numbers) > 0:
                yield numbers


def _groups(controller: str) -> list[PurePosixPath]:
    """A container may show its own cgroup as the root, whatever its name outside, so the root always counts."""
    own = PurePosixPath("/")
    with suppress(OSError, ValueError):
        for _, controllers, path in (line.split(":", 2) for line in _MEMBERSHIP.read_text().splitlines()):
            if controller in controllers.split(","):
                own = PurePosixPath(path)
    return [own, *own.parents]
