"""Addresses, dates, images, videos and news."""

import pytest

from sitecanon.audit import check_sitemaps
from tests.audit.writing import NOW, SITE, all_text, checked, url, urlset, write


def faults(tmp_path, table):
    """Check one file that holds an entry for each (entry, codes), and compare line by line."""
    report = checked(tmp_path, urlset(url(f"{SITE}/"), *(entry for entry, _ in table)), ignore=["out-of-scope"])
    found = [(entry, " ".join(f.code for f in report.findings if f.line == n)) for n, (entry, _) in enumerate(table, 4)]
    assert found == table


def test_addresses(tmp_path):
    table = {
        f"{SITE}/a?b=1&amp;c=it&apos;s": "",
        f"{SITE}/%C3%BCber/(1)/@me": "",
        f"{SITE}/%e4%b8%ad": "",
        f"{SITE}/".ljust(2047, "a"): "",
        f"{SITE}/".ljust(2048, "b"): "loc-too-long",
        "/about": "loc-not-absolute",
        "//www.example.com/about": "loc-not-absolute",
        "www.example.com/about": "loc-not-absolute",
        "https:///about": "loc-not-absolute",
        "https://www.example.com:port/": "loc-not-absolute",
        "ftp://www.example.com/": "loc-not-absolute",
        f"{SITE}/a b": "loc-not-encoded",
        f"{SITE}/über": "loc-not-encoded",
        f"{SITE}/100%": "loc-not-encoded",
        f"{SITE}/{{slug}}": "loc-not-encoded loc-suspicious",
        "http://localhost:3000/": "loc-local-host",
        "http://localhost/a": "loc-local-host",
        "http://192.168.1.5/": "loc-local-host",
        "http://[::1]:8000/": "loc-local-host",
        f"{SITE}/%E4%B8%AD": "duplicate-url",
        "HTTPS://WWW.EXAMPLE.COM:443": "duplicate-url",
    }
    faults(tmp_path, [(url(loc), codes) for loc, codes in table.items()])


def test_suspicious_addresses(tmp_path):
    suspicious = [
        *("/a#part", "//guide", "/b//c", "/%25C3%25BC", "/my%2520page", "/?a=1&amp;amp;b=2", "/d?utm_source=x"),
        *("/blog/%5Bslug%5D", "/[...slug]/", "/e/:id/edit", "/%7B%7B%20page.url%20%7D%7D", "/f;jsessionid=1"),
    ]
    sound = [
        *("/c%23", "/go?to=https://a.example//b", "/100%25accurate", "/g?amp=1&amp;lt=2", "/utm_source=explained"),
        *("/h?filter%5Bcolour%5D=red", "/Song_%5Blive%5D", "/wiki/Help:Index", "/mail/a@b", "/i?q=%7B%22a%22:1%7D"),
    ]
    table = [(url(SITE + path), "loc-suspicious" if path in suspicious else "") for path in suspicious + sound]
    faults(tmp_path, table)


def test_a_listed_password_is_reported_and_not_shown(tmp_path):
    entry = url("https://ann:secret@www.example.com/")
    report = checked(tmp_path, urlset(entry), html=tmp_path / "report.html", csv=tmp_path / "report.csv")
    assert report.counts == {"loc-suspicious": 1}
    assert "secret" not in all_text(report, tmp_path / "report.html") + (tmp_path / "report.csv").read_text()


def test_twins(tmp_path):
    twins = {"/guide": "", "/guide/": "near-duplicate-url", "/Guide/index.html": "near-duplicate-url"}
    twins |= {"/index.html": "near-duplicate-url", "/a?id=x": "", "/a/?id=x": "near-duplicate-url"}
    twins |= {"/q?f%5B%5D=a%7Cb&amp;c=%27": "", "/q?f[]=a%7cb&amp;c=&apos;": "duplicate-url"}
    others = dict.fromkeys(["/gu/ide", "/guide.html", "/guideindex.html", "/a?id=X"], "")
    faults(tmp_path, [(url(SITE + path), codes) for path, codes in (twins | others).items()])


def test_a_host_with_an_umlaut_needs_punycode(tmp_path):
    (finding,) = checked(tmp_path, urlset(url("https://bücher.example/a"))).findings
    assert finding.message.endswith('in Punycode, as "xn--bcher-kva.example".')


def test_a_file_wholly_on_a_local_host(tmp_path):
    assert checked(tmp_path, urlset(url("http://localhost/a"), url("http://localhost/b"))).counts == {
        "loc-local-host": 2
    }


def test_dates(tmp_path):
    table = {
        "": [
            "2026-03-14",
            "2026-03-14T09:12:00Z",
            "2026-03-14T09:12:00.45+08:00",
            "2024-02-29",
            "1996-01-01",
            "2026-06-02",
        ],
        "lastmod-doubtful": [
            "2026",
            "2026-03",
            "2026-03-14T09:12+08:00",
            "2026-03-14T09:12:00",
            "2026-03-14+08:00",
            "1970-01-01",
            "0001-01-01T00:00:00Z",
        ],
        "lastmod-invalid": [
            *("2026-03-14 09:12:00", "2026-03-14T09:12:00+0800", "2026-02-30", "2025-02-29", "2025-04-31", "20260314"),
            *("0000-00-00", "2026-13", "2026-03-14T25:00:00Z", "14/03/2026", "２０２６-03-14", ""),
        ],
        "lastmod-in-future": ["2026-06-03", "2026-06-01T14:00:00Z", "9999-12-31T23:59:59-14:00"],
    }
    dates = [(date, code) for code, dates in table.items() for date in dates]
    faults(tmp_path, [(url(f"{SITE}/{n}", f"<lastmod>{d}</lastmod>"), code) for n, (d, code) in enumerate(dates)])


@pytest.mark.parametrize(
    ("date", "count", "found"),
    [
        ("2026-01-01", 9, False),
        ("2026-01-01", 10, True),
        ("2026-01-01T09:00:00Z", 3, False),
        ("2026-01-01T09:00:00Z", 9, True),
        ("2026-01-01T09:00:00.00{}Z", 9, True),
        ("2026-01-01T09:0{}:00Z", 9, False),
    ],
)
def test_one_date_for_every_page(tmp_path, date, count, found):
    entries = (url(f"{SITE}/{n}", f"<lastmod>{date.format(n)}</lastmod>") for n in range(count))
    assert checked(tmp_path, urlset(*entries)).counts == ({"lastmod-all-same": 1} if found else {})


@pytest.mark.parametrize(("same", "found"), [(39, True), (38, False)])
def test_one_date_for_nearly_every_page(tmp_path, same, found):
    dates = [f"2025-0{n + 1}-01T09:00:00Z" for n in range(40 - same)] + ["2026-01-01T09:00:00Z"] * same
    report = checked(tmp_path, urlset(*(url(f"{SITE}/{n}", f"<lastmod>{d}</lastmod>") for n, d in enumerate(dates))))
    assert report.counts == ({"lastmod-all-same": 1} if found else {})
    assert all("2026-01-01T09:00:00Z, in 39 of 40" in finding.message for finding in report.findings)


def block(prefix, name, fields):
    inner = "".join(f"<{prefix}:{key}>{text}</{prefix}:{key}>" for key, text in fields.items() if text is not None)
    return f"<{prefix}:{name}>{inner}</{prefix}:{name}>"


def image(loc=f"{SITE}/a.jpg"):
    return block("image", "image", {"loc": loc})


def video(**changes):
    fields = {"title": "T", "content_loc": f"{SITE}/a.mp4", "thumbnail_loc": f"{SITE}/a.jpg", "description": "D"}
    return block("video", "video", fields | changes)


def news(publication="<news:name>N</news:name><news:language>en</news:language>", **changes):
    return block("news", "news", {"publication": publication, "publication_date": "2026-05-31", "title": "T"} | changes)


def test_extensions_and_hints(tmp_path):
    more_tags = "a</video:tag><video:tag>"
    table = {
        video(content_loc=f"{SITE}/0"): "video-invalid",
        image() * 1000 + video(duration=28_800, description="é" * 2048, tag=more_tags * 31) + news(): "",
        video(content_loc=None, player_loc=f"{SITE}/play"): "",
        "<changefreq>daily</changefreq><priority>1.0</priority>": "",
        "<changefreq>often</changefreq>": "field-invalid",
        "<priority>1.5</priority>": "field-invalid",
        f"<loc>{SITE}/other</loc>": "field-invalid",
        image(None): "image-invalid",
        image("/a.jpg"): "image-invalid",
        image() * 1001: "too-many-images",
        video(thumbnail_loc=None): "video-invalid",
        video(title=" "): "video-invalid",
        video(content_loc=None): "video-invalid",
        video(content_loc="a.mp4"): "video-invalid",
        video(description="d" * 2049): "video-invalid",
        video(duration=0): "video-invalid",
        video(duration=28_801): "video-invalid",
        video(duration="1:30"): "video-invalid",
        video(tag=more_tags * 32): "video-invalid",
        video(publication_date="yesterday"): "video-invalid",
        news(title=None): "news-invalid",
        news("<news:name>N</news:name>"): "news-invalid",
        news(publication_date="31.05.2026"): "news-invalid",
        news(publication_date="2026-05-30T11:00:00Z"): "news-too-old",
    }
    faults(tmp_path, [(url(f"{SITE}/{n}", extra), code) for n, (extra, code) in enumerate(table.items())])


@pytest.mark.parametrize(("count", "counts"), [(1000, {}), (1001, {"too-many-news": 1})])
def test_the_news_limit(tmp_path, count, counts):
    assert checked(tmp_path, urlset(*(url(f"{SITE}/{n}", news()) for n in range(count)))).counts == counts


def test_an_article_may_be_in_the_news_sitemap_too(tmp_path):
    write(tmp_path, {"main.xml": urlset(url(f"{SITE}/a")), "news.xml": urlset(url(f"{SITE}/a", news()))})
    assert check_sitemaps(tmp_path, now=NOW).counts == {}
    write(tmp_path, {"news-2.xml": urlset(url(f"{SITE}/a", news()))})
    assert check_sitemaps(tmp_path, now=NOW).counts == {"duplicate-url": 1}


def test_what_is_misspelt_does_not_pass_in_silence(tmp_path):
    table = [
        (url(f"{SITE}/a", "<lastMod>2026-01-01</lastMod>"), "field-invalid"),
        (url(f"{SITE}/b", f'<link rel="alternate" hreflang="en" href="{SITE}/b"/>'), "field-invalid"),
        (url(f"{SITE}/c", f'<xhtml:link hreflang="en" href="{SITE}/c"/>'), "field-invalid"),
        (f"<URL><loc>{SITE}/d</loc></URL>", "field-invalid"),
        (f"<sitemap><loc>{SITE}/e.xml</loc></sitemap>", "field-invalid"),
        (f"<url><Loc>{SITE}/f</Loc></url>", "loc-missing field-invalid"),
        (url(f"{SITE}/g", f'<xhtml:link rel="amphtml" href="{SITE}/g/amp"/>'), ""),
        (url(f"{SITE}/i", f'<xhtml:link rel="alternate" href="{SITE}/de/i"/>'), "hreflang-invalid-code"),
        (url(f"{SITE}/j", '<xhtml:link rel="alternate" media="handheld" href="https://m.example.com/j"/>'), ""),
        (url(f"{SITE}/k", '<xhtml:link rel="alternate" href="android-app://com.example/k"/>'), ""),
        (url(f"{SITE}/h", '<mobile xmlns="http://www.google.com/schemas/sitemap-mobile/1.0"/>'), ""),
    ]
    faults(tmp_path, table)
