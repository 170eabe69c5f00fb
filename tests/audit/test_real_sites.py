"""What sitecanon builds, and what WordPress serves."""

from urllib.parse import urlsplit

import pytest

import sitecanon
from tests import running
from tests.net.serving import serving
from tests.servers.wordpress import ORPHAN, wordpress
from tests.sites import ORIGIN, example, expected

EXAMPLES = ["short-drama", "blog", "multilingual"]


@pytest.mark.parametrize("gzip", [False, True])
@pytest.mark.parametrize("name", EXAMPLES)
def test_the_examples_give_no_error(tmp_path, name, gzip):
    with sitecanon.load(example(name, tmp_path)) as site:
        site.build(gzip=gzip)
    report = sitecanon.check_sitemaps(tmp_path / "sitemaps" / "public")
    assert report.urls == len(expected(name, "sitemap.jsonl"))
    assert report.counts == ({"out-of-scope": 1} if name == "short-drama" else {})


def test_a_list_of_awkward_urls_gives_no_error(tmp_path):
    marks = [*(chr(code) for code in range(32, 127)), "é", "中", "🍜", "%zz", "%e4%b8%ad", "%7E", "%ff"]
    paths = [path for mark in marks for path in (f"/a{mark}b", f"/?a={mark}b")]
    (tmp_path / "urls.txt").write_text("\n".join(paths), encoding="utf-8")
    built = sitecanon.build_urls(tmp_path / "urls.txt", origin=ORIGIN, out=tmp_path / "out")
    report = sitecanon.check_sitemaps(tmp_path / "out" / "public")
    assert built.urls > 180
    assert (report.urls, [finding for finding in report.findings if finding.severity == "error"]) == (built.urls, [])


@pytest.mark.parametrize("name", EXAMPLES)
@pytest.mark.heavy
def test_an_example_that_renders_its_decisions_passes_both_live_checks(tmp_path, name):
    def answer(request):
        file = tmp_path / "sitemaps" / "public" / urlsplit(request.path).path.lstrip("/")
        if request.path == "/robots.txt":
            return 200, {}, f"Sitemap: {built.index_url}"
        if file.suffix == ".xml":
            return 200, {}, file.read_bytes()
        decision = site.resolve(request.path)
        routes.add(decision.route)
        return decision.status, dict(decision.headers()), decision.head_tags()

    routes, rules = set(), example(name, tmp_path)
    with sitecanon.load(rules) as site, serving(answer) as server:
        built = site.build()
        verified = site.verify(via=server.url, rate=0)
        checked = sitecanon.check_sitemaps(built.index_url, live=True, via=server.url, rate=0)
    assert (verified.findings, checked.errors) == ((), 0)
    assert verified.coverage.sampled == checked.coverage.answered == built.urls
    assert len(routes - {None}) == rules.read_text().count("[routes.")


@pytest.mark.heavy
def test_wordpress_lists_a_page_that_answers_404():
    with wordpress() as blog:
        done = running.sitecanon("check", blog.origin, "--live", "--via", blog.url, "--json")
        listed = blog.listed()
    assert (done.returncode, done.json["urls"]) == (1, len(listed))
    found = {code: [f["url"] for f in done.json["findings"] if f["code"] == code] for code in done.json["counts"]}
    # Without a plug-in, WordPress gives a canonical only to single posts and pages.
    archives = [url for url in listed if urlsplit(url).path.split("/")[1] in ("", "category", "tag", "author")]
    assert sorted(found.pop("canonical-missing")) == sorted(archives)
    assert found == {"url-status": [ORPHAN]}
