"""A sitemap from `check --pages-csv`, or from a desktop crawler's export."""

import csv

import pytest

import sitecanon
from tests.audit.writing import html_page
from tests.net.serving import serving
from tests.sites import ORIGIN, paths

LINKED = {
    "/plain": (html_page(), None),
    "/%C3%BC": (html_page(f'<link rel="canonical" href="{ORIGIN}/ü">'), None),
    "/hidden": (html_page(X_Robots_Tag="noindex"), "noindex"),
    "/plain?ref=1": (html_page('<link rel="canonical" href="/plain">'), "canonical_elsewhere"),
    "/old": ((301, {"Location": "/plain"}, ""), "redirect"),
    "/refresh": (html_page('<meta http-equiv="refresh" content="0; url=/plain">'), "redirect"),
    "/gone": (html_page(status=404), "not_found"),
    "/forbidden": (html_page(status=403), "status"),
    "/crash": (html_page(status=500), "unreachable"),
    "/soft": (html_page(title="Page not found"), "not_indexable"),
    "/photo.jpg": ((200, {"Content-Type": "image/jpeg"}, "JFIF"), "not_a_page"),
}
SITE = {
    "/": html_page(body="".join(f'<a href="{path}">Link</a>' for path in [*LINKED, "/private"])),
    "/robots.txt": (200, {}, "User-agent: *\nDisallow: /private"),
    "/private": html_page(),
    **{path: answer for path, (answer, _) in LINKED.items()},
}
HEADER = (
    "Address,Content Type,Status Code,Status,Indexability,Indexability Status,Title 1,Meta Robots 1,X-Robots-Tag 1,"
    "Canonical Link Element 1,Redirect URL"
)


def crawl(file, **options):
    with serving(lambda request: SITE.get(request.path, (404, {}, ""))) as server:
        sitecanon.check_sitemaps(ORIGIN, crawl=True, via=server.url, rate=0, pages_csv=file, **options)
    return file


def build(folder, out, content):
    (folder / "export.csv").write_text(content)
    return sitecanon.build_urls(folder / "export.csv", origin=ORIGIN, out=out, excluded=folder / "excluded.csv")


def reasons(folder):
    rows = csv.DictReader((folder / "excluded.csv").read_text().splitlines())
    return {row["url"].removeprefix(ORIGIN): row["reason"] for row in rows}


def test_a_crawl_gives_its_indexable_canonical_pages(tmp_path, out):
    [warning] = build(tmp_path, out, crawl(tmp_path / "pages.csv").read_text()).warnings
    assert paths(out) == {"/", "/plain", "/%C3%BC"}
    assert reasons(tmp_path) == {path: reason for path, (_, reason) in LINKED.items() if reason}
    assert warning.endswith("or a server error (1): /crash")


def test_a_crawl_that_was_cut_short_says_so(tmp_path, out):
    [warning] = build(tmp_path, out, crawl(tmp_path / "pages.csv", max_pages=2).read_text()).warnings
    assert warning.startswith("The crawl is incomplete, because")


@pytest.mark.parametrize("respell", [str, lambda text: '\ufeff"Internal - All"\n\n' + text.lower().replace(",", ";")])
def test_a_desktop_crawlers_export(tmp_path, out, respell):
    rows = [
        f"{ORIGIN}/,text/html,200,OK,Indexable,,Home,max-image-preview:none,,{ORIGIN},",
        f"{ORIGIN}/ü,text/html,200,OK,Indexable,,Noindex explained,,otherbot: noindex,{ORIGIN}/%c3%bc,",
        f"{ORIGIN}/a.css,text/css,200,OK,Indexable,,,,,,",
        f"{ORIGIN}/hidden,text/html,200,OK,Non-Indexable,noindex,,NOINDEX follow,,,",
        f"{ORIGIN}/copy,text/html,200,OK,Non-Indexable,Canonicalised,,,,{ORIGIN}/,",
        f"{ORIGIN}/expired,text/html,200,OK,Non-Indexable,,,,,,",
        f"{ORIGIN}/cart,,0,Blocked by robots.txt,Non-Indexable,Blocked by robots.txt,,,,,",
        *[f"http://example.com/{n},text/html,301,Moved,Non-Indexable,Redirected,,,,,{ORIGIN}/" for n in range(9)],
    ]
    result = build(tmp_path, out, respell("\n".join([HEADER, *rows])))
    assert (paths(out), result.warnings) == ({"/", "/%C3%BC"}, [])
    alone = ("not_a_page", "noindex", "canonical_elsewhere", "not_indexable", "disallowed")
    assert result.excluded == dict.fromkeys(alone, 1) | {"redirect": 9}


def test_a_crawl_that_mostly_got_no_answer_stops_the_build(tmp_path, out):
    rows = "".join(f"/{n},{status}\n" for n, status in enumerate([200, 503, 429, 0, "", 504]))
    with pytest.raises(sitecanon.NotPublishedError, match=r"5 of 6 pages .* Crawl the site again"):
        build(tmp_path, out, f"url,status\n{rows}")


@pytest.mark.parametrize(
    ("column", "kept", "left_out"),
    [
        ("status", "", "404"),
        ("status", "published", "301 Moved"),
        ("robots", "", "noindex,follow"),
        ("index", "true", "false"),
        ("Is indexable page", "1", "0"),
        ("Indexierbarkeit", "Indexierbar", "Nicht indexierbar"),
    ],
)
def test_any_list_may_rule_a_row_out(tmp_path, out, column, kept, left_out):
    assert build(tmp_path, out, f'url,{column}\n/a,{kept}\n/b,"{left_out}"\n').warnings == []
    assert paths(out) == {"/a"}


def test_outside_a_crawl_a_canonical_and_a_content_type_are_not_read(tmp_path, out):
    build(tmp_path, out, "index,url,status,canonical,content_type\n0,/a.pdf,live,/b,application/pdf\n")
    assert paths(out) == {"/a.pdf"}


def test_a_password_in_a_canonical_is_not_written_to_the_excluded_rows(tmp_path, out):
    build(tmp_path, out, "url,status,canonical\n/a,200,\n/b,200,https://me:secret@staging.example.com/b\n")
    excluded = (tmp_path / "excluded.csv").read_text()
    assert ("staging.example.com/b" in excluded, "secret" in excluded) == (True, False)
