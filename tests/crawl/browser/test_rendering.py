"""`--render` in a real Chromium, on pages with scripts written by hand."""

import json
import socket
import time

import pytest

from sitecanon.audit import check_sitemaps
from tests.audit.browser import find_chromium
from tests.audit.test_crawl import MISSING, found, interrupted, listing, page
from tests.audit.writing import SITE, html_page
from tests.net.serving import serving
from tests.running import COMMAND, sitecanon

HELPERS = """
const add = (html) => document.head.insertAdjacentHTML("beforeend", html);
const show = (html) => document.body.insertAdjacentHTML("beforeend", html);
const find = (selector) => document.querySelector(selector);
const noindex = () => add('<meta name="robots" content="noindex">');
"""
NOINDEX = '<meta name="robots" content="noindex">'
LAZY = """
find("p").style.marginTop = "3000px";
new IntersectionObserver(([seen]) => seen.isIntersecting && setTimeout(noindex, 100)).observe(find("p"));
"""
SCRIPT = {"Content-Type": "text/javascript"}


@pytest.fixture(autouse=True, scope="module")
def chromium():
    return find_chromium()


def scripted(path, script, head=""):
    text = "This page has enough text of its own, so that it is no empty shell."
    return page(path, f'<p>{text}</p><script src="/helpers.js"></script><script>{script}</script>', head=head)


def shell(script="", source="/helpers.js"):
    return html_page(body=f'<script src="{source}"></script><script>{script}</script>')


def render(pages, others=None, **options):
    """The report on a site that lists `pages`, and the requests that it got."""
    site = listing(*pages) | pages | {"/helpers.js": (200, SCRIPT, HELPERS)} | (others or {})
    with serving(lambda request: site.get(request.path, MISSING)) as server:
        report = check_sitemaps(SITE, render=True, via=server.url, **{"live": True, "rate": 0} | options)
    return report, server.requests


def test_tags_and_links_come_from_the_rendered_page():
    pages = {
        "/": scripted(
            "/", """show('<a href="/gone">x</a>'); localStorage.a = sessionStorage.a = document.cookie = "a=1" """
        ),
        "/fresh": scripted("/fresh", "if (localStorage.a || sessionStorage.a || document.cookie) noindex()"),
        "/adds-noindex": scripted("/adds-noindex", "setTimeout(noindex, 3000)"),
        "/from-data": scripted("/from-data", "fetch('/data', {method: 'POST'}).then((r) => r.ok && noindex())"),
        "/adds-canonical": shell("""add('<div></div><link rel="canonical" href="/adds-canonical">'); show("Text")"""),
        "/changes": scripted("/changes", "find('link').href = '/'"),
        "/second": scripted("/second", """add('<link rel="canonical" href="/second">')"""),
        "/removes": scripted("/removes", """find('meta').remove(); show('<a href="/unseen">x</a>')""", NOINDEX),
        "/leaves": scripted("/leaves", "location.replace('/')"),
        "/shadow": scripted(
            "/shadow", """find('p').attachShadow({mode: 'open'}).innerHTML = '<a href="/gone">x</a>'"""
        ),
        "/asks": scripted("/asks", "alert('Hello'); setInterval(() => {}, 10)"),
        "/lazy": scripted("/lazy", LAZY),
        "/blocked": shell(source="/private/app.js"),
    }
    report, requests = render(pages, {"/data": (200, {}, "{}")}, crawl=True, concurrency=1, ignore=["page-orphan"])
    assert found(report) == [
        ("empty-shell", "/blocked"),
        ("link-broken", "/"),
        ("link-broken", "/shadow"),
        ("render-differs", "/changes"),
        ("render-differs", "/removes"),
        ("render-differs", "/second"),
        ("url-noindex", "/adds-noindex"),
        ("url-noindex", "/from-data"),
        ("url-noindex", "/lazy"),
        ("url-noindex", "/removes"),
        ("url-redirects", "/leaves"),
    ]
    messages = {finding.url.removeprefix(SITE): finding.message for finding in report.findings}
    assert f"robots.txt forbids Googlebot to load {SITE}/private/app.js" in messages["/blocked"]
    assert messages["/lazy"] == "The page is marked noindex by a script."
    paths = [request.path for request in requests]
    assert len(paths) == len(set(paths)) and not {"/unseen", "/private/app.js"} & set(paths)


@pytest.mark.heavy
def test_nothing_leaves_the_named_hosts_and_a_header_stays_with_its_own():
    with (
        socket.create_server(("127.0.0.1", 0)) as other,
        socket.socket(type=socket.SOCK_DGRAM) as datagrams,
        serving(lambda request: (200, SCRIPT, "document.write('From the named host')")) as named,
    ):
        datagrams.bind(other.getsockname())
        host = f"127.0.0.1:{other.getsockname()[1]}"
        html = f"""
            <link rel="preconnect" href="//{host}"><link rel="prefetch" href="//{host}/"><img src="/own.png">
            <style>@font-face {{font-family: f; src: url(/own.woff2)}} body {{font-family: f}}</style>
            <script type="speculationrules">{{"prerender": [{{"urls": ["http://{host}/"]}}]}}</script>
            <script src="//{host}/a.js"></script><script src="/away.js"></script><iframe src="//{host}/"></iframe>
            <script src="{named.url}/b.js"></script>
            <script>fetch("//{host}/"); navigator.sendBeacon("//{host}/"); open("//{host}/")</script>
            <script>new WebSocket("ws://{host}/"); new EventSource("//{host}/")</script>
            <script>new Worker(URL.createObjectURL(new Blob(["fetch('http://{host}/'); new WebSocket('ws://{host}')"])))</script>
            <script>
                const call = new RTCPeerConnection({{iceServers: [{{urls: "stun:{host}"}}]}});
                call.createDataChannel("a"); call.setLocalDescription();
            </script>"""
        pages = {"/": html_page(body=html), "/away.js": (302, {"Location": f"http://{host}/"}, "")}
        with serving(lambda request: pages.get(request.path, MISSING)) as site:
            options = {"allow_hosts": [named.url], "headers": {"X-Token": "secret"}, "rate": 0}
            report = check_sitemaps(site.url, crawl=True, render=True, **options)
        for listener, receive in ((other, other.accept), (datagrams, lambda: datagrams.recv(1))):
            listener.setblocking(False)
            with pytest.raises(BlockingIOError):
                receive()
    assert (report.errors, report.coverage.refused_hosts) == (0, (host,))
    assert {request.headers["X-Token"] for request in site.requests} == {"secret"}
    assert [(request.path, request.headers["X-Token"]) for request in named.requests][-1] == ("/b.js", None)
    assert not any(request.path.startswith("/own") for request in site.requests)


@pytest.mark.heavy
def test_a_page_that_hangs_or_crashes_costs_no_other():
    hoard = "const all = []; for (;;) all.push(new Array(2 ** 24).fill(0.5))"
    pages = {"/endless": scripted("/endless", "for (;;);"), "/crash": scripted("/crash", hoard)}
    pages |= {f"/{n}": scripted(f"/{n}", "noindex()") for n in range(12)} | {"/": page("/")}
    report, requests = render(pages, timeout=10)
    assert report.counts == {"url-noindex": 12, "unreachable": 2}
    assert "its scripts did not end within 10 s" in report.findings[-2].message
    assert [request.path for request in requests].count("/endless") == 1


@pytest.mark.heavy
def test_the_browsers_requests_keep_to_the_rate_and_the_wait_is_no_timeout():
    script = "Promise.all([...Array(12).keys()].map((n) => fetch(`/data?${n}`))).then(() => {" + LAZY + "})"
    arrivals = []

    def answer(request):
        arrivals.append(time.monotonic())
        pages = listing("/a") | {"/": page("/"), "/a": scripted("/a", script), "/helpers.js": (200, SCRIPT, HELPERS)}
        return pages.get(request.path, MISSING)

    with serving(answer) as server:
        report = check_sitemaps(SITE, live=True, render=True, via=server.url, rate=2, timeout=4)
    assert report.counts == {"url-noindex": 1}
    assert len(arrivals) - 2 <= 2 * (arrivals[-1] - arrivals[0])


@pytest.mark.heavy
def test_a_script_that_cannot_be_had_leaves_its_page_unchecked():
    report, _ = render({"/": shell(source="/busy.js?key=secret")}, {"/busy.js?key=secret": (503, {}, "")})
    [finding] = report.findings
    advice = "If the page can do without it, leave it out with --exclude."
    assert finding.message.endswith(f"because it needs {SITE}/busy.js: the server answers 503. {advice}")


@pytest.mark.heavy
def test_a_page_that_stays_at_its_placeholder_is_still_a_shell():
    tracker = '<script src="https://stats.example.org/a.js"></script>'
    bodies = {
        "/missing": f'Loading{tracker}<script src="/missing.js"></script>',
        "/throws": "Loading<script>null.x</script>",
        "/withheld": '<script src="https://cdn.example.org/a.js"></script><script>start()</script>',
        "/no-data": "<script>document.write('Loading'); fetch('/missing.json')</script>",
        "/form": f"{tracker}<script>document.write('<form>Log in</form>')</script>",
        "/short": "Thank you<script></script>",
    }
    pages = {path: html_page(f'<link rel="canonical" href="{path}">', body) for path, body in bodies.items()}
    report, _ = render(pages | {"/": page("/")})
    assert report.counts == {"empty-shell": 4}
    assert {f.url.removeprefix(SITE): (f.severity, f.message.partition("run: ")[2]) for f in report.findings} == {
        "/missing": ("error", f"{SITE}/missing.js answers 404."),
        "/throws": ("error", "a script throws an error. See the browser's console."),
        "/withheld": ("warning", "https://cdn.example.org/a.js was not loaded. Add --allow-host cdn.example.org."),
        "/no-data": ("error", f"{SITE}/missing.json answers 404."),
    }


@pytest.mark.heavy
def test_a_named_host_that_the_via_server_lacks_leaves_the_page_unchecked():
    report, _ = render({"/": scripted("/", "fetch('https://api.example.com/a')")}, allow_hosts=["api.example.com"])
    [finding] = report.findings
    assert (finding.code, "the --via server" in finding.message) == ("unreachable", True)


@pytest.mark.heavy
def test_ctrl_c_ends_the_browser_and_gives_the_report():
    options = ("--crawl", "--render", "--concurrency", "1", "--json")
    status, printed = interrupted(lambda via: [*COMMAND, "check", SITE, "--via", via, *options])
    coverage = json.loads(printed)["coverage"]
    assert (status, coverage["cut_short"], coverage["rendered"]) == (130, "it was interrupted", True)


def test_without_a_browser_the_command_says_how_to_install_one(tmp_path):
    environment = {"PATH": str(tmp_path), "PLAYWRIGHT_BROWSERS_PATH": str(tmp_path)}
    with serving(lambda request: MISSING) as server:
        done = sitecanon("check", server.url, "--crawl", "--render", env=environment)
    assert (done.returncode, "Run: playwright install chromium" in done.stderr) == (2, True)
