"""Seeded random rules and rows. The build and the one-URL policy are two evaluators, and must mean the same."""

import json
import random
from contextlib import suppress
from datetime import UTC, datetime

import pytest

import sitecanon
from tests.sites import ORIGIN, entries, write_rules

WORDS = ["a", "b", "c", "A", "feed", "page", "2", "007", "de", "x.html", "2020", "ΟΔΟΣ", "İ", "über", "%C3%BCber"]
ODD = [
    "",
    None,
    " a ",
    "\u3000b\t",
    ".",
    "%2E",
    "a/b",
    "100%",
    "%ff",
    "it's (ok)!",
    "a&b",
    "都市",
    "a\vb",
    "１２",
    "@a",
]
DATES = ["2020-01-02", "2020-01-02 23:30:00", "2020-01-02T23:30:00Z", "2021/3/4", "2020-02-30", "", 1600000000]
FLAGS = [0, 0, 0, 0, "", None, "no", "F", False, " 0 ", 1, "Yes", True]
TEMPLATES = [
    *("/{slug}/", "/{slug|id}/", "/{path}/", "/a/{slug|id}/", "/a/{path}/", "/a/{path}/{slug}/", "/{word}/{id}/"),
    *("/{day}/{slug}/", "/{day:%Y}/", "/{tags}/{slug}/", "/{slug}.html", "/{slug}-{id}/", "/@{word}", "/a/{id}"),
    *("/?p={id}", "/?p={slug}&k=1", "/a/?q={path}", "/feed", "/a/", "/", "/{slug}/feed/", "/{slug|word}/"),
]
PAGES = [
    '{ total = "total", size = 2 }',
    '{ total = "total", size = 1, max = 3, empty = "index" }',
    '{ total = "total", size = 2, index = false }',
    '{ total = "total", size = 2, sitemap = false }',
    '{ total = "total", size = 2, suffix = "?page={n}" }',
    '{ total = "total", size = 2, suffix = "{n}" }',
    "{ max = 2 }",
    "{}",
]
LOCALES = ["en", "de", "zh-CN", "fr"]
LAST_PAGE = 6


def random_rows(rng):
    def word():
        return rng.choice(WORDS if rng.random() < 0.75 else ODD)

    return [
        {
            "id": rng.choice([rng.randint(1, 30)] * 6 + ["2020", "3.0", 0, None, 2**53]),
            "position": rng.choice([rng.randint(1, 9), position, "x", "1.5", None]),
            "slug": word(),
            "word": word(),
            "path": "/".join(word() or "" for _ in range(rng.randint(1, 3))),
            "tags": [word() for _ in range(rng.randint(0, 3))],
            "main": word(),
            "day": rng.choice(DATES),
            "total": rng.choice([0, 1, 2, 3, 5, None, "4.0"]),
            "hidden": rng.choice(FLAGS),
            "own": rng.choice([None] * 8 + [" ", f"{ORIGIN}/a/", "https://other.example.org/"]),
            "locale": rng.choice([*LOCALES, "zh_cn", "xx", ""]),
            "family": rng.choice([1, 2, 3, 4, "2.0", " 3", "k", None]),
        }
        for position in range(rng.randint(5, 25))
    ]


def random_site(rng, folder):
    """The site, and each route's rows. Route `first` makes sure that something is listed."""
    choose, chance = rng.choice, lambda odds: rng.random() < odds
    multilingual = chance(0.5)
    site = f"""
        trailing_slash = "{choose(["always", "never", "exact"])}"
        case = "{choose(["preserve", "lower"])}"
        timezone = "{choose(["UTC", "Asia/Shanghai", "America/New_York"])}"
        out_of_range = "{choose(["not_found", "first_page"])}"
        redirect = {rng.sample(["trailing_slash", "raw_query", "alias"], rng.randint(0, 3))}"""
    text = f"""
        [columns]
        slug = {choose(['"slug"', '{ pattern = "[A-Za-z0-9][A-Za-z0-9_-]*" }', '{ pattern = "(?!b).+" }'])}
        id = "id"
        word = "text"
        path = "path"
        day = {{ type = "date", also = ["%Y%m%d"] }}
        tags = {{ type = "{choose(["slug", "path"])}", prefer = "main" }}
        [routes.first]
        paths = ["/the/very/first/page/of/all"]"""
    if multilingual:
        text += f"""
            [locales]
            prefix_default = {str(chance(0.5)).lower()}
            x_default = "{choose(["en", "de", "first"])}"
            list = ["en", "de", {{ code = "zh-CN", prefix = "a", routes = ["r0", "r1"] }},
                    {{ code = "fr", published = {str(chance(0.5)).lower()} }}]"""
    rows = {}
    for name in (f"r{index}" for index in range(rng.randint(2, 4))):
        text += f"\n[routes.{name}]\npaths = {json.dumps(rng.sample(TEMPLATES, rng.randint(1, 3)))}\n"
        optional = [f"ignore_suffix = {str(chance(0.5)).lower()}"]
        if multilingual:
            optional.append(f'localized = {{ de = "{choose(TEMPLATES)}" }}')
        if chance(0.85):
            rows[name] = random_rows(rng)
            optional += [f"pages = {choose(PAGES)}", 'noindex_if = ["hidden"]', 'canonical = "own"']
            optional += ['locale = "locale"\ngroup = "family"'] * multilingual
            text += f'source = "{name}"\n'
        text += "\n".join(key for key in optional if chance(0.5))
        if name in rows:
            text += f'\n[sources.{name}]\nlists = ["tags"]\ncache = 600\n' + 'order = "position"' * chance(0.5)
        else:
            rows[name] = None
    given = {name: table for name, table in rows.items() if table}
    return sitecanon.load(write_rules(folder, text, site), sources=given), rows


def every_url(site, rows):
    for route, table in {"first": None, **rows}.items():
        for row in table or [{}]:
            for locale in LOCALES:
                for page in range(1, LAST_PAGE + 1):
                    with suppress(sitecanon.RuleError):
                        yield site.url_for(route, {**row, "locale": locale}, page=page, locale=locale)


@pytest.mark.parametrize("seed", [*range(30), 133, 146])
def test_the_sitemap_is_what_the_policy_would_list(seed, tmp_path):
    rng = random.Random(seed)
    while True:
        with suppress(sitecanon.RuleError):  # Two columns of type path in one template are refused.
            site, rows = random_site(rng, tmp_path)
            break
    site.build()
    listed = entries(tmp_path / "sitemaps")
    urls = set(every_url(site, rows))
    decisions = {url: site.resolve(url) for url in urls}

    assert set(listed) == {url for url, decision in decisions.items() if decision.in_sitemap}
    for url, entry in listed.items():
        assert (decisions[url].status, decisions[url].canonical) == (200, url)
        assert decisions[url].alternates == entry["alternates"], url

    variants = {f"{url.rstrip('/')}{tail}" for url in urls for tail in ("", "//", "/extra/", "?utm=1")}
    for decision in map(site.resolve, variants | {url.upper() for url in urls}):
        assert decision.status != 500, decision
        canonical = decision.canonical
        if canonical and canonical != decision.row.get("own"):
            assert site.resolve(canonical).canonical == canonical, decision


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
