"""`check --crawl` against small sites written by hand."""

import csv
import json
import signal
import subprocess
import sys
import threading
import time

import pytest

from sitecanon import RuleError
from sitecanon.audit import check_sitemaps
from sitecanon.crawl import site_crawl
from tests.audit.writing import SITE, all_text, alternates, html_page, url, urlset
from tests.net.serving import serving
from tests.running import COMMAND, sitecanon

MISSING = html_page(status=404, title="Not found")


def page(path, *links, head="", **headers):
    """A page whose canonical is `path`. A link is an address, or a whole element."""
    body = "".join(link if link.startswith("<") else f'<a href="{link}">link</a>' for link in links)
    return html_page(f'<link rel="canonical" href="{SITE}{path}">{head}', f"Text of {path} {body}", **headers)


def redirect(target, status=301):
    return status, {"Location": target}, ""


def listing(*paths, robots=""):
    rules = f"User-agent: *\nDisallow: /private/\n{robots}\nSitemap: {SITE}/sitemap.xml"
    return {"/robots.txt": (200, {}, rules), "/sitemap.xml": (200, {}, urlset(*(url(SITE + path) for path in paths)))}


def crawl(pages, target=SITE, other=lambda path: MISSING, **options):
    """The report, and the paths that were requested."""
    with serving(lambda request: pages.get(request.path) or other(request.path)) as server:
        report = check_sitemaps(target, crawl=True, via=server.url, **{"rate": 0} | options)
    assert {request.headers["Host"] for request in server.requests} == {"www.example.com"}
    return report, [request.path for request in server.requests]


def found(report):
    return sorted((finding.code, finding.url.removeprefix(SITE)) for finding in report.findings)


def test_a_sound_site_gives_no_finding_and_each_page_is_requested_once():
    near_misses = [
        *("#top", "/a#part", "/%61", f"{SITE.upper()}:443/a", "mailto:ann@example.com", "javascript:void(0)"),
        *("https://other.example.org/gone", "/private/x", '<a href="/gone" rel="ugc nofollow">x</a>', "/login"),
        *("/guide.pdf", '<a href="/a?sort=1" rel="nofollow">x</a>'),
    ]
    pages = {
        "/": page("/", "a", "/closed", *near_misses),
        "/a": page("/a", "/", "b/"),
        "/b/": page("/b/", "../a"),
        "/closed": page("/closed", "/gone", X_Robots_Tag="nofollow"),
        "/login": html_page('<meta name="robots" content="noindex">'),
        "/guide.pdf": (200, {"Content-Type": "application/pdf"}, '<a href="/gone">'),
    }
    report, requested = crawl(pages | listing("/", "/a", "/b/", "/closed"))
    assert (found(report), report.coverage.cut_short, report.coverage.scope) == ([], None, (f"{SITE}/",))
    assert sorted(requested) == sorted([*pages, "/robots.txt", "/sitemap.xml", "/sitecanon-no-such-page/"])


FAULTY = listing("/", "/a", "/lonely", "/by-redirect", "/by-alias", "/by-nofollow") | {
    "/": page("/", "/a", "/gone", "/old", "/unlisted", '<a rel="nofollow" href="/by-nofollow">x</a>'),
    "/a": page("/a", "/by-alias?ref=1", "/crash", "/to-gone", "/chain", "/loop"),
    "/lonely": page("/lonely", "/lonely", "/"),
    "/unlisted": page("/unlisted"),
    "/old": redirect("/by-redirect"),
    "/by-redirect": page("/by-redirect"),
    "/by-alias": page("/by-alias"),
    "/by-alias?ref=1": page("/by-alias"),
    "/by-nofollow": page("/by-nofollow"),
    "/crash": html_page(status=500),
    "/to-gone": redirect("/gone"),
    "/chain": redirect("/old"),
    "/loop": redirect("/loop2"),
    "/loop2": redirect("/loop"),
}


def test_each_fault_is_reported_on_the_page_to_change(tmp_path):
    report, _ = crawl(FAULTY, pages_csv=tmp_path / "pages.csv")
    lines = [f"{f.code} {f.url}: {f.message}".replace(SITE, "") for f in report.findings]
    assert lines == [
        "link-broken /: The page links to /gone, which answers 404.",
        "link-broken /a: The page links to /crash, which answers 500.",
        "link-broken /a: The page links to /to-gone, which redirects to /gone, which answers 404.",
        "redirect-loop /loop: The redirects never end: /loop (301) -> /loop2 (301) -> /loop (301).",
        "link-redirects /: The page links to /old, which redirects to /by-redirect.",
        "link-redirects /a: The page links to /chain, which redirects to /by-redirect.",
        "link-redirects /a: The page links to /loop, which redirects without end.",
        "link-not-canonical /a: The page links to /by-alias?ref=1, whose canonical is /by-alias.",
        "page-not-listed /unlisted: The page is indexable, and no sitemap lists it. It is linked from /.",
        "page-orphan /lonely: No other page links to this listed page.",
        "redirect-chain /chain: The redirect takes 2 steps: /chain (301) -> /old (301) -> /by-redirect (200).",
    ]
    text = (tmp_path / "pages.csv").read_text("utf-8-sig").replace(SITE, "")
    rows = {row[0]: row[1:] for row in csv.reader(text.splitlines())}
    assert (
        ",".join(rows["url"])
        == "status,redirect,canonical,robots,listed,depth,inbound,indexable,content_type,incomplete"
    )
    assert rows["/"] == ["200", "", "/", "index,follow", "true", "0", "1", "true", "text/html", ""]
    assert rows["/old"][:8] == ["301", "/by-redirect", "", "", "false", "1", "1", "false"]
    assert rows["/by-alias?ref=1"][:8] == ["200", "", "/by-alias", "index,follow", "false", "2", "1", "false"]
    assert rows["/lonely"][5:7] == ["", "0"]


def test_only_a_new_broken_link_fails_against_a_baseline(tmp_path):
    pages, baseline = listing("/") | {"/": page("/", "/gone", "/fixed")}, tmp_path / "baseline.json"
    with serving(lambda request: pages.get(request.path, MISSING)) as server:
        command = ("check", SITE, "--crawl", "--via", server.url, "--json")
        baseline.write_text(sitecanon(*command).stdout)
        pages["/"] = page("/", "/gone")
        same = sitecanon(*command, "--baseline", baseline)
    assert (same.returncode, same.json["errors"], same.json["baseline"]["fixed"]) == (0, 1, 1)
    assert crawl(pages | {"/": page("/", "/gone", "/new")}, baseline=baseline)[0].new_errors == 1


@pytest.mark.parametrize(
    ("options", "why"), [(["--crawl", "--max-pages", 1], "this check was cut short"), ([], "made with --crawl")]
)
def test_a_finding_that_was_not_looked_for_is_not_fixed(tmp_path, options, why):
    pages, baseline = listing("/") | {"/": page("/", "/gone")}, tmp_path / "baseline.json"
    baseline.write_text(json.dumps(crawl(pages)[0].as_dict()))
    with serving(lambda request: pages.get(request.path, MISSING)) as server:
        done = sitecanon("check", SITE, "--via", server.url, "--baseline", baseline, *options)
    assert ", 0 fixed, 1 no longer seen\nNothing counts as fixed" in done.stdout and why in done.stdout


def test_no_password_in_a_page_reaches_a_report(tmp_path):
    private = "https://ann:secret@www.example.com"
    head = alternates({"de": "https://ann:secret@de.example.com/", "fr": "http://ann:secret@localhost/"})
    pages = listing("/") | {
        "/": page("/", f"{private}/gone", f'<a href="/a">{private}/a</a>', "/b", head=head),
        "/a": html_page('<link rel="canonical" href="http://ann:secret@localhost/a">', title=private),
        "/b": redirect(f"{private}/c"),
        "/c": redirect("https://ann:secret@other.example.org/"),
    }
    report, _ = crawl(pages, html=tmp_path / "report.html")
    assert report.errors and "secret" not in all_text(report, tmp_path / "report.html")


def test_a_site_without_a_sitemap():
    report, _ = crawl({"/": page("/", "/a"), "/a": page("/a", "/gone")})
    errors = [(finding.code, finding.url) for finding in report.findings if finding.severity == "error"]
    assert (errors, report.coverage.answered) == ([("link-broken", f"{SITE}/a")], 3)


@pytest.mark.parametrize(
    ("pages", "code"),
    [
        ({}, "url-status"),
        ({"/": (200, {"X-Robots-Tag": "noindex", "Content-Type": "text/html"}, "<p>Home")}, "site-closed"),
        ({"/": redirect("https://example.org/")}, "unreachable"),
        ({"/robots.txt": (200, {}, "User-agent: *\nDisallow: /")}, "site-closed"),
        ({"/robots.txt": (200, {}, "User-agent: *\nDisallow: /$")}, "blocked-by-robots"),
    ],
)
def test_a_crawl_that_cannot_start_does_not_pass(pages, code):
    assert [finding.code for finding in crawl(pages)[0].findings if finding.severity == "error"] == [code]


def test_a_crawl_stays_in_the_targets_folder():
    pages = listing("/", "/shop", "/docs/", "/docs/a") | {
        "/docs/": page("/docs/", "/", "/shop", "/docs-old/", "a"),
        "/docs/a": page("/docs/a"),
    }
    report, requested = crawl(pages, f"{SITE}/docs/")
    assert (found(report), report.coverage.scope) == ([], (f"{SITE}/docs/",))
    assert not {"/", "/shop", "/docs-old/"} & set(requested)


def test_links_lead_only_to_named_hosts():
    with serving(lambda request: MISSING) as other:
        home = html_page(body=f'<a href="{other.url}/gone">x</a><a href="/out">x</a>')
        pages = {"/": home, "/out": redirect(f"{other.url}/there")}
        with serving(lambda request: pages.get(request.path, MISSING)) as server:
            assert (check_sitemaps(server.url, crawl=True, rate=0).errors, other.requests) == (0, [])
            assert check_sitemaps(server.url, crawl=True, rate=0, allow_hosts=[other.url]).counts["link-broken"] == 2


def test_a_listed_page_that_robots_txt_forbids_is_reported_and_not_requested():
    report, requested = crawl(listing("/", "/private/a") | {"/": page("/", "/private/a")})
    assert (found(report), "/private/a" in requested) == ([("blocked-by-robots", "/private/a")], False)


def test_no_link_is_followed_while_robots_txt_fails():
    pages = listing("/") | {"/robots.txt": (500, {}, ""), "/": page("/", "/a")}
    report, requested = crawl(pages, f"{SITE}/sitemap.xml")
    assert (found(report), "/a" in requested) == ([("unreachable", "/robots.txt")], False)


@pytest.mark.parametrize(
    ("options", "changes", "reason"),
    [
        ({"max_pages": 4}, {}, "--max-pages 4"),
        ({"sample": 5}, {}, "sample"),
        ({}, {"/unlisted": (503, {"Retry-After": "3600"}, "")}, "could not be checked"),
    ],
)
def test_a_crawl_that_was_cut_short_says_so_and_claims_no_orphan(options, changes, reason):
    report, _ = crawl(FAULTY | {"/crash": MISSING} | changes, **options)
    assert reason in str(report.coverage) and "page-orphan" not in report.counts
    assert report.coverage.answered <= options.get("max_pages", 100)


@pytest.mark.parametrize(
    ("default", "options", "findings"), [(2, {}, [("crawl-incomplete", "/")]), (2, {"max_pages": 2}, []), (3, {}, [])]
)
def test_only_a_limit_that_the_user_did_not_choose_is_an_error(monkeypatch, default, options, findings):
    monkeypatch.setattr(site_crawl, "MAX_PAGES", default)
    pages = {"/": page("/", "/a", "/b"), "/a": page("/a"), "/b": page("/b")}
    report, _ = crawl(listing("/", "/a", "/b") | pages, **options)
    assert (found(report), report.errors) == (findings, len(findings))


def test_a_site_that_just_fits_is_crawled_whole():
    report, _ = crawl(
        listing("/", "/a", "/b") | {"/": page("/", "/a"), "/a": page("/a"), "/b": page("/b")}, max_pages=3
    )
    assert (found(report), report.coverage.cut_short) == ([("page-orphan", "/b")], None)


def calendar(path):
    return [f"/trap/{int(path.rpartition('/')[2] or 0) + step}" for step in (1, -1)]


def facets(path):
    return [f"{path}{'&' if '?' in path else '?'}f{n}=1" for n in range(8) if f"f{n}=" not in path]


@pytest.mark.parametrize(
    "links_of", [calendar, facets, lambda path: ["deeper/"]], ids=["calendar", "facets", "nesting"]
)
def test_an_endless_space_does_not_use_up_the_crawl(links_of):
    def trap(path):
        body = "".join(f'<a href="{link}">x</a>' for link in links_of(path)) if path.startswith("/trap/") else None
        return html_page('<meta name="robots" content="noindex">', body or "End") if body is not None else MISSING

    chain = {f"/{n}": page(f"/{n}", f"/{n + 1}") for n in range(20)}
    report, requested = crawl(listing("/") | chain | {"/": page("/", "/trap/", "/0")}, other=trap, max_pages=1000)
    assert ("link-broken", "/19") in found(report) and len(requested) < 250
    assert f"{SITE}/trap/" in report.coverage.cut_short


def test_the_rate_limit_holds_for_links():
    times = []

    def other(path):
        times.append(time.monotonic())
        return MISSING

    crawl(listing("/") | {"/": page("/", *(f"/{n}" for n in range(10)))}, other=other, rate=25)
    assert times[-1] - times[0] > 9 / 25


def interrupted(command):
    """The exit status and the output of `command(server's URL)`, which gets Ctrl-C while a page is slow."""
    stuck, done = threading.Event(), threading.Event()
    pages = listing("/", "/lonely") | {"/": page("/", "/gone", "/slow"), "/lonely": page("/lonely")}

    def answer(request):
        if request.path == "/slow":
            stuck.set()
            done.wait(60)
        return pages.get(request.path, MISSING)

    with serving(answer) as server:
        with subprocess.Popen(command(server.url), stdout=subprocess.PIPE) as process:
            assert stuck.wait(60)
            process.send_signal(signal.SIGINT)
            printed = process.communicate(timeout=60)[0]
        done.set()
    return process.returncode, printed


def test_ctrl_c_reaches_a_script_once_its_report_is_written(tmp_path):
    script = f"""
import sitecanon, sys
try:
    sitecanon.check_sitemaps({SITE!r}, crawl=True, concurrency=1, via=sys.argv[1], html=sys.argv[2])
except KeyboardInterrupt:
    sys.exit(7)
"""
    assert interrupted(lambda via: [sys.executable, "-c", script, via, tmp_path / "report.html"]) == (7, b"")
    assert "interrupted" in (tmp_path / "report.html").read_text()


def test_as_dict_is_what_json_gives_back():
    document = crawl(FAULTY)[0].as_dict()
    assert document == json.loads(json.dumps(document))


def test_ctrl_c_writes_the_report_of_what_was_seen(tmp_path):
    options = ["--concurrency", "1", "--json", "--html", tmp_path / "report.html"]
    status, printed = interrupted(lambda via: [*COMMAND, "check", SITE, "--crawl", "--via", via, *options])
    report = json.loads(printed)
    assert (status, report["counts"]) == (130, {"link-broken": 1})
    assert "interrupted" in report["coverage"]["cut_short"]
    assert "interrupted" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_pages": 5}, "needs --crawl"),
        ({"map": "map.csv"}, "needs --moved"),
        ({"pages_csv": "pages.csv"}, "needs --live"),
        ({"crawl": True, "moved": True}, "two commands"),
    ],
)
def test_options_that_do_not_fit(tmp_path, options, message):
    with pytest.raises(RuleError, match=message):
        check_sitemaps(tmp_path, **options)


def test_what_is_excluded_is_neither_requested_nor_reported():
    pages = FAULTY | listing("/", "/a", "/lonely", "/旧 x", "/旧 x")
    report, requested = crawl(pages, exclude=["/a$", "/*one", "/旧 ", "/old", "/unl"])
    assert not {"/a", "/gone", "/old", "/unlisted", "/lonely"} & set(requested)
    assert (report.counts, report.coverage.cut_short) == ({}, None)
    assert "Left out by --exclude: /a$, /*one" in report.coverage.notes[-1]


def test_a_page_that_only_an_excluded_page_links_to_is_no_orphan():
    pages = listing("/", "/b") | {"/": page("/", "/a"), "/a": page("/a", "/b"), "/b": page("/b")}
    assert crawl(pages, exclude=["/a"])[0].counts == {}


@pytest.mark.parametrize(
    ("pattern", "message"), [("tag/", "Start it with /"), (f"{SITE}/tag/", "as in /tag/"), ("/", "nothing to check")]
)
def test_a_pattern_that_matches_nothing_or_everything_is_refused(pattern, message):
    with pytest.raises(RuleError, match=message):
        crawl(FAULTY, exclude=[pattern])


@pytest.mark.parametrize(
    ("blocked", "others", "count"),
    [("/private/{}", 0, 10), ("/private/{}", 0, 9), ("/private/?q={}", 0, 30), ("/private/{}", 90, 10)],
)
def test_only_a_whole_linked_section_is_reported_as_blocked(blocked, others, count):
    links = [*map(blocked.format, range(count)), *(f"/{n}" for n in range(others))]
    pages = listing("/") | {"/": page("/", *links)}
    report, _ = crawl(pages, other=page, ignore=["page-not-listed"])
    is_section = (others, count) == (0, 10)
    assert found(report) == [("linked-but-blocked", "/robots.txt")] * is_section
    assert all('"Disallow: /private/" matches 10 linked URLs' in finding.message for finding in report.findings)


def test_the_sitemaps_images_and_thumbnails_are_requested_once_on_named_hosts():
    images = ["/ok.png", "/moved.png", "/gone.png", "/page.png", "/private/x.png"]
    locs = [*(SITE + path for path in images), "https://cdn.example.org/x.png"]
    media = "".join(f"<image:image><image:loc>{loc}</image:loc></image:image>" for loc in locs)
    media += f"<video:video><video:thumbnail_loc>{SITE}/still.jpg</video:thumbnail_loc></video:video>"
    pages = listing() | {
        "/sitemap.xml": (200, {}, urlset(url(f"{SITE}/", media), url(f"{SITE}/a", media))),
        "/": page("/", "/a"),
        "/a": page("/a"),
        "/ok.png": (200, {"Content-Type": "image/png"}, b"PNG"),
        "/moved.png": redirect("/ok.png"),
        "/page.png": page("/"),
    }
    report, requested = crawl(pages, ignore=["video-invalid"])
    assert report.counts == {"media-broken": 6}
    assert [finding.message.replace(SITE, "") for finding in report.findings[:3]] == [
        "The image /gone.png cannot be fetched: the server answers 404.",
        "The image /page.png cannot be fetched: the server answers with an HTML page.",
        "The video thumbnail /still.jpg cannot be fetched: the server answers 404.",
    ]
    assert (requested.count("/gone.png"), requested.count("/private/x.png")) == (1, 0)


def test_cloudflares_links_are_no_finding_and_its_challenge_is_one():
    challenge = html_page(status=403, title="Just a moment...", cf_mitigated="challenge")
    paths = [f"/{n}" for n in range(40)]
    pages = listing("/", *paths) | {"/": page("/", "/cdn-cgi/l/email-protection#a1b2", "/linked")}
    report, requested = crawl(pages, other=lambda path: challenge)
    [finding] = report.findings
    assert (finding.code, finding.url) == ("unreachable", f"{SITE}/")
    assert "the firewall of Cloudflare answers in the site's place, for 41 URLs" in finding.message
    assert len(requested) < 35 and "/cdn-cgi/l/email-protection" not in requested


def test_a_page_behind_a_password_names_the_header_option():
    [finding] = crawl(listing("/", "/a") | {"/": page("/", "/a"), "/a": html_page(status=401)})[0].findings
    assert (finding.code, finding.url, "--header" in finding.message) == ("unreachable", f"{SITE}/a", True)


def test_links_and_redirects_in_a_legacy_encoding_are_requested_as_a_browser_does():
    html = '<link rel="canonical" href="/"><a href="/①?q=①">x</a><a href="/raw">x</a>'.encode("cp932")
    pages = listing("/") | {
        "/": (200, {"Content-Type": "text/html; charset=Shift_JIS"}, html),
        "/raw": redirect("/\x93\xfa?\xe9"),
    }
    assert {"/%E2%91%A0?q=%87@", "/%93%FA?%E9"} <= set(crawl(pages)[1])
