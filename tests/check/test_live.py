"""`check --live` against a small site written by hand: right at first, then with one fault at a time."""

import time

import pytest

from sitecanon.check import check_sitemaps
from tests.check.writing import SITE, index, url, urlset, write
from tests.net.serving import serving
from tests.running import sitecanon
from tests.servers import free_port

EN, DE = f"{SITE}/en/", f"{SITE}/de/%C3%BCber/"
LINKS = {"en": EN, "de": DE}
CANONICAL = f'<link rel="canonical" href="{EN}">'


def html(head=CANONICAL, body="", status=200, **headers):
    headers = {"Content-Type": "text/html"} | {name.replace("_", "-"): value for name, value in headers.items()}
    return status, headers, f"<!doctype html><html><head><title>T</title>{head}</head><body>{body}</body></html>"


def alternates(links):
    return "".join(f'<link rel="alternate" hreflang="{code}" href="{href}">' for code, href in links.items())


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
        return check_sitemaps(target, live=True, via=server.url, rate=0, **options)


@pytest.mark.parametrize(
    "page",
    [
        html(),
        html('<noscript><img src="/pixel.gif"></noscript>' + CANONICAL),
        html(body="<div>" * 1_000_000 + "robots"),
        html('<base href="/en/a/"><LINK REL="Canonical" HREF="../">'),
        html(CANONICAL + f'<link rel="canonical" media="print" href="{DE}">', Link=f"<{EN}>; rel=canonical"),
        html(CANONICAL + '<meta name="robots" content="max-image-preview:none, max-snippet: 0, nofollow">'),
        html(CANONICAL + '<meta name="bingbot" content="noindex">', X_Robots_Tag="otherbot: nofollow, noindex"),
        html(CANONICAL + alternates({"DE": "/de/über/", "en": EN}), "<!-- <meta name=robots content=noindex> -->"),
        (200, {"Content-Type": "text/html"}, f'<meta charset="gbk"><title>中文</title>{CANONICAL}'.encode("gbk")),
    ],
    ids=lambda page: "",
)
def test_a_sound_site_gives_no_finding(page):
    report = live({"/en/": page})
    assert (report.counts, str(report.coverage)) == ({}, "Chose 3 of 3 listed URLs (100%); 3 answered.")


@pytest.mark.parametrize(
    ("code", "page"),
    [
        ("url-status", html("", status=404)),
        ("url-status", html("", status=500)),
        ("url-redirects", html(status=301, Location="/en")),
        ("url-noindex", html('<meta name="Robots" content="NOINDEX">')),
        ("url-noindex", html("", '<p>Text</p><meta name="googlebot" content="none">')),
        ("url-noindex", html("", X_Robots_Tag="otherbot: nofollow, googlebot: noarchive, noindex")),
        ("canonical-missing", html("")),
        ("canonical-missing", html(CANONICAL.replace("rel=", 'hreflang="en" rel='))),
        ("canonical-differs", html(CANONICAL.replace("/en/", "/en"))),
        ("canonical-differs", html("", Link=f'<{DE}>; rel="canonical"')),
        ("canonical-multiple", html(CANONICAL * 2)),
        ("canonical-multiple", html(Link=f'<{DE}>; rel="canonical"')),
        ("canonical-outside-head", html("", CANONICAL)),
        ("canonical-outside-head", html("<div></div>" + CANONICAL)),
        ("url-noindex canonical-unexpected", html(X_Robots_Tag="noindex")),
        ("url-status canonical-unexpected", html(status=404)),
        ("hreflang-page-differs", html(CANONICAL + alternates({"en": EN}))),
        ("hreflang-page-differs", html(Link=f'<{EN}>; rel="alternate"; hreflang="fr"')),
        ("unreachable", html(status=503)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_fault_of_a_page(code, page):
    found = [(finding.code, finding.url, finding.file, finding.line) for finding in live({"/en/": page}).findings]
    assert found == [(each, EN, f"{SITE}/pages.xml", 3) for each in code.split()]


@pytest.mark.parametrize(
    ("answer", "counts"),
    [
        (robots("Disallow: /de/"), {"blocked-by-robots": 1}),
        (robots("Disallow: /\nAllow: /de/\nAllow: /*.pdf$"), {"blocked-by-robots": 1}),
        (robots("Disallow: /\nUser-agent: Googlebot\nDisallow: /other/"), {}),
        (robots(sitemap=""), {"sitemap-not-in-robots": 1}),
        (robots(sitemap=f"Sitemap: {SITE}/old.xml"), {"sitemap-not-in-robots": 1}),
        ((403, {}, "User-agent: *\nDisallow: /"), {"sitemap-not-in-robots": 1}),
        ((500, {}, ""), {"unreachable": 1}),
    ],
)
def test_robots_txt(answer, counts):
    assert live({"/robots.txt": answer}).counts == counts


def test_a_child_of_a_declared_index_is_declared():
    assert live({}, f"{SITE}/pages.xml").counts == {}


def test_only_the_start_of_a_huge_page_is_read():
    assert live({"/guide.pdf": (200, {"Content-Type": "application/pdf"}, bytes(70 * 2**20))}).counts == {}


def test_a_sample_is_seeded():
    many = {"/pages.xml": (200, {}, urlset(*(url(f"{SITE}/{n}") for n in range(200))))}
    first, again, other = (live(many, sample=5, seed=seed) for seed in (1, 1, 2))
    assert (first.counts, str(first.coverage)) == ({"url-status": 5}, "Chose 5 of 200 listed URLs (2.5%); 5 answered.")
    assert first == again != other


def test_pages_on_a_host_that_was_not_named_are_not_fetched(tmp_path):
    with serving(lambda request: html(f'<link rel="canonical" href="{request.path}">')) as server:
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


def test_a_site_that_is_down_is_soon_left_alone(tmp_path):
    write(tmp_path, {"sitemap.xml": urlset(*(url(f"{SITE}/{n}") for n in range(5000)))})
    done = sitecanon("check", tmp_path, "--live", "--via", f"http://127.0.0.1:{free_port()}", "--json")
    assert (done.returncode, done.json["counts"]) == (1, {"unreachable": 5001})
    assert done.json["coverage"]["answered"] == 0
    assert "not asked" in done.json["findings"][-1]["message"]


def test_pages_that_were_given_up_on_still_name_the_cause():
    listed = [f"/{number}" for number in range(25)]
    down = dict.fromkeys(listed, (503, {"Retry-After": "3600"}, ""))
    report = live(down | {"/pages.xml": (200, {}, urlset(*(url(SITE + path) for path in listed)))}, concurrency=1)
    assert report.findings[-1].message.endswith("not asked, after 20 failures in a row (the server answers 503).")
