"""Which pages are listed, and what a build says about the rest."""

import csv
import json
from datetime import UTC, datetime

import pytest

import sitecanon
from tests import running
from tests.sites import ORIGIN, entries, live_files, paths, run_sql

POSTS = '[columns]\nid = "id"\n[routes.post]\npaths = ["/{slug|id}/"]\nsource = "posts"\n'
NOW = datetime(2026, 6, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    ("slug", "path"),
    [
        ("it's (ok)!*~", "/it's%20(ok)!*~/"),
        ("\ufeff\u3000 a\t\n", "/a/"),
        ("\x85a", "/%C2%85a/"),  # str.strip would remove it; JavaScript does not.
        ("a/b?c#d&e", "/a%2Fb%3Fc%23d%26e/"),
        ("%c3%bcber", "/%C3%BCber/"),
        ("100%", "/100%25/"),
        ("%ff%C3%A9", "/%25ff%C3%A9/"),
        ("１２", "/%EF%BC%91%EF%BC%92/"),
        ("12", "/9/"),
        ("..", "/9/"),
        ("%2e", "/9/"),
        ("a\vb", "/9/"),
    ],
)
def test_a_slug_is_built_as_javascript_would(make_site, out, slug, path):
    site = make_site(POSTS, posts=[{"id": 9, "slug": slug}])
    site.build()
    assert paths(out) == {path}
    assert site.resolve(path).canonical == ORIGIN + path


@pytest.mark.parametrize("slug", ["\u212a", "１", "a\nb"])
def test_a_pattern_means_what_it_does_in_javascript(make_site, out, slug):
    rules = POSTS + r"columns.slug.pattern = '(?i)^[a-z\d]+$'"
    make_site(rules, posts=[{"id": 9, "slug": slug}, {"id": 10, "slug": "K1"}]).build()
    assert paths(out) == {"/9/", "/K1/"}


def test_three_spellings_of_one_url_give_one_entry(make_site, out):
    rows = [{"id": n, "slug": slug} for n, slug in enumerate(["über", "%C3%BCber", "%c3%bcber"], 1)]
    result = make_site(POSTS, posts=rows).build()
    assert (paths(out), result.excluded) == ({"/%C3%BCber/"}, {"duplicate": 2})
    assert "claim a URL that an earlier row owns (2): /%C3%BCber/" in result.warnings[0]


def test_the_first_row_by_order_owns_a_url_even_if_it_is_excluded(make_site, out):
    rows = [{"id": "10", "slug": "a", "off": 0}, {"id": "9", "slug": "a", "off": 1}, {"id": 1, "slug": "b", "off": 0}]
    site = make_site(POSTS + 'noindex_if = ["off"]', posts=rows)
    assert site.build().excluded == {"duplicate": 1, "noindex": 1}
    assert paths(out) == {"/b/"}
    assert not site.resolve("/a/").indexable
    assert site.resolve("/10/").canonical is None


def test_progress_counts_the_listed_pages_when_excluded_rows_repeat(make_site):
    rows = [{"id": 1, "slug": "a", "off": 0}, *({"id": n, "slug": "b", "off": 1} for n in range(2, 9))]
    seen = {}
    make_site(POSTS + 'noindex_if = ["off"]', posts=rows).build(progress=lambda stage, *at: seen.update({stage: at}))
    assert seen["Writing files"] == (1, 1)


def test_a_url_that_a_better_route_answers_is_shadowed(make_site, out):
    rules = POSTS + '[routes.feed]\npaths = ["/feed"]\nsitemap = false'
    result = make_site(rules, posts=[{"id": 1, "slug": "feed"}, {"id": 2, "slug": "food"}]).build()
    assert (paths(out), result.excluded) == ({"/food/"}, {"shadowed": 1})


def test_a_url_of_2048_characters_is_left_out(make_site, out):
    room = 2047 - len(ORIGIN) - 2
    result = make_site(POSTS, posts=[{"id": 1, "slug": "a" * room}, {"id": 2, "slug": "b" * (room + 1)}]).build()
    assert ([len(url) for url in entries(out)], result.excluded) == ([2047], {"too_long": 1})


@pytest.mark.parametrize(
    ("pages", "total", "listed"),
    [
        ('total = "n", size = 24', 48, ["", "page/2/"]),
        ('total = "n", size = 24', 49, ["", "page/2/", "page/3/"]),
        ('total = "n", size = 24', 0, []),
        ('total = "n", size = 24, empty = "index"', None, [""]),
        ('total = "n", size = 1, max = 2', 9, ["", "page/2/"]),
        ('total = "n", size = 1, sitemap = false', 9, [""]),
        ('total = "n", size = 1, index = false', 9, [""]),
        ('total = "n", size = 1, suffix = "?p={n}"', 2, ["", "?p=2"]),
        ("", 9, [""]),
    ],
)
def test_pagination(make_site, out, pages, total, listed):
    rules = f'[routes.home]\npaths = ["/"]\n[routes.list]\npaths = ["/all/"]\nsource = "totals"\npages = {{ {pages} }}'
    make_site(rules, totals=[{"n": total}]).build()
    assert paths(out) == {"/", *(f"/all/{page}" for page in listed)}


@pytest.mark.parametrize(("total", "message"), [(10**15, "over 10,000,000 pages"), ("many", "not a whole number")])
def test_an_absurd_total_is_refused(make_site, total, message):
    site = make_site('[routes.a]\npaths = ["/"]\nsource = "s"\npages = { total = "n", size = 1 }', s=[{"n": total}])
    with pytest.raises(sitecanon.NotPublishedError, match=message):
        site.build()


@pytest.mark.parametrize(
    ("stored", "written"),
    [
        ("2026-03-04 09:30:00", "2026-03-04T09:30:00+08:00"),
        (datetime(2026, 3, 4, 9, 30, 0, 5), "2026-03-04T09:30:00+08:00"),
        ("2026-03-04T09:30:00.45Z", "2026-03-04T09:30:00Z"),
        ("2026-03-04T09:30-0500", "2026-03-04T09:30:00-05:00"),
        ("2026-03-04", "2026-03-04"),
        ("2026/3/4", "2026-03-04"),
        ("2026年3月4日", "2026-03-04"),
        ("4 March 2026", "2026-03-04"),
        ("Mar 4, 2026 9:30 PM", "2026-03-04T21:30:00+08:00"),
        ("Wed, 04 Mar 2026 09:30:00 GMT", "2026-03-04T09:30:00Z"),
        ("25/03/2026", "2026-03-25"),
        (1772616600, "2026-03-04T09:30:00Z"),
        (1772616600123, "2026-03-04T09:30:00Z"),
        (202603040930, "2026-03-04T09:30:00+08:00"),
        ("20260304T093015Z", "2026-03-04T09:30:15Z"),
        (46085, "2026-03-04"),
        (None, None),
    ],
)
def test_lastmod(make_site, out, stored, written):
    rows = [{"id": 1, "slug": "a", "at": stored}]
    result = make_site(POSTS + 'lastmod = "at"', 'timezone = "Asia/Shanghai"', lambda: NOW, posts=rows).build()
    assert (entries(out)[f"{ORIGIN}/a/"]["lastmod"], result.warnings) == (written, [])


def test_an_unusable_lastmod_is_left_out_with_a_warning(make_site, out):
    values = ["0000-00-00 00:00:00", 0, "1970-01-01 00:00:00", "2026-02-30", "2026-03", "soon", "2026-06-02"]
    rows = [{"id": n, "slug": None, "at": value} for n, value in enumerate(values, 1)]
    result = make_site(POSTS + 'lastmod = "at"', clock=lambda: NOW, posts=rows).build()
    assert [entry["lastmod"] for entry in entries(out).values()] == [None] * len(values)
    assert "unreadable, zero or in the future, so they get none (7)" in result.warnings[0]


def test_an_ambiguous_date_needs_its_setting(make_site, out):
    rules, rows = POSTS + 'lastmod = "at"\n[sources.posts]\n', [{"id": 1, "slug": "a", "at": "03/04/2025"}]
    with pytest.raises(
        sitecanon.NotPublishedError, match=r'row 1 \(id 1\): column "at" holds "03/04/2025".*date_order'
    ):
        make_site(rules, posts=rows).build()
    make_site(rules + 'date_order = "dmy"', posts=rows).build()
    assert entries(out)[f"{ORIGIN}/a/"]["lastmod"] == "2025-04-03"


def test_tomorrows_build_has_the_same_bytes(short_drama, tmp_path):
    first = sitecanon.load(short_drama, clock=lambda: NOW).build(gzip=True)
    before = live_files(tmp_path / "sitemaps")
    second = sitecanon.load(short_drama, clock=lambda: NOW.replace(day=2)).build(gzip=True)
    assert (first.outcome, second.outcome, second.release) == ("published", "unchanged", first.release)
    assert live_files(tmp_path / "sitemaps") == before


def configured(first, second):
    document = {"config": {"foreverUrlAddr": first}, "newAddressInfo": {"foreverUrlAddr": second}}
    return f"UPDATE site_config SET document = '{json.dumps(document)}'"


@pytest.mark.parametrize(
    "first",
    [
        *(None, "", "www.example.com", "ftp://a.example.com", "//a.example.com", "https://api.example.com"),
        *("http://localhost:3000", "http://127.1", "http://10.0.0.5", "http://[::1]", "http://web", "https://a b.com"),
    ],
)
def test_the_first_valid_origin_is_taken_and_cleaned(short_drama, tmp_path, first):
    run_sql(tmp_path / "demo.db", configured(first, " HTTPS://me:pw@Bücher.example.com:443/x?y#z"))
    assert sitecanon.load(short_drama).build().index_url == "https://xn--bcher-kva.example.com/sitemap.xml"


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (configured("http://localhost", "https://cdn.example.com"), 'cdn.example.com matches "cdn.*" in deny_hosts'),
        ("DELETE FROM site_config", "there is no valid origin"),
        ("UPDATE site_config SET document = '{'", "there is no valid origin"),
        ("UPDATE works SET login_required = 'maybe' WHERE id = 40", 'column "login_required" holds "maybe"'),
        ("UPDATE chapters SET public_access = 2 WHERE id = 400", 'column "public_access" holds "2"'),
        ("DROP TABLE tag_works", "tag_works"),
        ("DELETE FROM works WHERE id > 20", "--allow-shrink"),
    ],
)
def test_a_fault_exits_3_with_one_message_and_leaves_the_live_files(short_drama, tmp_path, out, damage, message):
    sitecanon.load(short_drama).build()
    before = live_files(out)
    run_sql(tmp_path / "demo.db", damage)
    run = running.sitecanon("build", short_drama, "--json")
    errors = [line for line in run.stderr.splitlines() if not line.startswith("warning: ")]
    assert (run.returncode, len(errors)) == (3, 1)
    assert message in errors[0] and run.json["outcome"] in ("failed", "held")
    assert live_files(out) == before


def test_the_summary_and_the_list_of_excluded_rows(short_drama, tmp_path):
    run_sql(tmp_path / "demo.db", "INSERT INTO tags VALUES (-4, '=1+1')")
    run = running.sitecanon("build", short_drama, "--excluded", tmp_path / "out.csv")
    lines = [" ".join(line.split()) for line in run.stdout.splitlines()]
    assert lines[0] == "Published 81 URLs in 6 files"
    assert {"detail 54", "no_path 3", f"Sitemap: {ORIGIN}/sitemap.xml"} <= set(lines)
    assert "digits alone" in run.stderr
    rows = [list(row.values()) for row in csv.DictReader((tmp_path / "out.csv").read_text().splitlines())]
    assert [f"{ORIGIN}/play/city-story/92/", "play", "92", "noindex", "public_access is false"] in rows
    assert [f"{ORIGIN}/rank/follow/", "rank_follow", "", "empty_list", ""] in rows
    assert ["", "tag", "'-4", "no_path", "slug==1+1 id=-4"] in rows


def test_a_terminal_gets_a_progress_bar(short_drama):
    assert "Writing files" in running.on_a_terminal("build", short_drama)


def test_the_list_of_excluded_rows_replaces_only_an_earlier_one(short_drama, tmp_path):
    site = sitecanon.load(short_drama)
    assert [site.build(excluded=tmp_path / "out.csv").outcome for _ in range(2)] == ["published", "unchanged"]
    with pytest.raises(sitecanon.RuleError, match="is left alone"):
        site.build(excluded=tmp_path / "demo.db")


def test_sqlite_ids_that_turn_into_text_late_in_a_table(make_site, tmp_path, out):
    rows = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 70000) SELECT i, NULL FROM n"
    run_sql(tmp_path / "db", f"CREATE TABLE t (id, slug); INSERT INTO t {rows}; INSERT INTO t VALUES ('070001', NULL)")
    source = POSTS + '[database]\nurl = "sqlite:///db"\n[sources.posts]\nsql = "SELECT * FROM t'
    assert make_site(source + '"').build().excluded == {}
    assert paths(out) == {f"/{n}/" for n in range(1, 70_002)}
    assert make_site(source + ' ORDER BY typeof(id), random()"').build().outcome == "unchanged"
