"""A folder's robots.txt, `_redirects` and `_headers`."""

import pytest

import sitecanon
from tests.sites import ORIGIN, live_files, paths
from tests.sources.folder.writing import page

PATHS = {"/", "/a.html", "/blog/", "/blog/2025/tea/", "/blogs/", "/caf%C3%A9/"}
BLOG = {"/blog/", "/blog/2025/tea/"}
FILES = ["index.html", "a.html", "blog/index.html", "blog/2025/tea/index.html", "blogs/index.html", "café/index.html"]
SITE = dict.fromkeys(FILES, page())


def test_pages_that_the_folders_robots_txt_forbids_are_left_out(build, out):
    files = {"index.html": page(), "private/a.html": page(), "robots.txt": "User-agent: *\nDisallow: /private/"}
    result = build(files)
    assert (paths(out), result.excluded, result.warnings) == ({"/"}, {"disallowed": 1}, [])
    before = live_files(out)
    with pytest.raises(sitecanon.NotPublishedError, match=r"robots.txt forbids every page \(.*Disallow: /"):
        build({"robots.txt": "User-agent: *\nDisallow: /"})
    assert live_files(out) == before


@pytest.mark.parametrize(
    ("rules", "left_out"),
    [
        ("\ufeff# Moved\r\n\r\n/a.html\t/b 301!  # for good\r\n", {"/a.html"}),
        ("/blog /news 302!", {"/blog/"}),
        ("/blog/* /news/:splat 301!", BLOG),
        ("/blog/:year/:slug /news/:slug 301!", {"/blog/2025/tea/"}),
        ("/café /coffee 301!\n/blogs/ /404.html 410!", {"/caf%C3%A9/", "/blogs/"}),
        (f"{ORIGIN}/blog/* https://blog.example.com/:splat 301!", BLOG),
        ("/blog/* 200! Role=editor", BLOG),
        ("/blog/2025/* /blog/2025/:splat 200!\n/blog/* /news/:splat 301!", {"/blog/"}),
        (f"http://www.example.com/* {ORIGIN}/:splat 301!\nhttps://shop.netlify.app/* {ORIGIN}/:splat 301!", set()),
        ("/ /de/ 302! Language=de\n/a.html id=:id /b/:id 301!", set()),
        ("/blog /blog/ 301", set()),
        ("/* /index.html 200", set()),
        ("/* /en/:splat 302", set()),
        ("/blog/* /news/:splat 301\n/* /404.html 404", set()),
    ],
)
def test_a_forced_rule_leaves_a_page_out(build, out, rules, left_out):
    result = build(SITE | {"_redirects": rules})
    assert (PATHS - paths(out), result.warnings) == (left_out, [])


def test_a_page_that_is_redirected_to_its_clean_url_is_listed_there(build, out):
    assert build(SITE | {"_redirects": "/a.html /a 301!"}).warnings == []
    assert paths(out) == PATHS - {"/a.html"} | {"/a"}


@pytest.mark.parametrize(
    "rules", [{"_headers": "/a\n  X-Robots-Tag: noindex"}, {"robots.txt": "User-agent: *\nDisallow: /a$"}]
)
def test_the_other_rules_apply_to_that_clean_url(build, out, rules):
    build(SITE | {"_redirects": "/a.html /a 301!"} | rules)
    assert paths(out) == PATHS - {"/a.html"}


def test_a_rule_on_which_hosts_disagree_gets_a_warning(build, out):
    [warning] = build(SITE | {"_redirects": "/gone /a.html\n/blog/* /news/:splat 301"}).warnings
    assert (paths(out), "2 listed pages, such as blog/index.html (line 2)" in warning) == (PATHS, True)


@pytest.mark.parametrize(
    ("rules", "left_out"),
    [
        ("/*\n  X-Frame-Options: DENY\n# Drafts\n/blog/*\n  x-robots-tag: NOINDEX, nofollow", BLOG),
        ("/*.html\n  X-Robots-Tag: none\n/blogs\n  Basic-Auth: me:secret", {"/a.html", "/blogs/"}),
        ("/blog/*\n  X-Robots-Tag: noindex\n/blog/:year/*\n  ! X-Robots-Tag", {"/blog/"}),
        ("https://:project.example.com/blog/*\n  X-Robots-Tag: noindex", BLOG),
        ("https://:project.pages.dev/*\n  X-Robots-Tag: noindex\n/*\n  X-Robots-Tag: otherbot: noindex", set()),
    ],
)
def test_a_noindex_header_leaves_a_page_out(build, out, tmp_path, rules, left_out):
    result = build(SITE | {"_headers": rules}, excluded=tmp_path / "excluded.csv")
    assert (PATHS - paths(out), result.warnings) == (left_out, [])
    assert "secret" not in (tmp_path / "excluded.csv").read_text()


@pytest.mark.parametrize(
    ("file", "rules"), [("_headers", "/*\n  X-Robots-Tag: noindex"), ("_redirects", "\n/* https://example.org/ 301!")]
)
def test_a_rule_that_leaves_no_page_stops_the_build(build, file, rules):
    with pytest.raises(sitecanon.NotPublishedError, match=rf"{file} .* every page \(line 2\)"):
        build(SITE | {file: rules})


def test_each_line_that_is_not_understood_is_named_and_not_quoted(build, out, tmp_path):
    redirects = ["/a.html", "/a.html b?secret 301!", "/*/* /b 301!", "/a.html /b 301!!", "/blogs/ /b 301!", *["?"] * 8]
    headers = ["Basic-Auth: secret", "/a.html", "blog/*", "  X-Robots-Tag: noindex"]
    result = build(SITE | {"_redirects": "\n".join(redirects), "_headers": "\n".join(headers)})
    places = [warning.removeprefix(f"{tmp_path}/site/").split()[0] for warning in result.warnings]
    assert places[:-1] == ["_headers:1", "_headers:3", *(f"_redirects:{line}" for line in (1, 2, 3, 4, *range(6, 12)))]
    assert result.warnings[-1].endswith("not understood: 12, 13.")
    assert (PATHS - paths(out), "secret" in str(result.warnings)) == ({"/blogs/"}, False)
