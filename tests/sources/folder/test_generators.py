"""The output of real site generators."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import sitecanon
from tests import running
from tests.audit.writing import write
from tests.servers import nextjs, open_folder
from tests.servers.nginx import nginx
from tests.sites import ORIGIN, entries
from tests.sources.folder.writing import PROJECT

PYTHON_DOCS = Path("/usr/share/doc/python3.11/html")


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


@pytest.mark.heavy
def test_debians_python_manual_has_file_canonicals(out):
    if not PYTHON_DOCS.is_dir():
        running.unavailable("python3.11-doc is not installed")
    done = running.sitecanon("build", PYTHON_DOCS, "--origin", PROJECT, "--out", out)
    assert done.returncode == 3
    assert "html_baseurl" in done.stderr and "file:///" in done.stderr


def own_sitemap(site):
    return set(re.findall("<loc>(.*?)</loc>", (site / "sitemap.xml").read_text()))


@pytest.mark.heavy
@pytest.mark.parametrize(("builder", "search"), [("html", "search.html"), ("dirhtml", "search/")])
def test_sphinx_agrees_with_its_own_sitemap_but_for_its_noindex_search_page(tmp_path, out, builder, search):
    settings = f"""
        extensions = ["sphinx_sitemap"]
        html_baseurl = "{ORIGIN}/"
        sitemap_url_scheme = "{{link}}"
        html_static_path = ["static"]
    """
    files = {
        "conf.py": settings.replace("    ", ""),
        "index.rst": "Home\n====\n\n.. toctree::\n\n   guide/tea\n",
        "guide/tea.rst": "Tea\n===\n",
        "static/macros.html": "{% macro scripts() %}<script src={{ url }}></script>{% endmacro %}",
    }
    write(tmp_path / "docs", files)
    subprocess.run([sys.executable, "-m", "sphinx", "-q", "-b", builder, "docs", "site"], cwd=tmp_path, check=True)
    result = sitecanon.build_urls(tmp_path / "site", origin=ORIGIN, out=out)
    assert (result.warnings, result.excluded) == ([], {"noindex": 1, "not_a_page": 1})
    assert set(entries(out)) == own_sitemap(tmp_path / "site") - {f"{ORIGIN}/{search}"}


@pytest.mark.heavy
def test_a_nextjs_export_agrees_with_its_own_sitemap(tmp_path, out):
    nextjs.need_node()
    versions = json.loads((running.ROOT / "examples/shop/web/package.json").read_text())["dependencies"]
    paths = ["/", "/blog", "/blog/tea"]
    menu = "".join(f'<a href="{path}">Link</a>' for path in paths)
    sitemap = json.dumps([{"url": ORIGIN + path} for path in paths])
    files = {
        "package.json": json.dumps({"dependencies": {name: versions[name] for name in ("next", "react", "react-dom")}}),
        "next.config.js": 'module.exports = { output: "export" };',
        "app/layout.js": f"export default ({{ children }}) => <html><body>{menu}{{children}}</body></html>;",
        "app/sitemap.js": f'export const dynamic = "force-static"; export default () => {sitemap};',
        **{f"app{path}/page.js": "export default () => <p>Text</p>;" for path in paths},
    }
    nextjs.install(write(tmp_path / "app", files))
    nextjs.run(tmp_path / "app", "npx", "next", "build")
    result = sitecanon.build_urls(tmp_path / "app/out", origin=ORIGIN, out=out)
    assert (result.warnings, set(entries(out))) == ([], own_sitemap(tmp_path / "app/out"))
