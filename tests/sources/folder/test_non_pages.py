"""HTML files that are not pages, and the pages that resemble them."""

import pytest

from tests.sites import paths
from tests.sources.folder.writing import canonical, linking, page

NOSCRIPT = '<noscript><meta http-equiv="refresh" content="0; url=/new/"></noscript>'
SHELL = '<!doctype html><html><head>{}</head><body><div id="app"></div><script src="/app.js"></script></body></html>'
YANDEX = '<html><head><meta charset="UTF-8"></head><body>Verification: 7867df180bcf464b</body></html>'

SUSPECTS = {
    "200.html": (page(), "not_found"),
    "500/index.html": (page(title="Oops"), "not_found"),
    "errors/50x.html": (page(), "not_found"),
    "de/404.html": (linking("/fr/404.html"), "not_found"),
    "fr/404.html": (linking("/de/404.html"), "not_found"),
    "missing.html": (page(title="Page not found | Shop"), "not_found"),
    "_gatsby/slices/header-1.html": ("<header><svg><title>Logo</title></svg>Menu</header>", "not_a_page"),
    "_static/macros.html": ('{% macro css() %}<link href="{{ url }}" rel="stylesheet">{% endmacro %}', "not_a_page"),
    "offline-shell/index.html": (SHELL.format(NOSCRIPT), "redirect"),
    "older.html": (page(NOSCRIPT), "redirect"),
    "layout.html": (page(title="{{ title }}"), "not_a_page"),
    "lost.html": (page(title="Shop - Not Found"), "not_found"),
    "offline.html": (page(), "not_found"),
    "fallback.html": (SHELL.format(""), "not_a_page"),
}
CERTAIN = {
    "404.html": (page(), "not_found"),
    "404/index.html": (page(), "not_found"),
    "yandex_7867df180bcf464b.html": (YANDEX, "not_a_page"),
    "baidu_verify_codeva-5klZ.html": ("b41da193b0afcf776284fb9ebc9a24be\n", "not_a_page"),
    "naver1a2b.html": ("naver-site-verification: naver1a2b.html", "not_a_page"),
    "old.html": (page(NOSCRIPT, body='<script>location.replace("/new/" + location.hash)</script>Moved'), "redirect"),
}


@pytest.mark.parametrize("file", [*SUSPECTS, *CERTAIN])
def test_a_file_that_is_no_page_is_left_out_and_counted(build, out, file):
    content, reason = (SUSPECTS | CERTAIN)[file]
    result = build({"index.html": page(), file: content})
    assert (paths(out), result.excluded, result.warnings) == ({"/"}, {reason: 1}, [])


def test_a_link_from_a_page_makes_a_suspect_a_page(build, out):
    files = {file: content for file, (content, _) in (SUSPECTS | CERTAIN).items()}
    assert build(files | {"index.html": page()}).urls == 1
    build({"index.html": linking(*files)})
    assert paths(out) == {"/", *(f"/{file.removesuffix('index.html')}" for file in SUSPECTS)}


def test_an_error_pages_made_up_canonical_is_no_fault(build):
    result = build({"index.html": page(canonical("/")), "500.html": page(canonical("/500/"))})
    assert (result.urls, result.warnings) == (1, [])


def test_pages_that_only_resemble_one_are_listed_without_a_link(build):
    files = {
        **{f"posts/{number}.html": page() for number in (200, 404, 500, 731)},
        "how-to.html": page(title="How to fix 404 Not Found"),
        "untitled.html": "<html><body>Text</body></html>",
        "picture.html": '<html><body><img src="a.png"></body></html>',
        "app.html": SHELL.format("<title>App</title>"),
        "cars/500.html": page(),
        "fix.html": page(title="404 Not Found: how to fix it"),
        "long.html": page(NOSCRIPT, body=f'<script>if (old) location = "/new/"</script>{"Text " * 100}'),
    }
    assert build(files | {"index.html": page()}).excluded == {}


@pytest.mark.parametrize(
    "style", ["<h1>Text</h1>", SHELL.format(""), page(NOSCRIPT)], ids=["fragment", "shell", "stub"]
)
@pytest.mark.parametrize("first", ["index.html", "a.html"])
def test_a_site_whose_pages_all_have_one_sign_keeps_them(build, style, first):
    result = build({first: style, "b.html": style, "yandex_1.html": YANDEX})
    assert (result.urls, result.excluded) == (2, {"not_a_page": 1})
