"""A sitemap from a folder of HTML files."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import sitecanon
from tests import running
from tests.check.writing import write
from tests.servers import open_folder
from tests.servers.nginx import nginx
from tests.sites import ORIGIN, entries, paths

PROJECT = "https://user.github.io/project/"
PYTHON_DOCS = Path("/usr/share/doc/python3.11/html")


def page(*head):
    return f"<!doctype html><html><head><title>Page</title>{''.join(head)}</head><body>Text</body></html>"


def canonical(href):
    return f'<link rel="canonical" href="{href}">'


def links(**hrefs):
    return "".join(f'<link rel=alternate hreflang={code.replace("_", "-")} href="{to}">' for code, to in hrefs.items())


@pytest.fixture
def build(tmp_path, out):
    def run(files, origin=ORIGIN, **options):
        write(tmp_path / "site", files)
        return sitecanon.build_urls(tmp_path / "site", origin=origin, out=out, **options)

    return run


def test_each_pages_own_tags_decide(build, out):
    result = build(
        {
            "index.html": page(
                canonical("/"), '<meta property="article:modified_time" content="2025-03-04T05:06:07Z">'
            ),
            "a/index.html": page(),
            "b.HTM": page(),
            "100% ü?#.html": page(),
            "bare/index.html": page(canonical(f"{ORIGIN}/bare")),
            "a.html": page(canonical("/a/")),
            "hidden.html": page('<META NAME="Googlebot" CONTENT="none">'),
            "old.html": page('<meta http-equiv=refresh content="0; url=/a/">'),
            **dict.fromkeys(["404.html", "de/404.html", ".git/x.html", "style.css"], page()),
            "google1a2b.html": "google-site-verification: google1a2b.html",
        }
    )
    assert paths(out) == {"/", "/a/", "/b.HTM", "/100%25%20%C3%BC%3F%23.html", "/bare"}
    assert result.excluded == {"canonical_elsewhere": 1, "noindex": 1, "not_found": 3, "redirect": 1}
    assert {url: e["lastmod"] for url, e in entries(out).items() if e["lastmod"]} == {
        f"{ORIGIN}/": "2025-03-04T05:06:07Z"
    }


def test_clean_urls_under_a_base_path(build, out):
    build(
        {"index.html": page(), "a.html": page(canonical(f"{PROJECT}a")), "b/c.html": page()}, PROJECT, clean_urls=True
    )
    assert set(entries(out)) == {PROJECT, f"{PROJECT}a", f"{PROJECT}b/c"}
    assert (out / "public/project/sitemap.xml").exists()


@pytest.mark.parametrize(
    ("href", "clean_urls", "advice"),
    [("/a", False, "Add --clean-urls"), ("/a.html", True, "Leave --clean-urls out"), ("//x.test/a", False, "--origin")],
)
def test_canonicals_that_contradict_the_flags_stop_the_build(build, href, clean_urls, advice):
    with pytest.raises(sitecanon.SitecanonError, match=advice):
        build({"a.html": page(canonical(href))}, clean_urls=clean_urls)
    result = build({"b.html": page(), "c.html": page()}, clean_urls=clean_urls)
    assert (result.urls, advice in result.warnings[0]) == (2, True)


def test_hreflang_links_join_sets(build, out):
    result = build(
        {
            "index.html": page(links(de="de/", fr="/fr/", x_default="/", ja="https://example.jp/")),
            "de/index.html": page(links(en="../", fr="/fr/", en_UK="/")),
            "fr/index.html": page(links(en="/", de="/de/"), "<meta name=robots content=noindex>"),
            "guide.html": page(links(en="/", de="/de/")),
        }
    )
    whole = {"en": f"{ORIGIN}/", "de": f"{ORIGIN}/de/", "ja": "https://example.jp/", "x-default": f"{ORIGIN}/"}
    found = {url.removeprefix(ORIGIN): entry["alternates"] for url, entry in entries(out).items()}
    assert found == {"/": whole, "/de/": whole, "/guide.html": {}}
    assert sorted(("en-GB" in text, "guide.html" in text) for text in result.warnings) == [(False, True), (True, False)]


def test_a_folder_with_no_page_is_refused(build):
    with pytest.raises(sitecanon.SitecanonError, match="holds no HTML file"):
        build({"index.md": "# Source"})


def hugo(folder):
    if not shutil.which("hugo"):
        running.unavailable("Hugo is not installed")
    head = """<!doctype html><html><head><title>{{ .Title }}</title><link rel="canonical" href="{{ .Permalink }}">
        {{ range .AllTranslations }}<link rel="alternate" hreflang="{{ .Lang }}" href="{{ .Permalink }}">{{ end }}
        {{ if .Params.draftish }}<meta name="robots" content="noindex">{{ end }}</head><body>{{ .Content }}
        {{ range .Site.Pages }}<a href="{{ .RelPermalink }}">{{ .Title }}</a>{{ end }}</body></html>"""
    config = f'baseURL = "{PROJECT}"\ndisableKinds = ["RSS", "sitemap", "taxonomy", "term"]\n'
    files = {
        "config.toml": config + "[languages.en]\nweight = 1\n[languages.de]\nweight = 2\n",
        **dict.fromkeys(["layouts/_default/single.html", "layouts/_default/list.html", "layouts/404.html"], head),
        "content/tea.md": "---\ntitle: Tea\naliases: [/old-tea/]\n---\nText",
        "content/tea.de.md": "---\ntitle: Tee\nslug: grüner-tee\n---\nText",
        "content/secret.md": "---\ntitle: Secret\ndraftish: true\n---\nText",
    }
    write(folder, files)
    subprocess.run(["hugo", "--quiet", "--minify", "-d", "project"], cwd=folder, check=True)
    return {"", "de/", "tea/", "de/gr%C3%BCner-tee/"}


def mkdocs(folder):
    config = f"site_name: Docs\nsite_url: {PROJECT}\nsite_dir: project\ntheme: {{name: material, font: false}}\n"
    write(
        folder, {"mkdocs.yml": config, "docs/index.md": "# Home", "docs/guide/über uns.md": "# Us\n[Home](../index.md)"}
    )
    subprocess.run([sys.executable, "-m", "mkdocs", "build", "-q"], cwd=folder, check=True, capture_output=True)
    return {"", "guide/%C3%BCber%20uns/"}


def files_of(folder):
    return {file: (file.read_bytes(), file.stat().st_mtime_ns) for file in folder.rglob("*") if file.is_file()}


@pytest.mark.heavy
@pytest.mark.parametrize("generator", [hugo, mkdocs])
def test_a_generators_output_gets_its_sitemap_and_passes_the_crawl(generator):
    with open_folder() as root, nginx(root) as address:
        wanted, site = generator(root), root / "project"
        before = files_of(site)
        command = ("build", site, "--origin", PROJECT, "--into", site, "--json")
        assert running.sitecanon(*command).json["warnings"] == []
        after = files_of(site)
        assert (running.sitecanon(*command).json["outcome"], files_of(site)) == ("unchanged", after)
        assert all(file.name.startswith("sitemap") for file, _ in before.items() ^ after.items())
        listed = re.findall("<loc>(.*?)</loc>", (site / "sitemap-pages-1.xml").read_text())
        assert sorted(listed) == sorted(PROJECT + path for path in wanted)
        (root / "robots.txt").write_text(f"Sitemap: {PROJECT}sitemap.xml\n")
        assert sitecanon.check_sitemaps(PROJECT, crawl=True, via=address, rate=0).findings == ()


def test_debians_python_manual_has_file_canonicals(out):
    if not PYTHON_DOCS.is_dir():
        running.unavailable("python3.11-doc is not installed")
    done = running.sitecanon("build", PYTHON_DOCS, "--origin", PROJECT, "--out", out)
    assert done.returncode == 3
    assert "html_baseurl" in done.stderr and "file:///" in done.stderr


def test_listed_pages_that_the_folders_robots_txt_forbids_are_reported(build):
    files = {"index.html": page(), "private/a.html": page(), "robots.txt": "User-agent: *\nDisallow: /private/"}
    [warning] = build(files).warnings
    assert f"forbids 1 of the 2 listed pages, such as {ORIGIN}/private/a.html" in warning
    assert build(files | {"private/a.html": page('<meta name="robots" content="noindex">')}).warnings == []


def test_an_empty_page_is_reported(build):
    [warning] = build({"index.html": page(), "a.html": ""}).warnings
    assert "Empty files are listed (1), such as a.html" in warning
