"""`check --live` against a small site written by hand: right at first, then with one fault at a time."""

import gzip
import time

import pytest

from sitecanon.audit import check_sitemaps
from tests.audit.writing import NOW, SITE, alternates, html_page, index, url, urlset, write
from tests.net.serving import serving
from tests.running import sitecanon
from tests.servers import free_port

EN, DE = f"{SITE}/en/", f"{SITE}/de/%C3%BCber/"
LINKS = {"en": EN, "de": DE}
CANONICAL = f'<link rel="canonical" href="{EN}">'


def html(head=CANONICAL, *others, **headers):
    return html_page(head, *others, **headers)


def robots(rules="", sitemap=f"Sitemap: {SITE}/sitemap.xml"):
    return 200, {}, f"\ufeffUser-agent: *\nDisallow: /private/\n{rules}\n{sitemap}\n"


SOUND = {
    "/robots.txt": robots(),
    "/sitemap.xml": (200, {}, index(f"{SITE}/pages.xml")),
    "/pages.xml": (200, {}, urlset(url(EN, links=LINKS), url(DE, links=LINKS), url(f"{SITE}/guide.pdf"))),
    "/en/": html(),
    "/de/%C3%BCber/": html(alternates(LINKS), Link=f'<{DE}>; rel="canonical"'),
    "/guide.pdf": (200, {"Content-Type": "application/pdf"}, "%PDF"),
}


def live(changes, target=f"{SITE}/sitemap.xml", **options):
    with serving(lambda request: (SOUND | changes).get(request.path, (404, {}, ""))) as server:
        return check_sitemaps(target, live=True, via=server.url, rate=0, now=NOW, **options)


def test_a_sound_site_gives_no_finding():
    report = live({})
    assert (report.counts, str(report.coverage)) == ({}, "Chose 3 of 3 listed URLs (100%); 3 answered.")


# Each page is listed at an address of its own, for which SELF stands.
OWN = '<link rel="canonical" href="SELF">'
PAGES = [
    ("", html(OWN)),
    ("", html('<noscript><img src="/pixel.gif"></noscript>' + OWN)),
    ("", html('<base href="SELFa/"><LINK REL="Canonical" HREF="../">')),
    ("", html(OWN + f'<link rel="canonical" media="print" href="{DE}">', Link="<SELF>; rel=canonical")),
    ("", html(OWN + '<meta name="robots" content="max-image-preview:none, max-snippet: 0, nofollow">')),
    ("", html(OWN + '<meta name="bingbot" content="noindex">', X_Robots_Tag="otherbot: nofollow, noindex")),
    ("", html(OWN, "Text <!-- <meta name=robots content=noindex> -->")),
    ("", html(OWN + '<meta http-equiv="refresh" content="300">')),
    ("", html(OWN, X_Robots_Tag="unavailable_after: 2027-01-01")),
    ("empty-shell", html(OWN, '<div id="app"></div><script src="/app.js"></script>')),
    ("", html(OWN, "Why a server answers 404 Not Found")),
    ("", html(OWN, "word " * 400_000)),
    ("url-status", html("", status=404)),
    ("url-status", html("", status=500)),
    ("url-redirects", html(status=301, Location="/en")),
    ("url-redirects", html(OWN + '<meta http-equiv="refresh" content="0; url=/en/">')),
    ("url-redirects", html(OWN, Refresh="5; url=/en/")),
    ("url-noindex", html('<meta name="Robots" content="NOINDEX">')),
    ("url-noindex", html("", '<p>Text</p><meta name="googlebot" content="none">')),
    ("url-noindex", html("", X_Robots_Tag="otherbot: nofollow, googlebot: noarchive, noindex")),
    ("url-noindex", html(OWN, X_Robots_Tag="noindex")),
    ("url-noindex", html(OWN + '<meta name="robots" content="unavailable_after: 2026-01-01">')),
    ("canonical-missing", html("")),
    ("canonical-missing", html(OWN.replace("rel=", 'hreflang="en" rel='))),
    ("canonical-differs", html(CANONICAL)),
    ("canonical-differs", html("", Link=f'<{DE}>; rel="canonical"')),
    ("canonical-multiple", html(OWN * 2)),
    ("canonical-multiple", html(OWN, Link=f'<{DE}>; rel="canonical"')),
    ("canonical-outside-head", html("", "Text" + OWN)),
    ("canonical-outside-head", html("<div></div>" + OWN)),
    ("url-noindex canonical-unexpected", html(CANONICAL, X_Robots_Tag="noindex")),
    ("url-status canonical-unexpected", html(OWN, status=404)),
    ("soft-404", (200, {"Content-Type": "text/html"}, "")),
    ("soft-404", html(OWN, "")),
    ("soft-404", html(OWN, title="Page not found | Shop")),
    ("page-too-large", html(OWN, "word " * 500_000)),
    ("page-too-large", html(OWN, "<div>" * 100_000 + "robots")),
    ("canonical-missing page-too-large", html(f"<style>{' ' * 3_000_000}</style>{OWN}")),
    ("unreachable", html(status=503)),
]


@pytest.fixture(scope="module")
def findings_by_page():
    answers = {}
    for number, (_, (status, headers, body)) in enumerate(PAGES):
        own = f"{SITE}/{number}/"
        headers = {name: value.replace("SELF", own) for name, value in headers.items()}
        answers[f"/{number}/"] = status, headers, body.replace("SELF", own)
    report = live(
        answers | {"/de/%C3%BCber/": html(""), "/pages.xml": (200, {}, urlset(*(url(SITE + path) for path in answers)))}
    )
    assert all((f.file, f.url) == (f"{SITE}/pages.xml", f"{SITE}/{f.line - 3}/") for f in report.findings)
    assert {cause.severity for cause in report.causes if cause.code == "canonical-missing"} == {"warning"}
    return [{f.code for f in report.findings if f.line - 3 == number} for number in range(len(PAGES))]


@pytest.mark.parametrize(("number", "codes"), [(number, codes) for number, (codes, _) in enumerate(PAGES)])
def test_each_fault_of_a_page_and_its_near_misses(findings_by_page, number, codes):
    assert findings_by_page[number] == set(codes.split())


@pytest.mark.parametrize(
    ("page", "codes"),
    [
        (html(CANONICAL + alternates({"DE": f"{SITE}/de/über/", "en": EN})), []),
        ((200, {"Content-Type": "text/html"}, f'<meta charset="gbk">{CANONICAL}<p>中文'.encode("gbk")), []),
        (html(CANONICAL + alternates({"en": EN})), ["hreflang-page-differs"]),
        (html(Link=f'<{EN}>; rel="alternate"; hreflang="fr"'), ["hreflang-page-differs"]),
    ],
    ids=lambda value: "",
)
def test_a_pages_alternates_are_compared_with_its_entrys(page, codes):
    assert [(finding.code, finding.url) for finding in live({"/en/": page}).findings] == [(code, EN) for code in codes]


def test_hreflang_that_is_only_in_heads_and_headers():
    pages = {}

    def pair(name, en=None, de=None, body="Text"):
        """Two versions that name each other, but for the changes to each one's links."""
        links = {code: f"{SITE}/{name}/{code}" for code in ("en", "de")}
        for code, changes in (("en", en), ("de", de)):
            own = {key: href for key, href in (links | (changes or {})).items() if href}
            pages[f"/{name}/{code}"] = html(f'<link rel="canonical" href="{links[code]}">' + alternates(own), body)

    def both(name, changes):
        pair(name, changes, changes)

    both("sound", {"x-default": f"{SITE}/chooser", "en-GB": f"{SITE}/sound/en"})
    both("uk", {"en": None, "en-UK": f"{SITE}/uk/en"})
    both("underscore", {"de": None, "de_DE": f"{SITE}/underscore/de"})
    pair("relative", en={"en": "./en"})
    pair("return", de={"en": None})
    both("missing", {"fr": f"{SITE}/missing/fr"})
    pair("body", body="Text" + alternates({"fr": f"{SITE}/fr"}))
    pair("header")
    header = ", ".join(f'<{SITE}/header/{code}>; rel="alternate"; hreflang="{code}"' for code in ("en", "de"))
    pages["/header/de"] = html(f'<link rel="canonical" href="{SITE}/header/de">', Link=header)
    listed = {"/pages.xml": (200, {}, urlset(*(url(SITE + path) for path in pages)))}
    report = live(pages | listed | {"/chooser": html(status=302, Location="/sound/en")})
    assert {(finding.url.split("/")[3], finding.code) for finding in report.findings} == {
        ("uk", "hreflang-invalid-code"),
        ("underscore", "hreflang-invalid-code"),
        ("relative", "hreflang-not-absolute"),
        ("return", "hreflang-missing-return"),
        ("missing", "hreflang-target-unusable"),
        ("body", "hreflang-page-differs"),
    }


def test_a_sample_claims_nothing_of_alternates_that_it_did_not_request():
    listed = {"/pages.xml": (200, {}, urlset(url(EN), url(DE))), "/en/": html(CANONICAL + alternates(LINKS))}
    assert live(listed, sample=1).counts == {}


def test_a_page_that_shows_the_sites_error_page():
    def answer(request):
        if request.path in ("/robots.txt", "/sitemap.xml", "/pages.xml", "/de/%C3%BCber/", "/guide.pdf"):
            return SOUND[request.path]
        return html("", "Welcome" if request.path == "/" else f"Sorry, we have nothing at {request.path}.")

    with serving(answer) as server:
        report = check_sitemaps(SITE, live=True, via=server.url, rate=0)
    assert [(finding.code, finding.url) for finding in report.findings] == [("soft-404", EN)]


def test_brackets_and_bars_are_one_url_in_either_spelling():
    escaped = "/find?a%5B%5D=1%7C2"
    page = html(f'<link rel="canonical" href="{SITE}/find?a[]=1|2">')
    assert live({"/pages.xml": (200, {}, urlset(url(SITE + escaped))), escaped: page}).counts == {}


BLOCKED = {"blocked-by-robots": 1, "hreflang-target-unusable": 1}


@pytest.mark.parametrize(
    ("answer", "counts"),
    [
        (robots("Disallow: /de/"), BLOCKED),
        (robots("Disallow: /\nAllow: /de/\nAllow: /*.pdf$\nAllow: /*.xml$"), BLOCKED),
        (robots("User-agent: Googlebot/2.1\nDisallow: /en/"), BLOCKED | {"robots-invalid": 1}),
        (robots("User-agent: Google\nDisallow: /en/"), {"robots-invalid": 1}),
        (
            (
                200,
                {},
                f"User-agent: *\nCrawl-delay: 10\nUser-agent: OtherBot\nDisallow: /\nSitemap: {SITE}/sitemap.xml",
            ),
            {"site-closed": 1, "robots-invalid": 1},
        ),
        (robots("Disallow: /*.xml$"), {"sitemap-blocked": 2}),
        (robots("Disallow: /*.xm$\nCrawl-delay: 10"), {}),
        (robots(sitemap="Sitemap: /sitemap.xml"), {"robots-invalid": 1}),
        (robots("Disallow: /\nUser-agent: Googlebot\nDisallow: /other/"), {}),
        (robots(sitemap=""), {"sitemap-not-in-robots": 1}),
        (robots(sitemap=f"Sitemap: {SITE}/old.xml"), {"sitemap-not-in-robots": 1}),
        ((403, {}, "User-agent: *\nDisallow: /"), {"sitemap-not-in-robots": 1}),
        ((500, {}, ""), {"unreachable": 1}),
    ],
)
def test_robots_txt(answer, counts):
    assert live({"/robots.txt": answer}).counts == counts


@pytest.mark.parametrize(
    "declared",
    [
        SOUND["/sitemap.xml"],
        (200, {}, gzip.compress(index(f"{SITE}/pages.xml").encode())),
        (200, {}, index(f"\n  {SITE}/pages.xml\n")),
        (301, {"Location": "/pages.xml"}, ""),
    ],
    ids=["index", "gzip", "white space", "redirect"],
)
def test_a_sitemap_that_robots_txt_leads_to_is_declared(declared):
    assert live({"/sitemap.xml": declared}, f"{SITE}/pages.xml").counts == {}


@pytest.mark.parametrize("target", ["/docs/", "/docs", "/docs/index.html"])
def test_a_folders_sitemap_is_discovered(target):
    home = html(f'<link rel="canonical" href="{SITE}/docs/">')
    docs = {"/docs/": home, target: home, "/docs/sitemap.xml": (200, {}, urlset(url(f"{SITE}/docs/")))}
    report = live(docs, SITE + target)
    assert (report.urls, report.errors, report.counts) == (1, 0, {"sitemap-not-in-robots": 1})


def test_a_csv_with_a_header_gives_its_url_column(tmp_path):
    write(tmp_path, {"export.csv": f"Title,Address,Clicks\nGuide,{SITE}/guide.pdf,7\n"})
    report = live({}, tmp_path / "export.csv")
    assert (report.counts, report.coverage.answered) == ({}, 1)


def test_a_forgotten_via_is_one_message(tmp_path):
    write(tmp_path, {"sitemap.xml": urlset(*(url(f"{SITE}/{n}") for n in range(34)))})
    (finding,) = check_sitemaps(tmp_path, live=True).findings
    assert "34 URLs on www.example.com" in finding.message and "--via" in finding.message


def test_only_the_start_of_a_huge_page_is_read():
    assert live({"/guide.pdf": (200, {"Content-Type": "application/pdf"}, bytes(70 * 2**20))}).counts == {}


def test_a_sample_is_seeded():
    many = {"/pages.xml": (200, {}, urlset(*(url(f"{SITE}/{n}") for n in range(200))))}
    first, again, other = (live(many, sample=5, seed=seed) for seed in (1, 1, 2))
    assert (first.counts, str(first.coverage)) == ({"url-status": 5}, "Chose 5 of 200 listed URLs (2.5%); 5 answered.")
    assert first == again != other


def test_pages_on_a_host_that_was_not_named_are_not_fetched(tmp_path):
    page = html('<link rel="canonical" href="/a">')
    with serving(lambda request: page if request.path == "/a" else (404, {}, "")) as server:
        write(tmp_path, {"sitemap.xml": urlset(url(f"{server.url}/a"))})
        assert check_sitemaps(tmp_path, live=True).counts == {"loc-local-host": 1, "unreachable": 1}
        assert server.requests == []
        assert check_sitemaps(tmp_path, live=True, allow_hosts=[server.url]).counts == {"sitemap-not-in-robots": 1}


def test_a_protected_site_and_a_busy_one():
    refused = set()

    def answer(request):
        if request.headers["X-Staging"] != "a: b":
            return 401, {}, ""
        if request.path == "/en/" and not refused:
            refused.add(request.path)
            return 429, {"Retry-After": 1}, ""
        return SOUND[request.path]

    with serving(answer) as server:
        done = sitecanon("check", SITE, "--live", "--via", server.url, "--header", "X-Staging: a: b", "--json")
    assert (done.returncode, done.json["counts"], done.json["coverage"]["answered"]) == (0, {}, 3)


def test_a_slow_site_is_unreachable():
    def answer(request):
        time.sleep(2 if request.path == "/en/" else 0)
        return SOUND[request.path]

    with serving(answer) as server:
        done = sitecanon("check", SITE, "--live", "--via", server.url, "--timeout", "0.5", "--json")
    assert (done.returncode, done.json["counts"]) == (1, {"unreachable": 1})


@pytest.mark.heavy
def test_a_site_that_is_down_is_soon_left_alone(tmp_path):
    write(tmp_path, {"sitemap.xml": urlset(*(url(f"{SITE}/{n}") for n in range(5000)))})
    done = sitecanon("check", tmp_path, "--live", "--via", f"http://127.0.0.1:{free_port()}", "--json")
    assert (done.returncode, done.json["counts"]) == (1, {"unreachable": 5001})
    assert done.json["coverage"]["answered"] == 0
    assert "not requested" in done.json["findings"][-1]["message"]


def test_pages_that_were_given_up_on_still_name_the_cause():
    listed = [f"/{number}" for number in range(25)]
    down = dict.fromkeys(listed, (503, {"Retry-After": "3600"}, ""))
    report = live(down | {"/pages.xml": (200, {}, urlset(*(url(SITE + path) for path in listed)))}, concurrency=1)
    assert report.findings[-1].message.endswith("after 20 failures in a row (the server answers 503).")
