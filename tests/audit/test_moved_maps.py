"""`check --moved` with the redirect files that other tools write."""

import pytest

from sitecanon import RuleError
from sitecanon.audit import check_sitemaps
from tests.audit.writing import SITE, html_page, write
from tests.net.serving import serving

PAGES = ("/", "/tea", "/cups", "/kept", "/news/a", "/news/b", "/2025/a")
REDIRECTS = {
    "/right": "/tea",
    "/wrong": "/cups",
    "/blog/a": "/news/a",
    "/blog/b": "/news/a",
    "/posts/a/2025": "/2025/a",
    "/to-home": "/",
}
WRONG = {("moved-wrong-target", "/wrong")}


def answer(request):
    path, mark, query = request.path.partition("?")
    if path.rstrip("/") in REDIRECTS:
        return 301, {"Location": REDIRECTS[path.rstrip("/")] + mark + query}, ""
    return html_page(body=f"Text of {path}") if path in PAGES else (404, {}, "")


def check(*targets, **options):
    """Each finding's code, and its path or else its line."""
    with serving(answer) as server:
        report = check_sitemaps(*targets, moved=True, via=server.url, rate=0, **options)
    return {(each.code, each.url.removeprefix(SITE) if each.url else each.line) for each in report.findings}


def with_map(folder, text, old=("/kept",), name="map.csv"):
    write(folder, {name: text, "old.txt": "".join(f"{SITE}{path}\n" for path in old)})
    return check(folder / "old.txt", map=folder / name)


@pytest.mark.parametrize(
    "header", ["source,target", "from,to", "Redirect from,Redirect to", "fromUrl,toUrl", "Old URL,New URL"]
)
@pytest.mark.parametrize("as_old", [False, True])
def test_a_map_gives_the_same_findings_however_it_is_saved(tmp_path, header, as_old):
    text = f"{header}\n/right,/tea\n/wrong,/tea\n/gone,\n"
    swapped = "\n".join(",".join(line.split(",")[::-1]) for line in text.splitlines())
    spreadsheet = "\ufeffRedirects\r\n;\r\n" + text.replace(header, header.upper()).replace(",", ";").replace(
        "\n", "\r\n;\r\n"
    )
    for saved in (swapped.replace(",", "\t"), spreadsheet):
        file = write(tmp_path, {"map.csv": saved}) / "map.csv"
        assert (check(file, allow_hosts=["www.example.com"]) if as_old else with_map(tmp_path, saved)) == WRONG


def test_the_redirection_plugins_export(tmp_path):
    rows = [
        "source,target,regex,code,type,hits,title,status",
        '"/right","/tea",0,301,"url",3,"","active"',
        '"/wrong","/tea",0,301,"url",0,"","active"',
        '"/gone","/unknown",0,410,"error",0,"","active"',
        '"/off","/tea",0,301,"url",0,"","disabled"',
        '"/shop/.+","/tea",1,301,"url",0,"","active"',
        '"/members","/unknown",0,301,"url",0,"","active"',
        '"/proxy","/tea",0,200,"pass",0,"","active"',
    ]
    assert with_map(tmp_path, "\n".join(rows)) == WRONG | {("map-rule-unchecked", line) for line in (6, 7, 8)}


@pytest.mark.parametrize(
    "text",
    [
        f"id,source,matching,destination,type,status\n1,wrong,exact,{SITE}/tea,301,active\n2,righ,start,/tea,301,active",
        "Origin,Target,Type,Format\nwrong,tea,301,plain\ngone,,410,plain\n# Spring\nright,tea,301,plain",
    ],
    ids=["Rank Math", "Yoast"],
)
def test_a_plugins_paths_without_a_leading_slash(tmp_path, text):
    assert with_map(tmp_path, text, ["/right"]) == WRONG


@pytest.mark.parametrize(
    "old", ["^/a", "/a/(.*)", "/a/[0-9]+", r"/a\.php", "/a/*/*", "/(a|b)", "/a/?", "", "/nothing/*"]
)
def test_a_rule_that_cannot_be_checked_is_reported_with_its_line(tmp_path, old):
    assert with_map(tmp_path, f"old,new\n\n{old},/tea\n") == {("map-rule-unchecked", 3)}


@pytest.mark.parametrize("target", ["/news/*", "/news/:splat", "/news/$1"])
def test_a_row_with_a_wildcard_is_expanded_and_a_plain_row_wins(tmp_path, target):
    old = ["/blog/a", "/blog/a?x=1", "/blog/b", "/kept"]
    assert with_map(tmp_path, f"old,new\n/blog/*,{target}\n", old) == {("moved-wrong-target", "/blog/b")}
    assert with_map(tmp_path, f"old,new\n/blog/*,{target}\n/blog/b,/news/a\n", old) == set()


@pytest.mark.parametrize("name", ["_redirects", "redirects.txt"])
def test_a_redirects_file(tmp_path, name):
    rules = [
        "# Moved in spring",
        "/right            /tea",
        "/right/           /tea  301",
        "/right            /cups",
        "/wrong            /tea  302!  # Not yet",
        "/blog/*           /news/:splat",
        "/posts/:slug/:year  /:year/:slug",
        "/gone             /404.html  410",
        "/api/*            https://api.example.org/:splat?key=secret  200",
        "/store id=:id     /tea",
        "/                 /de/  302  Language=de",
        "RedirectMatch ^/a$ /b",
        "/*                /404.html  404",
    ]
    old = ["/", "/kept", "/right/", "/blog/a", "/blog/b", "/posts/a/2025", "/lost"]
    unchecked = {("map-rule-unchecked", line) for line in (4, 10, 11, 12)}
    faults = {("moved-wrong-target", "/blog/b"), ("moved-lost", "/lost")}
    assert with_map(tmp_path, "\n".join(rules), old, name) == WRONG | faults | unchecked


def test_a_catch_all_to_the_home_page_does_not_excuse_a_redirect_there(tmp_path):
    assert with_map(tmp_path, "/* / 301", ["/kept", "/to-home"], "_redirects") == {("moved-wrong-target", "/to-home")}


def test_a_target_that_the_map_sends_on_counts_by_its_end(tmp_path):
    assert with_map(tmp_path, "old,new\n/wrong,/right\n/right,/tea\n/blog/b,/blog/a\n/blog/a,/news/a\n") == WRONG


def test_a_maps_paths_are_requested_on_the_allowed_host(tmp_path):
    file = write(tmp_path, {"_redirects": "/right /tea\n/lost /tea\n"}) / "_redirects"
    assert check(file, allow_hosts=["www.example.com"]) == {("moved-lost", "/lost")}
    with pytest.raises(RuleError, match=r"has paths.*--allow-host"):
        check(file)


def test_old_urls_that_cannot_be_known_do_not_pass(tmp_path):
    write(tmp_path, {"_redirects": "/blog/* /news/:splat", "table.csv": f"Neu,Alt\n{SITE}/tea,{SITE}/lost\n"})
    with pytest.raises(RuleError, match="no rule for a single URL"):
        check(tmp_path / "_redirects", allow_hosts=["www.example.com"])
    [finding] = check_sitemaps(tmp_path / "table.csv", moved=True).findings
    assert (finding.severity, '"Neu" and "Alt" both hold URLs' in finding.message) == ("error", True)
