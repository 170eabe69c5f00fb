"""A sitemap from a folder of HTML files."""

import pytest

import sitecanon
from tests import running
from tests.audit.writing import write
from tests.sites import ORIGIN, entries, paths
from tests.sources.folder.writing import PROJECT, canonical, linking, page


def links(**hrefs):
    return "".join(f'<link rel=alternate hreflang={code.replace("_", "-")} href="{to}">' for code, to in hrefs.items())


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
    assert result.excluded == {"canonical_elsewhere": 1, "noindex": 1, "not_found": 2, "not_a_page": 1, "redirect": 1}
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


def test_an_empty_file_is_left_out_and_reported(build, out):
    [warning] = build({"index.html": page(), "a.html": ""}).warnings
    assert (paths(out), "empty files, such as a.html" in warning) == ({"/"}, True)


SECTIONS = ["about", "api", "guide", "install", "news", "usage"]


@pytest.mark.parametrize(
    ("href", "cause"),
    [("/{}.html", "names no file of the folder: in about/index.html"), ("/", "all have the same canonical")],
    ids=["Sphinx's dirhtml", "all to the home page"],
)
def test_canonicals_that_lose_most_pages_stop_the_build(build, out, href, cause):
    files = {f"{name}/index.html": page(canonical(href.format(name))) for name in SECTIONS}
    with pytest.raises(sitecanon.NotPublishedError, match=rf"6 of 7 pages cannot be listed.*{cause}"):
        build(files | {"index.html": page(canonical("/index.html" if "{" in href else "/"))})
    assert not (out / "public").exists()


def test_a_canonical_that_names_no_file_stops_the_build_only_on_the_home_page(build):
    files = {f"{name}.html": page() for name in SECTIONS} | {"old.html": page(canonical("/missing.html"))}
    [warning] = build(files).warnings
    assert "names no file of the folder: in old.html" in warning
    with pytest.raises(sitecanon.NotPublishedError, match=f"the home page .* is {ORIGIN}/index. Make it {ORIGIN}/"):
        build({"index.html": page(canonical("/index"))})


def test_old_versions_whose_canonicals_name_the_latest_pass_in_silence(build):
    versions = ("v1", "v2", "v3", "latest")
    files = {f"{v}/{name}.html": page(canonical(f"/latest/{name}.html")) for v in versions for name in SECTIONS}
    result = build(files | {"paper.html": page(canonical("/paper.pdf")), "paper.pdf": "%PDF"})
    assert (result.urls, result.warnings) == (len(SECTIONS), [])


def test_pages_behind_a_symbolic_link_are_listed_and_a_loop_ends(build, tmp_path, out):
    write(tmp_path, {"manual/a.html": page(), "site/index.html": page()})
    (tmp_path / "site/docs").symlink_to(tmp_path / "manual")
    (tmp_path / "manual/again").symlink_to(tmp_path / "manual")
    (tmp_path / "manual/up").symlink_to(tmp_path)
    assert (build({}).warnings, paths(out)) == ([], {"/", "/docs/a.html"})


@pytest.mark.parametrize("flags", [["--out", "."], ["--out", "maps"], []])
def test_the_release_store_never_lands_in_the_sites_folder(tmp_path, flags):
    write(tmp_path, {"a.html": page()})
    run = running.sitecanon("build", ".", "--origin", ORIGIN, *flags, cwd=tmp_path)
    assert (run.returncode, 'use --into "."' in run.stderr) == (2, True)
    assert [file.name for file in tmp_path.iterdir()] == ["a.html"]
    assert running.sitecanon("build", ".", "--origin", ORIGIN, "--into", ".", cwd=tmp_path).returncode == 0


def test_into_a_folder_below_the_one_that_is_read_is_refused(tmp_path):
    write(tmp_path, {"dist/index.html": page()})
    with pytest.raises(sitecanon.RuleError, match="only one of them is the site"):
        sitecanon.build_urls(tmp_path, origin=ORIGIN, into=tmp_path / "dist")


@pytest.mark.parametrize(
    ("home", "cause"), [("", "is empty"), (page(canonical("http://localhost:4000/")), "localhost")]
)
def test_a_home_page_that_a_fault_leaves_out_stops_the_build(build, home, cause):
    with pytest.raises(sitecanon.NotPublishedError, match=cause):
        build({"index.html": home} | {f"{name}.html": page() for name in SECTIONS})


def test_canonicals_in_a_folder_of_the_host_name_that_origin(build):
    files = {f"{name}/index.html": page(canonical(f"/docs/{name}/")) for name in SECTIONS}
    with pytest.raises(sitecanon.NotPublishedError, match=f"Pass --origin {ORIGIN}/docs/"):
        build(files)
    assert build(files, f"{ORIGIN}/docs/").urls == len(SECTIONS)


def test_syndicated_pages_pass_where_another_page_confirms_the_origin(build):
    files = {f"{name}.html": page(canonical(f"https://example.org/@me/{name}")) for name in SECTIONS}
    result = build(files | {"index.html": page(canonical(f"{ORIGIN}/"))})
    assert (result.urls, result.warnings) == (1, [])
    with pytest.raises(sitecanon.NotPublishedError, match="Correct --origin"):
        build({f"{name}.html": page(canonical(f"https://old.example.org/{name}.html")) for name in SECTIONS})


@pytest.mark.parametrize(
    ("hrefs", "listed"),
    [
        (["/a", "blog?page=1", "/b"], {"/a", "/blog", "/lonely"}),
        (["/a.html", "/blog.html", "/lonely", "/b"], {"/a.html", "/blog.html", "/lonely.html"}),
        (["/b"], {"/a.html", "/blog.html", "/lonely.html"}),
    ],
)
def test_a_page_without_a_canonical_is_spelled_as_the_site_links_to_its_pages(build, out, hrefs, listed):
    files = dict.fromkeys(["a.html", "blog.html", "lonely.html", "b.html", "b/index.html"], page())
    build(files | {"index.html": linking(*hrefs), "own.html": page(canonical("/own.html"))})
    assert paths(out) == listed | {"/", "/b.html", "/b/", "/own.html"}


@pytest.mark.parametrize(
    ("pattern", "options", "path"),
    [("/admin/", {"origin": PROJECT}, "/project/admin/a.html"), ("/admin/a.html", {"clean_urls": True}, "/admin/a")],
)
def test_an_exclusion_that_names_a_file_and_misses_its_url_stops_the_build(build, pattern, options, path):
    files = {"index.html": page(), "admin/a.html": page()}
    with pytest.raises(sitecanon.NotPublishedError, match=f"matches no URL, so admin/a.html .* {path}"):
        build(files, exclude=[pattern], **options)
    assert build(files, exclude=[path, "/drafts/"], **options).excluded == {"excluded": 1}
