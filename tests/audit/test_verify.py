"""`verify` against a front end that is written by hand, from the same data but with none of sitecanon's code."""

import gzip
import re
import socket
from urllib.parse import parse_qsl, urlsplit

import pytest

import sitecanon
from tests import running
from tests.net.serving import serving
from tests.servers import free_port
from tests.sites import ORIGIN, write_rules

RULES = """
[sitemap]
gzip = true
[columns]
id = "id"
[routes.home]
paths = ["/"]
[routes.book]
paths = ["/books/{slug|id}/", "/b/{id}/"]
source = "books"
noindex_if = ["hidden"]
pages = { total = "reviews", size = 10 }
indexable_query = { sort = ["new"] }
[routes.account]
paths = ["/account/", "/basket/"]
robots = "noindex,nofollow"
[routes.search]
paths = ["/search/?q={words}"]
robots = "noindex,follow"
[sources.books]
file = "books.csv"
"""
BOOKS = [(1, "emma", 25, 0), (2, "", 3, 0), (3, "draft", 3, 1), (4, "unread", 0, 0)]


def page(canonical=None, robots=None, status=200):
    head = f'<link rel="canonical" href="{ORIGIN}{canonical}">' if canonical else ""
    return status, {}, head + (f'<meta name="robots" content="{robots}">' if robots else "")


def shop(books, path, query):
    if path == "/":
        return page("/")
    if path in ("/account/", "/basket/", "/search/"):
        return page(robots="noindex" if path == "/search/" else "none")
    if found := re.fullmatch(r"/(?:books|b)/([-\w]+)/(?:page/(\d+)/)?", path):
        number = int(found[2] or 1)
        for key, slug, reviews, hidden in books:
            if found[1] in (slug, str(key)) and (number == 1 or reviews > 10 * (number - 1)):
                if hidden or not reviews or query.get("sort", "new") != "new":
                    return page(robots="noindex, follow")
                return page(f"/books/{slug or key}/" + (f"page/{number}/" if number > 1 else ""))
    return page(status=404)


def write_books(folder, books):
    (folder / "books.csv").write_text("id,slug,reviews,hidden\n" + "".join(f"{','.join(map(str, b))}\n" for b in books))


def published(folder, books=BOOKS):
    write_books(folder, books)
    site = sitecanon.load(write_rules(folder, RULES, 'trailing_slash = "always"'))
    site.build()
    return site


def front_end(folder, pages, changes=None):
    """Serves `changes` by exact address, then the release under `folder`, and `pages(path, query)` for all else."""

    def answer(request):
        address = urlsplit(request.path)
        file = folder / "sitemaps" / "public" / address.path.lstrip("/")
        if request.path in (changes or {}):
            return changes[request.path]
        if address.path == "/robots.txt":
            return 200, {}, f"User-agent: *\nDisallow: /*?\nSitemap: https://{request.headers['Host']}/sitemap.xml"
        return (200, {}, file.read_bytes()) if file.is_file() else pages(address.path, dict(parse_qsl(address.query)))

    return serving(answer)


def shop_front(folder, changes=None, books=BOOKS):
    return front_end(folder, lambda path, query: shop(books, path, query), changes)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    with published(folder) as site:
        yield folder, site


def test_a_right_site_gives_no_finding_and_is_checked_whole(built, tmp_path):
    folder, _ = built
    with shop_front(folder) as server:
        options = ("--via", server.url, "--rate", 0, "--html", tmp_path / "report.html", "--json")
        done = running.sitecanon("verify", folder / "site.toml", *options)
    assert (done.returncode, done.json["counts"], done.json["urls"]) == (0, {}, 5)
    coverage = done.json["coverage"]
    assert (coverage["sampled"], coverage["answered"]) == (5, 5 + coverage["unlisted"])
    assert "Chose 5 of 5 listed URLs (100%)" in (tmp_path / "report.html").read_text()
    assert {request.headers["Host"] for request in server.requests} == {"www.example.com"}


@pytest.mark.parametrize(
    ("path", "answer", "code"),
    [
        ("/books/emma/page/3/", page(status=404), "url-status"),
        ("/books/2/", page(robots="noindex"), "url-noindex"),
        ("/books/emma/", page("/books/emma/", "nofollow"), "robots-differs"),
        ("/books/emma/", page(), "canonical-missing"),
        ("/books/1/", page("/books/1/"), "canonical-differs"),
        ("/b/1/", (302, {"Location": "/"}, ""), "url-redirects"),
        ("/books/emma/page/1/", page("/books/emma/page/1/"), "canonical-differs"),
        ("/books/emma/page/4/", page("/books/emma/"), "url-status"),
        ("/books/999999999999/", page(), "url-status"),
        ("/books/emma/page/4/", page("/books/emma/", status=404), "canonical-unexpected"),
        ("/books/emma/?utm_source=sitecanon", page("/books/emma/?utm_source=sitecanon"), "canonical-differs"),
        ("/books/emma/?sort=99", page("/books/emma/"), "robots-differs"),
        ("/books/draft/", page("/books/draft/"), "robots-differs"),
        ("/books/unread/", page("/books/unread/", "noindex"), "canonical-unexpected"),
        ("/basket/", page(robots="noindex,follow"), "robots-differs"),
        ("/search/?q=1", page(), "robots-differs"),
        ("/sitemap.xml", (200, {}, "<sitemapindex/>"), "release-differs"),
        ("/sitemap-book-1.xml.gz", (200, {}, gzip.compress(b"<urlset/>")), "release-differs"),
        ("/sitemap-book-1.xml.gz", page(status=404), "missing-sitemap"),
        ("/robots.txt", (200, {}, ""), "sitemap-not-in-robots"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_planted_fault_is_found_there_alone(built, path, answer, code):
    folder, site = built
    with shop_front(folder, {path: answer}) as server:
        report = site.verify(via=server.url, rate=0)
    assert [(finding.code, finding.url) for finding in report.findings] == [(code, ORIGIN + path)]


def test_a_large_site_is_sampled_from_every_route_and_kind_of_row(tmp_path):
    books = [(n, f"book-{n}", 5, int(n == 1234)) for n in range(1, 5001)]
    with published(tmp_path, books) as site, shop_front(tmp_path, books=books) as server:
        asked = []
        for seed in (1, 1, 2):
            report = site.verify(via=server.url, rate=0, sample=40, seed=seed)
            asked.append({request.path for request in server.requests})
            server.requests.clear()
    assert (report.counts, report.coverage.listed) == ({}, 5000)
    assert 40 <= report.coverage.sampled <= 45
    assert asked[0] == asked[1] != asked[2]
    assert {"/", "/account/", "/books/book-1234/"} <= asked[0] & asked[2]


def test_a_row_deleted_since_the_build_only_makes_the_release_stale(tmp_path):
    published(tmp_path).close()
    write_books(tmp_path, books := BOOKS[:1] + BOOKS[2:])
    with sitecanon.load(tmp_path / "site.toml") as site, shop_front(tmp_path, books=books) as server:
        report = site.verify(via=server.url, rate=0)
    found = [(finding.code, finding.url, finding.file) for finding in report.findings]
    listed = f"{ORIGIN}/books/2/", f"{ORIGIN}/sitemap-book-1.xml.gz"
    assert found == [("release-stale", *listed)]


@pytest.mark.parametrize(
    ("changes", "code"),
    [
        ({}, None),
        ({"/de/": page("/de/")}, "hreflang-page-differs"),
        ({"/": (307, {"Location": "/de/"}, "")}, "url-redirects"),
        ({"/": (301, {"Location": "/en/"}, "")}, "url-redirects"),
        ({"/": page("/en/")}, "url-status"),
    ],
)
def test_locale_redirects_and_alternates_in_the_head(tmp_path, changes, code):
    rules = '[locales]\ndefault = "en"\nprefix_default = true\nlist = ["en", "de"]\nhreflang = ["head"]\n'
    links = "".join(f'<link rel="alternate" hreflang="{c}" href="{ORIGIN}/{c}/">' for c in ("en", "de"))

    def pages(path, query):
        return (307, {"Location": "/en/"}, "") if path == "/" else (200, {}, page(path)[2] + links)

    site = sitecanon.load(write_rules(tmp_path, rules + '[routes.home]\npaths = ["/"]', 'trailing_slash = "always"'))
    site.build()
    with front_end(tmp_path, pages, changes) as server:
        assert site.verify(via=server.url, rate=0).counts == ({code: 1} if code else {})


@pytest.mark.parametrize(("carrier", "paths"), [("sitemap", ["/"]), ("head", ["/", "/unlisted/"])])
def test_the_head_of_an_unlisted_page_is_compared_only_if_it_is_a_carrier(tmp_path, carrier, paths):
    rules = f'''
        [locales]
        list = ["en"]
        hreflang = ["{carrier}"]
        [routes.home]
        paths = ["/"]
        [routes.unlisted]
        paths = ["/unlisted/"]
        sitemap = false
    '''

    def pages(path, query):
        link = "" if query else f'<link rel="alternate" hreflang="en" href="{ORIGIN}{path}">'
        return 200, {}, page(path)[2] + link

    site = sitecanon.load(write_rules(tmp_path, rules))
    site.build()
    with front_end(tmp_path, pages, {}) as server:
        findings = site.verify(via=server.url, rate=0).findings
    differing = [finding.url for finding in findings if finding.code == "hreflang-page-differs"]
    assert sorted(differing) == [ORIGIN + path for path in paths]


@pytest.mark.heavy
def test_a_site_that_is_down(built):
    done = running.sitecanon("verify", built[0] / "site.toml", "--via", f"http://127.0.0.1:{free_port()}", "--rate", 0)
    assert done.returncode == 1
    assert set(re.findall(r"\[([-a-z]+)\]$", done.stdout, re.MULTILINE)) == {"unreachable"}
    assert "; 0 answered." in done.stdout


def test_before_the_first_build(built, tmp_path):
    done = running.sitecanon(
        "verify", built[0] / "site.toml", "--out", tmp_path, "--via", f"http://127.0.0.1:{free_port()}"
    )
    assert done.returncode == 2
    assert "Run sitecanon build" in done.stderr


@pytest.mark.parametrize(("end", "codes"), [(page(status=404), []), (page("/"), ["url-redirects"])])
def test_a_chain_passes_if_it_ends_as_the_rules_say(built, end, codes):
    folder, site = built
    changes = {"/books/999999999999/": (301, {"Location": "/a"}, ""), "/a": (301, {"Location": "/b"}, ""), "/b": end}
    with shop_front(folder, changes) as server:
        assert list(site.verify(via=server.url, rate=0).counts) == codes


def test_the_rules_can_say_that_a_login_page_and_a_page_past_the_end_redirect(tmp_path):
    def redirecting(path, query):
        answer = shop(BOOKS, path, query)
        first = shop(BOOKS, path.partition("page/")[0], {})
        if path in ("/account/", "/basket/"):
            return 302, {"Location": f"https://login.example.org/?next={path}"}, ""
        if answer[0] == 404 and first[0] == 200:
            slug = re.fullmatch(r"/books/(\w+)/page/\d+/", path)[1]
            return 302, {"Location": f"/books/{slug}/"}, ""
        return answer

    with published(tmp_path) as site, front_end(tmp_path, redirecting) as server:
        assert list(site.verify(via=server.url, rate=0).counts) == ["url-redirects"]
        rules = RULES.replace('robots = "noindex,nofollow"', 'robots = "noindex,nofollow"\nlogin_redirect = true')
        file = write_rules(tmp_path, rules, 'trailing_slash = "always"\nout_of_range = "redirect_to_first"')
        with sitecanon.load(file) as edited:
            assert edited.verify(via=server.url, rate=0).findings == ()


def test_a_closed_staging_server_is_verified_as_if_it_were_open(built):
    folder, site = built

    def closed(path, query):
        status, headers, body = shop(BOOKS, path, query)
        return status, headers | {"X-Robots-Tag": "noindex, nofollow"}, body

    changes = {"/robots.txt": (200, {}, "User-agent: *\nDisallow: /"), "/books/2/": page(status=404)}
    with front_end(folder, closed, changes) as server:
        assert site.verify(via=server.url, rate=0).counts == {"url-status": 1, "site-closed": 1}
        assert site.verify(via=server.url, rate=0, staging=True).counts == {"url-status": 1}


def test_a_preview_is_verified_under_its_own_name(built, monkeypatch):
    folder, site = built
    resolve = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *others, **named: resolve("127.0.0.1", *others, **named))
    with shop_front(folder, {"/robots.txt": (200, {}, f"Sitemap: {ORIGIN}/sitemap.xml")}) as server:
        preview = f"preview.example.test:{server.server_port}"
        for via_host, sent in ((None, preview), ("site", "www.example.com")):
            report = site.verify(via=f"http://{preview}", via_host=via_host, rate=0)
            assert (report.counts, {request.headers["Host"] for request in server.requests}) == ({}, {sent})
            assert report.coverage.notes == [f"Every request went to http://{preview}, with Host: {sent}."]
            server.requests.clear()
