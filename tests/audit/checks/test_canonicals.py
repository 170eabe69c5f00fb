"""Where canonicals and alternates lead, and duplicates, on one site with a folder for each case."""

import pytest

from sitecanon.audit import check_sitemaps
from tests.audit.test_crawl import MISSING, redirect
from tests.audit.writing import SITE, alternates, html_page, url, urlset
from tests.net.serving import serving

ARTICLE = "Green tea is steamed or roasted soon after picking, so that its leaves keep their colour."
TEASER = f'<li><a href="/">Tea</a>{ARTICLE}'


def page(canonical, text="", head="", lang="en", **headers):
    link = f'<link rel="canonical" href="{canonical}">' if canonical else ""
    status, headers, html = html_page(link + head, text or f"Text for {canonical}", **headers)
    return status, headers, html.replace("<html>", f'<html lang="{lang}">')


def article(canonical=None, around="", **options):
    return page(canonical, f"<nav>{around}</nav><main><p>{ARTICLE} CASE</p></main><footer>{around}</footer>", **options)


def versions(*names):
    return alternates({name: f"{SITE}/CASE/{name}" for name in names})


# The pages of each case, with the code expected of each. A sitemap lists them all, and a home page links to them.
# A page whose name starts with "_" is neither listed nor linked.
CASES = {
    "missing": {"a": (page("_gone"), "canonical-target-broken")},
    "crash": {"a": (page("_b"), "canonical-target-broken"), "_b": (html_page(status=500), "")},
    "moved-away": {"a": (page("_b"), "canonical-target-broken"), "_b": (redirect("_gone"), "")},
    "endless": {"a": (page("_b"), "canonical-target-broken"), "_b": (redirect("_b"), "")},
    "localhost": {"a": (page("http://localhost:1313/a"), "canonical-target-broken")},
    "address": {"a": (page("http://[::1]:8000/a"), "canonical-target-broken")},
    "file": {"a": (page("file:///srv/a.html"), "canonical-target-broken")},
    "two-origins": {"a": (page(f"{SITE}{SITE}/a"), "canonical-target-broken")},
    "no-slash": {"a": (page(f"{SITE}no-slash/a"), "canonical-target-broken")},
    "longer-host": {"a": (page(f"{SITE}munity/longer-host/a"), "")},
    "empty": {"a": (page("_b"), "canonical-target-broken"), "_b": (html_page(body=""), "")},
    "header": {"a": (page(None, Link="<_gone>; rel=canonical"), "canonical-target-broken")},
    "noindex": {"a": (page("_b"), "canonical-target-noindex"), "_b": (page(None, X_Robots_Tag="noindex"), "")},
    "forbidden": {"a": (page("/private/b"), "canonical-target-noindex")},
    "loop": {"a": (page("b"), "canonical-loop"), "b": (page("a"), "canonical-loop")},
    "slash": {"a": (page("_b"), "canonical-target-redirects"), "_b": (redirect("a"), "")},
    "chain": {"a": (page("_b"), "canonical-chain"), "_b": (page("_c"), ""), "_c": (page("_c"), "")},
    "language": {"de": (page("en", "Tee", lang="de-AT"), "canonical-other-content"), "en": (page("en"), "")},
    "untranslated": {"de": (article("en", lang="de"), ""), "en": (article("en"), "")},
    "pagination": {"1": (page("1"), "")}
    | {f"{n}": (page("1", f"Page {n}"), "canonical-other-content") for n in "23456"},
    "sorted": {"a": (page("a"), "")} | {f"a?by={n}": (page("a", f"Order {n}"), "") for n in range(6)},
    "manual": {"a": (page("a"), "")} | {f"v{n}/a": (page("../a", f"Version {n}"), "") for n in range(6)},
    "syndicated": {"a": (page("https://other.example.org/a"), "")},
    "twins": {"a": (article(), ""), "a-copy": (article(around="Another menu"), "duplicate-content")},
    "own-canonicals": {"a": (article("a"), ""), "b": (article("b"), "duplicate-content")},
    "common-canonical": {"a": (article("a"), ""), "b": (article("a"), "")},
    "regions": {name: (article(name, head=versions("en-GB", "en-US")), "") for name in ("en-GB", "en-US")},
    "tags": {name: (page(name, f"<h1>{name}</h1><main>{ARTICLE}</main>"), "") for name in ("green", "tea")},
    "lists": {name: (page(name, f'<article><h2><a href="/">Tea</a></h2>{ARTICLE}</article>'), "") for name in "ab"},
    "index": {"": (page(None, TEASER), ""), "index.html": (page(None, TEASER), "duplicate-content")},
    "headlines": {name: (page(name, f"<main><header>{name}</header>{ARTICLE}!</main>"), "") for name in "ab"},
    "banners": {
        "a": (page("a", f"<header>One<header>1</header></header>{ARTICLE}?"), ""),
        "b": (page("b", f"<header>Two</header>{ARTICLE}?"), "duplicate-content"),
    },
    "translations": {name: (article(name, lang=name), "") for name in ("de", "en")},
    "photos": {name: (page(name, f'<img src="{name}.jpg">{ARTICLE}'), "") for name in ("a", "b")},
    "videos": {name: (page(name, f'<video src="/{name}/hd.mp4"></video>{ARTICLE}'), "") for name in "ab"},
    "lazy": {name: (page(name, f'<img src="dot.gif" data-src="{name}.jpg">{ARTICLE}'), "") for name in "ab"},
    "depths": {
        "a": (page(None, f'<img src="tea.jpg">{ARTICLE}'), ""),
        "a/": (page(None, f'<img src="../tea.jpg">{ARTICLE}'), "duplicate-content"),
    },
    "to-localhost": {
        "en": (
            page("en", head=alternates({"en": f"{SITE}/CASE/en", "de": "http://localhost:3000/de"})),
            "hreflang-target-unusable",
        )
    },
    "to-redirect": {
        "en": (page("en", head=versions("en", "de")), "hreflang-target-unusable"),
        "de": (redirect("en"), ""),
    },
    "not-canonical": {
        "en": (page("en", head=versions("en", "de")), "hreflang-target-unusable"),
        "de": (page("en", head=versions("en", "de")), ""),
    },
}
CODES = {code for pages in CASES.values() for _, code in pages.values() if code}
CODES |= {"hreflang-unlisted-target", "unreachable"}


def audit(pages, listed, **options):
    """The report on a site whose home page links to what is `listed`, and the paths that were requested."""
    links = "".join(f'<a href="{path}">link</a>' for path in listed)
    files = {
        "/robots.txt": (200, {}, f"User-agent: *\nDisallow: /private/\nSitemap: {SITE}/sitemap.xml"),
        "/sitemap.xml": (200, {}, urlset(*(url(SITE + path) for path in ["/", *listed]))),
        "/": page("/", links),
    }
    with serving(lambda request: (files | pages).get(request.path, MISSING)) as server:
        report = check_sitemaps(SITE, via=server.url, rate=0, **options)
    assert {request.headers["Host"] for request in server.requests} == {"www.example.com"}
    return report, [request.path for request in server.requests]


@pytest.fixture(scope="module", params=["live", "crawl"])
def findings(request):
    pages = {
        f"/{case}/{name}": (status, headers, html.replace("CASE", case))
        for case, named in CASES.items()
        for name, ((status, headers, html), _) in named.items()
    }
    report, requested = audit(pages, [path for path in pages if "/_" not in path], **{request.param: True})
    assert "/private/b" not in requested
    assert {path for path in requested if requested.count(path) > 1} == {"/crash/_b"}  # A 500 is tried again.
    return report.findings


@pytest.mark.parametrize("case", CASES)
def test_each_fault_and_its_near_misses(findings, case):
    found = {(f.url, f.code) for f in findings if f.code in CODES and f.url.startswith(f"{SITE}/{case}/")}
    assert found == {(f"{SITE}/{case}/{name}", code) for name, (_, code) in CASES[case].items() if code}


def test_the_messages_name_the_target_and_the_cause(findings):
    messages = {finding.message.replace(SITE, "") for finding in findings}
    assert messages >= {
        "The page's canonical /moved-away/_b redirects to /moved-away/_gone, which answers 404.",
        "The page's canonical http://localhost:1313/a is on a local host.",
        "The canonicals go round in a circle: /loop/a -> /loop/b -> /loop/a.",
        "The page's canonical /pagination/1 is named by 5 pages with different text.",
        "The page has the same main text as /twins/a.",
        "The alternate /to-redirect/de redirects to /to-redirect/en.",
    }


def test_linked_pages_get_the_canonicals_fault_and_no_advice_that_contradicts_it():
    links = '<a href="/a"></a><a href="/twin"></a><a href="/twin.html"></a><a href="/de"></a>Home'
    pages = {"/": page("/", links), "/a": page("/gone"), "/twin": article(), "/twin.html": article()}
    pages["/de"] = page("/", head=alternates({"de": f"{SITE}/de"}))
    report, _ = audit(pages, [], crawl=True)
    assert [(finding.code, finding.url.removeprefix(SITE)) for finding in report.findings] == [
        ("hreflang-target-unusable", "/de"),
        ("canonical-target-broken", "/a"),
        ("duplicate-content", "/twin.html"),
        ("link-not-canonical", "/"),
    ]


def test_a_canonical_over_plain_http_does_not_double_the_site():
    pages = {"/a": page("http://www.example.com/a", '<a href="/gone">x</a>')}
    report, requested = audit(pages, ["/a"], crawl=True)
    assert (report.counts["link-broken"], requested.count("/a"), requested.count("/gone")) == (1, 2, 1)


def test_behind_a_home_page_that_is_a_shell_no_page_is_an_orphan():
    pages = {"/": page("/", '<script src="/app.js"></script>'), "/a": page("/a")}
    assert audit(pages, ["/a"], crawl=True)[0].counts == {"empty-shell": 1}


def test_a_sample_follows_canonicals_and_an_endless_chain_ends():
    pages = {f"/{n}": page(f"/{n + 1}") for n in range(100)} | {"/": page("/0")}
    report, requested = audit(pages, ["/0"], live=True, sample=1)
    assert "canonical-chain" in report.counts
    assert "/10" in requested and "/14" not in requested


def test_an_alternate_that_only_the_sitemap_names_is_requested():
    links = {"en": f"{SITE}/", "de": f"{SITE}/de", "fr": f"{SITE}/fr"}
    pages = {"/sitemap.xml": (200, {}, urlset(url(f"{SITE}/", links=links))), "/fr": page("/fr")}
    report, _ = audit(pages | {"/": page("/")}, [], live=True)
    assert [finding.message.replace(SITE, "") for finding in report.findings] == [
        "The alternate /fr does not link back.",
        "The alternate /de answers 404.",
    ]


def test_a_local_site_may_have_local_canonicals():
    pages = {"/": page("/a"), "/a": page("/a")}
    with serving(lambda request: pages.get(request.path, MISSING)) as server:
        report = check_sitemaps(server.url, crawl=True, rate=0)
    assert (report.errors, report.coverage.answered) == (0, 2)
