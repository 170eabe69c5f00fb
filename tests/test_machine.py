import os

import pytest

from sitecanon import machine
from sitecanon.machine import MIB, memory_budget, parse_size, thread_count

UNLIMITED_V1 = "9223372036854771712"


@pytest.mark.parametrize(
    ("text", "size"), [("400MiB", 400 * MIB), ("2GB", 2 * 10**9), ("1.5 gib", 1536 * MIB), ("64kb", 64_000)]
)
def test_sizes(text, size):
    assert parse_size(text) == memory_budget(text) == size


@pytest.mark.parametrize("text", ["", "400", "lots", "-1GB", "1e9MB", "9" * 400 + "GB", "4 00MB"])
def test_what_is_not_a_size_is_refused(text):
    with pytest.raises(ValueError, match="is not a size"):
        parse_size(text)


@pytest.mark.parametrize(
    ("membership", "files", "memory", "threads"),
    [
        (None, {}, 400, 16),
        ("0::/", {"memory.max": "max", "cpu.max": "max 100000"}, 400, 16),
        ("0::/", {"memory.max": 1000 * MIB, "cpu.max": "150000 100000"}, 300, 2),
        ("0::/a.slice/b", {"a.slice/memory.max": 500 * MIB, "a.slice/b/memory.max": "max"}, 150, 16),
        ("0::/", {"memory.max": 64 * MIB, "cpu.max": "10000 100000"}, 122, 1),
        (
            "4:memory:/docker/1\n2:cpu,cpuacct:/docker/1\n0::/",
            {"memory/memory.limit_in_bytes": 500 * MIB, "cpu/cpu.cfs_quota_us": 300, "cpu/cpu.cfs_period_us": 100},
            150,
            3,
        ),
        (
            "4:memory:/\n2:cpu:/",
            {"memory/memory.limit_in_bytes": UNLIMITED_V1, "cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100},
            400,
            16,
        ),
    ],
)
def test_defaults_follow_the_cgroup(tmp_path, monkeypatch, membership, files, memory, threads):
    for name, text in (files | ({"self": membership} if membership else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(machine, "_CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "_MEMBERSHIP", tmp_path / "self")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16), raising=False)
    assert (memory_budget() // MIB, thread_count()) == (memory, threads)
    assert (thread_count(memory=199 * MIB), thread_count(7, 199 * MIB)) == (1, 7)
