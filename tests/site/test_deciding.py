"""`resolve`, `decide` and `url_for`, on the examples."""

import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import sitecanon
from tests import running
from tests.sites import ORIGIN, example, expected, run_sql

WORK = {"id": 9, "slug": "city-story", "blocked": None, "login_required": False, "comment_count": 21}


@pytest.mark.parametrize("name", ["short-drama", "blog"])
def test_decide_agrees_with_resolve_without_the_database(tmp_path, name):
    site = sitecanon.load(example(name, tmp_path))
    with ThreadPoolExecutor(8) as threads:
        resolved = list(threads.map(site.resolve, [line["url"] for line in expected(name, "decisions.jsonl")]))
    assert [decision.status for decision in resolved] == [line["status"] for line in expected(name, "decisions.jsonl")]
    (tmp_path / "demo.db").unlink()
    for decision in (decision for decision in resolved if decision.route):
        decided = site.decide(decision.route, decision.row, decision.url)
        assert decided.as_dict() | {"reasons": []} == decision.as_dict() | {"reasons": []}


def test_decide_loads_no_heavy_library(short_drama):
    program = f"""if True:
        import sys, sitecanon
        print(sitecanon.load(sys.argv[1]).decide("detail", {WORK}, "/detail/9/").canonical)
        print(*sorted({{"duckdb", "pyarrow", "sqlalchemy", "numpy", "aiohttp"}} & set(sys.modules)))"""
    printed = subprocess.check_output([sys.executable, "-c", program, short_drama], text=True)
    assert printed.split() == [f"{ORIGIN}/detail/city-story/"]


def test_decide_with_no_row_another_row_or_too_few_columns(short_drama):
    site = sitecanon.load(short_drama)
    assert [site.decide("detail", row, "/detail/10/").status for row in (None, WORK)] == [404, 404]
    with pytest.raises(sitecanon.RuleError, match=r'routes.detail.noindex_if reads "blocked", which the row lacks'):
        site.decide("detail", {"id": 9, "slug": "a"}, "/detail/9/")
    with pytest.raises(sitecanon.RuleError, match='Did you mean "detail"'):
        site.decide("details", WORK, "/detail/9/")


def test_decide_takes_the_other_versions(tmp_path):
    site = sitecanon.load(example("multilingual", tmp_path))
    rows = [{"post_id": 1, "locale": code, "slug": slug, "noindex": 0} for code, slug in (("en", "a"), ("zh", "b"))]
    alternates = site.decide("post", rows[0], "/en/blog/a", versions=rows).alternates
    assert list(alternates) == ["en", "zh", "x-default"]
    assert alternates["zh"] == site.url_for("post", rows[1]) == site.url_for("post", slug="b", locale="zh")


@pytest.mark.parametrize(
    ("slug", "key"),
    [
        *((slug, slug) for slug in ("city-story", "city_story-2026", "dushiaiqing", "City-Story")),
        *((slug, "9") for slug in ("都市爱情", "city-爱情", "%E9%83%BD%E5%B8%82", "city story", "city/story")),
        *((slug, "9") for slug in ("city.story", "", None, "-city", "_city", "2026")),
    ],
)
def test_links_take_the_slug_or_else_the_id(short_drama, slug, key):
    site = sitecanon.load(short_drama)
    assert site.url_for("detail", id="009", slug=slug) == f"{ORIGIN}/detail/{key}/"
    assert site.url_for("play", {"id": 9, "slug": slug}, chapter_id=90) == f"{ORIGIN}/play/{key}/90/"
    assert site.decide("detail", WORK | {"slug": slug}, "/detail/9/").canonical == f"{ORIGIN}/detail/{key}/"


def test_search_links(short_drama):
    site = sitecanon.load(short_drama)
    url = site.url_for("search", keyword=" 都市 a/b?%41 ", page=2)
    assert url == f"{ORIGIN}/search/%E9%83%BD%E5%B8%82%20a%2Fb%3F%2541/page/2/"
    assert site.resolve(url).row == {"keyword": "都市 a/b?%41"}
    assert site.resolve("/search/007/?q=other").row == {"keyword": "007"}
    assert site.resolve(url).headers() == [("X-Robots-Tag", "noindex,follow")]
    with pytest.raises(sitecanon.RuleError, match='Did you mean "keyword"'):
        site.url_for("search", keywords="a")


@pytest.mark.parametrize(
    "url",
    [
        *("/detail/%ff/", "/detail/100%/", "/search/%E9%83/", "/search/?q=%ff", "/search/a%00b/", "/search/a\r\nb/"),
        *("/\ud800", "/a" * 10_000, "/a" * 4000, "/shorts/page/" + "9" * 100, "/search/a/page/" + "9" * 5000),
        *("/detail/" + "9" * 5000, "/?p=" + "9" * 5000 + "&q=\0", "/category/cats/page/" + "9" * 100, "/search/../"),
    ],
)
@pytest.mark.parametrize("name", ["short-drama", "blog"])
def test_a_hostile_url_gets_a_4xx(tmp_path, name, url):
    decision = sitecanon.load(example(name, tmp_path)).resolve(url)
    assert 400 <= decision.status < 500
    assert (decision.head_tags(), decision.headers()) == ("", [])


def test_a_fault_is_500_and_never_404(short_drama, tmp_path):
    run_sql(tmp_path / "demo.db", "UPDATE works SET login_required = 'maybe' WHERE id = 9; DROP TABLE tags")
    site = sitecanon.load(short_drama)
    assert [site.resolve(url).status for url in ("/detail/9/", "/detail/10/", "/tag/1/")] == [500, 200, 500]
    assert site.resolve("/tag/1/").canonical is None
    (tmp_path / "demo.db").unlink()
    assert (site.resolve("/").status, sitecanon.load(short_drama).resolve("/").status) == (200, 500)


def test_resolve_explains_itself_to_a_person(short_drama):
    run = running.sitecanon("resolve", short_drama, "/play/9/92/", "/theme/7/", "/\x1b[2J")
    lines = [" ".join(line.split()) for line in run.stdout.splitlines()]
    assert run.returncode == 0 and "\x1b" not in run.stdout and "chapter_id='92'" in run.stdout
    assert {"route play", "because noindex_unless: public_access is false", "sitemap not listed"} <= set(lines)
    assert f"because not in the sitemap: the page is listed as {ORIGIN}/topics/city-collection/" in lines


def test_arguments_as_applications_hold_them(short_drama, tmp_path):
    site = sitecanon.load(short_drama)
    with closing(sqlite3.connect(tmp_path / "demo.db")) as database:
        database.row_factory = sqlite3.Row
        row = database.execute("SELECT *, 0 AS blocked FROM works WHERE id = 9").fetchone()
    assert site.decide("detail", row, "/detail/9/").canonical == site.url_for("detail", row)
    assert site.check_canonical(None) == []
    with pytest.raises(sitecanon.RuleError, match="has no page '2'"):
        site.url_for("shorts", page="2")
    with pytest.raises(sitecanon.RuleError, match='Did you mean "works"'):
        sitecanon.load(short_drama, sources={"wroks": []})
    with pytest.raises(sitecanon.RuleError, match="does not start with http"):
        sitecanon.load(short_drama, origin="example.com")
