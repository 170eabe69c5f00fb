"""`sitecanon check` beside the usual ways to check a sitemap."""

import json
import sys
import tempfile
from pathlib import Path

from benchmarks.installing import current_command
from benchmarks.measuring import measure
from tests.servers import open_folder
from tests.servers.nginx import nginx

ORIGIN = "https://www.example.com"
LOCALES = ("en", "de", "fr", "pt-BR", "zh-Hans")
OPENING = (
    '<?xml version="1.0" encoding="UTF-8"?>\n'
    '<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:xhtml="http://www.w3.org/1999/xhtml">\n'
)
PLANTED = {"hreflang-missing-return": 1, "hreflang-set-differs": 4}

# Self links, return links, equal sets and the shape of the codes, with every entry in a dictionary.
ELEMENT_TREE = """
import re, sys
from xml.etree import ElementTree

LOC, LINK = "{http://www.sitemaps.org/schemas/sitemap/0.9}loc", "{http://www.w3.org/1999/xhtml}link"
shaped = re.compile("[a-zA-Z]{2}(-[a-zA-Z]{4})?(-[a-zA-Z]{2})?").fullmatch
pages = {
    entry.findtext(LOC): {link.get("hreflang"): link.get("href") for link in entry.iter(LINK)}
    for name in sys.argv[1:]
    for entry in ElementTree.parse(name).getroot()
}
faults = sum(page not in links.values() for page, links in pages.items() if links)
faults += sum(
    not shaped(code) or pages.get(target) != links
    for links in pages.values()
    for code, target in links.items()
    if code != "x-default"
)
print(len(pages), faults)
"""

CURL_LOOP = """while read -r url; do curl --noproxy '*' -s -o /dev/null -w '%{http_code}\\n' "$url"; done < "$0" """


def write_clusters(folder: Path, entries: int) -> list[Path]:
    """Every page in five locales, with x-default, one locale to a file. One entry lacks a link, to be found."""
    pages, files = entries // len(LOCALES), []
    for locale in LOCALES:
        for start in range(0, pages, 50_000):
            files.append(folder / f"sitemap-{locale}-{start // 50_000 + 1}.xml")
            with files[-1].open("w") as file:
                file.write(OPENING)
                for page in range(start, min(start + 50_000, pages)):
                    urls = {code: f"{ORIGIN}/{code.lower()}/blog/article-{page}/" for code in LOCALES}
                    targets = urls | {"x-default": urls["en"]}
                    if (locale, page) == ("fr", pages // 2):
                        del targets["de"]
                    links = (f'<xhtml:link rel="alternate" hreflang="{c}" href="{url}"/>' for c, url in targets.items())
                    lastmod = f"2024-{page % 12 + 1:02}-{page % 28 + 1:02}T{page % 24:02}:{page % 59:02}:00Z"
                    file.write(f"<url><loc>{urls[locale]}</loc><lastmod>{lastmod}</lastmod>{''.join(links)}</url>\n")
                file.write("</urlset>\n")
    return files


def check(entries=1_000_000):
    """Checking 1 million hreflang entries"""
    with tempfile.TemporaryDirectory(prefix="sitecanon-bench-") as folder:
        files = [str(path) for path in write_clusters(Path(folder), entries)]
        ours = measure([*current_command(), "check", *files, "--json"], statuses=[1])
        tree = measure([sys.executable, "-c", ELEMENT_TREE, *files])
        lint = measure(["xmllint", "--stream", "--noout", *files])
    report, (urls, faults) = json.loads(ours.stdout), map(int, tree.stdout.split())
    assert report["urls"] == urls == entries
    assert report["counts"] == PLANTED and faults
    return {"sitecanon check": ours, "ElementTree": tree, "xmllint --stream, well-formedness only": lint}


def check_scale(small=1_000_000, large=5_000_000):
    """Checking 1 and 5 million hreflang entries"""
    results = {}
    for entries in (small, large):
        with tempfile.TemporaryDirectory(prefix="sitecanon-bench-") as folder:
            write_clusters(Path(folder), entries)
            run = measure([*current_command(), "check", folder, "--json"], statuses=[1])
        results[f"{entries:,} entries"] = run
        report = json.loads(run.stdout)
        assert (report["urls"], report["counts"]) == (entries, PLANTED)
    return results


def live(pages=5000):
    """Fetching 5,000 pages of 20 KB from nginx on loopback"""
    body = "<p>Some words, and <a href='/'>a link</a> among them, as on any page of a real site.</p>\n" * 220
    with open_folder() as root, nginx(root) as address:
        urls = [f"{address}/page-{n}.html" for n in range(pages)]
        for url in urls:
            head = f'<!doctype html><head><title>Page</title><link rel="canonical" href="{url}"></head>'
            (root / url.rpartition("/")[2]).write_text(head + body)
        (root / "robots.txt").write_text(f"Sitemap: {address}/sitemap.xml\n")
        (root / "sitemap.xml").write_text(OPENING + "".join(f"<url><loc>{u}</loc></url>\n" for u in urls) + "</urlset>")
        (root / "urls.txt").write_text("\n".join(urls) + "\n")
        ours = measure([*current_command(), "check", address, "--live", "--rate", "0", "--concurrency", "16", "--json"])
        curl = measure(["sh", "-c", CURL_LOOP, str(root / "urls.txt")])
    report = json.loads(ours.stdout)
    assert report["coverage"]["answered"] == curl.stdout.split().count("200") == pages and not report["counts"]
    return {"sitecanon check --live": ours, "a curl loop, status only": curl}
