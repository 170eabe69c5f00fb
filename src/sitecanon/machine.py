"""Default memory and thread counts that follow a container's limits, and the one grammar for sizes."""

import math
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

MIB = 2**20
MIN_MEMORY = 128 * 10**6

_DEFAULT_MEMORY = 400 * MIB
_MEMORY_PER_THREAD = 100 * MIB
# Python, Arrow and the files being written are outside the budget, and take about twice as much again.
_SHARE_OF_LIMIT = 0.3

_CGROUPS = Path("/sys/fs/cgroup")
_MEMBERSHIP = Path("/proc/self/cgroup")


def parse_size(text: str) -> int:
    """Convert a size such as `512MB` or `1.5 GiB` to bytes. MB is 10^6 and MiB 2^20. Raises ValueError."""
    match = re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]{1,9})?) ?([KMGT])(I?)B", text.strip().upper())
    if not match:
        raise ValueError(f'"{text}" is not a size. Write one such as "400MiB" or "2GB".')
    number, unit, binary = match.groups()
    base = 1024 if binary else 1000
    exponent = "KMGT".index(unit) + 1
    return min(int(float(number) * base**exponent), 2**60)


def memory_budget(setting: str | None = None) -> int:
    """Choose the bytes for sorting and joining: the user's `setting`, or else 400 MiB, or less in a small container."""
    if setting:
        return parse_size(setting)
    limits = [*_limits("", "memory.max"), *_limits("memory", "memory.limit_in_bytes")]
    shares = [int(limit[0] * _SHARE_OF_LIMIT) for limit in limits]
    return max(MIN_MEMORY, min([_DEFAULT_MEMORY, *shares]))


def thread_count(setting: int | None = None, memory: int | None = None) -> int:
    """Choose the thread count: the user's `setting`, or else one for each usable core, as far as `memory` allows."""
    if setting:
        return setting
    if not memory:
        return _usable_cores()
    return max(1, min(_usable_cores(), memory // _MEMORY_PER_THREAD))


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
    """List this process's cgroup and each one above it.

    A container may show its own cgroup as the root, whatever its name outside, so the root always counts.
    """
    group = PurePosixPath("/")
    with suppress(OSError, ValueError):
        for line in _MEMBERSHIP.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if controller in controllers.split(","):
                group = PurePosixPath(path)
    return [group, *group.parents]
