"""SQL takes plain values, and Python the rest. Both must give the same."""

import random
from datetime import UTC, datetime

import pytest

import sitecanon
from tests.sites import ORIGIN, entries, write_rules


def test_sql_and_python_build_every_character_alike(tmp_path):
    rng = random.Random(1)
    points = [*range(1, 0x3100), *rng.sample(range(0x3100, 0xD800), 2000), *range(0xFE00, 0x10000), 0x1F35C, 0x10400]
    rows = [{"id": n, "slug": f"{chr(point)}x{chr(point)}"} for n, point in enumerate(points, 1)]
    for case in ("preserve", "lower"):
        rules = write_rules(tmp_path, '[routes.r]\npaths = ["/{id}/{slug|id}/"]\nsource = "s"', f'case = "{case}"')
        site = sitecanon.load(rules, sources={"s": rows})
        site.build(tmp_path / case)
        assert set(entries(tmp_path / case)) == {site.url_for("r", row) for row in rows}


@pytest.mark.parametrize("zone", ["UTC", "Asia/Shanghai", "America/New_York", "Australia/Lord_Howe"])
def test_sql_and_python_read_every_time_alike(zone, tmp_path):
    """A space before a value sends it to Python, and means nothing there."""
    rng = random.Random(zone)
    days = ["2025-03-09", "2025-11-02", "2025-04-06", "2025-10-05", "1991-04-14", "1985-06-01", "2025-02-30"]
    days += ["2026-03-07", "2026-03-08", "2026-03-09", "2026-03-10", "1970-01-01"]
    ends = ["", "", "", ".5", "Z", "+00", "+00:00", "-00:00", "+08", "-03:30", ".123456+05:45", "+15:00", "+0800"]
    clocks = (
        f"{rng.choice(' T')}{rng.randrange(25):02}:{rng.choice(['00', '29', '30', '59'])}:00" for _ in range(3000)
    )
    times = [*days, *(rng.choice(days) + clock + rng.choice(ends) for clock in clocks)]
    rows = [{"slug": f"{n}-{len(pad)}", "at": pad + at} for n, at in enumerate(times) for pad in ("", " ")]
    rules = write_rules(
        tmp_path, '[routes.r]\npaths = ["/{slug}"]\nsource = "s"\nlastmod = "at"', f'timezone = "{zone}"'
    )
    sitecanon.load(rules, sources={"s": rows}, clock=lambda: datetime(2026, 3, 8, 20, tzinfo=UTC)).build()
    listed = entries(tmp_path / "sitemaps")
    for n, at in enumerate(times):
        assert listed[f"{ORIGIN}/{n}-0/"] == listed[f"{ORIGIN}/{n}-1/"], at
    assert sum(entry["lastmod"] is not None for entry in listed.values()) > 3000
