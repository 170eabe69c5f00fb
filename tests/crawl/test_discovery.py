"""Which files make up the set: on disk, and from a server."""

import gzip
from pathlib import Path

import pytest

from sitecanon.audit import check_sitemaps
from sitecanon.formats.sitemap import limits
from tests.audit.writing import SITE, all_text, index, url, urlset, write
from tests.net.serving import serving
from tests.running import sitecanon
from tests.servers import free_port


def page(name, site=SITE):
    return urlset(url(f"{site}/{name}"))


def summary(report):
    return report.files, report.urls, report.counts


def static(files):
    """A server of `files`, in whose text HERE stands for its own address."""

    def answer(request):
        content = files.get(request.path, (404, {}, ""))
        return content if isinstance(content, tuple) else (200, {}, content.replace("HERE", request.server.url))

    return serving(answer)


def test_children_are_found_beside_the_index_and_one_bad_child_stops_nothing(tmp_path):
    children = ["a.xml.gz", "de/b%20c.xml", "broken.xml", "gone.xml", "de/a.xml.gz", "z.xml"]
    files = {
        "a.xml.gz": page("blog/a"),
        "de/b c.xml": page("blog/de/b"),
        "broken.xml": "<urlset",
        "z.xml": page("blog/z"),
    }
    write(tmp_path, files | {"sitemap.xml": index(*(f"{SITE}/blog/{name}" for name in children))})
    report = check_sitemaps(tmp_path / "sitemap.xml")
    assert summary(report) == (5, 3, {"xml-malformed": 1, "missing-sitemap": 2})
    assert [(Path(f.file).name, f.line) for f in report.findings[1:]] == [("sitemap.xml", 6), ("sitemap.xml", 7)]


def test_an_index_cannot_lead_out_of_its_folder(tmp_path):
    escapes = [
        "../private.xml",
        f"{SITE}/../private.xml",
        f"{SITE}/%2E%2E%2Fprivate.xml",
        f"file://{tmp_path}/private.xml",
    ]
    write(
        tmp_path, {"private.xml": page("a"), "site/sitemap.xml": index(*escapes, f"{SITE}/%00", f"{SITE}/{'a' * 300}")}
    )
    report = check_sitemaps(tmp_path / "site")
    assert (report.urls, report.counts["missing-sitemap"]) == (0, 6)


def test_an_index_that_lists_itself_is_reported_once(tmp_path):
    write(tmp_path, {"sitemap.xml": index(f"{SITE}/sitemap.xml", f"{SITE}/a.xml"), "a.xml": page("a")})
    for targets in ([tmp_path], [tmp_path / "sitemap.xml"], sorted(tmp_path.iterdir())):
        assert summary(check_sitemaps(*targets)) == (2, 1, {"nested-index": 1})


def test_the_limits_on_depth_and_files(tmp_path, monkeypatch):
    write(tmp_path, {f"{n}.xml": index(f"{SITE}/{n + 1}.xml") for n in range(10)})
    assert summary(check_sitemaps(tmp_path / "0.xml")) == (4, 0, {"nested-index": 3})
    monkeypatch.setattr(limits, "FILES", 2)
    assert summary(check_sitemaps(tmp_path / "0.xml")) == (2, 0, {"nested-index": 1, "too-many-files": 1})


def test_a_folder_gives_its_sitemaps_and_nothing_else(tmp_path):
    sitemaps = {"pages.xml": page("a"), "pages.xml.gz": gzip.compress(page("a").encode()), "sitemap.txt": f"{SITE}/b"}
    others = {"feed.xml": "<rss/>", "robots.txt": "User-agent: *", "sitemap.xsl": "<x/>", ".git/sitemap.xml": ""}
    assert summary(check_sitemaps(write(tmp_path, sitemaps | others))) == (2, 2, {})


def test_a_file_left_from_an_earlier_release_is_no_part_of_the_set(tmp_path):
    write(tmp_path, {"sitemap.xml": index(f"{SITE}/new.xml"), "new.xml": page("a"), "old.xml": page("a")})
    assert summary(check_sitemaps(tmp_path)) == (2, 1, {"not-in-index": 1})


def test_out_of_scope_is_reported_once_for_a_folder(tmp_path):
    files = {f"sitemaps/{name}.xml": page(name) for name in "ab"}
    report = check_sitemaps(write(tmp_path, files | {"sitemap.xml": index(*(f"{SITE}/{name}" for name in files))}))
    assert (report.counts, report.errors) == ({"out-of-scope": 1}, 0)
    assert f"2 not under {SITE}/sitemaps/" in report.findings[0].message


def test_a_child_above_its_indexs_folder_is_out_of_scope(tmp_path):
    files = {"/seo/index.xml": index("HERE/a.xml", "HERE/seo/b.xml"), "/a.xml": page("a", "HERE")}
    files["/seo/b.xml"] = page("seo/b", "HERE")
    write(tmp_path, {name[1:]: text.replace("HERE", SITE) for name, text in files.items()})
    with static(files) as server:
        for target in (f"{server.url}/seo/index.xml", tmp_path):
            assert [(f.code, f.line) for f in check_sitemaps(target).findings] == [("out-of-scope", 3)]


def test_a_local_child_may_have_a_query(tmp_path):
    children = ["a.xml?v=7", "sitemap.xml?page=1", "sitemap.xml?page=2"]
    files = {"a.xml": page("a"), "sitemap.xml?page=1": page("b")}
    write(tmp_path, files | {"sitemap.xml": index(*(f"{SITE}/{name}" for name in children))})
    assert summary(check_sitemaps(tmp_path)) == (3, 2, {"missing-sitemap": 1})


def test_a_table_is_no_sitemap_for_a_crawler(tmp_path):
    write(tmp_path, {"sitemap.xml": index(f"{SITE}/a.csv"), "a.csv": f"id,url\n1,{SITE}/a"})
    assert check_sitemaps(tmp_path).counts == {"not-a-sitemap": 1}


def test_local_files_cause_no_request(tmp_path):
    with static({}) as server:
        write(
            tmp_path,
            {"sitemap.xml": index(f"{server.url}/a.xml", f"{server.url}/b.xml"), "a.xml": page("", server.url)},
        )
        assert check_sitemaps(tmp_path, via=server.url, allow_hosts=[server.url]).counts["missing-sitemap"] == 1
    assert server.requests == []


def test_a_site_is_found_through_robots_txt():
    files = {
        "/robots.txt": "\ufeffsitemap: /moved.xml\nSitemap: HERE/list.txt",
        "/moved.xml": (301, {"Location": "/index.xml"}, ""),
        "/index.xml": index("HERE/a.xml?n=1", "HERE/gone.xml", "HERE/busy.xml", "HERE/cut.xml"),
        "/a.xml?n=1": page("a", "HERE"),
        "/busy.xml": (503, {}, ""),
        "/cut.xml": (200, {"Content-Length": 999}, f"{SITE}/a\n"),
        "/list.txt": "HERE/b",
    }
    with static(files) as server:
        assert summary(check_sitemaps(server.url)) == (
            3,
            2,
            {"missing-sitemap": 1, "unreachable": 2, "robots-invalid": 1},
        )


def test_without_a_declaration_the_usual_address_is_tried():
    with static({"/sitemap.xml": page("a", "HERE")}) as server:
        assert summary(check_sitemaps(server.url)) == (1, 1, {"sitemap-not-in-robots": 1})


@pytest.mark.parametrize("target", [SITE, f"{SITE}/sitemap.xml", "HERE", "HERE/sitemap.xml"])
def test_via_reaches_a_copy_of_the_public_site(target):
    files = {"/robots.txt": f"Sitemap: {SITE}/sitemap.xml", "/sitemap.xml": index(f"{SITE}/a.xml"), "/a.xml": page("a")}
    with static(files) as server:
        assert summary(check_sitemaps(target.replace("HERE", server.url), via=server.url)) == (2, 1, {})
    assert server.requests[-1].headers["Host"] == "www.example.com"


def test_only_named_hosts_are_asked():
    with static({"/a.xml": page("a", "HERE")}) as other:
        files = {
            "/robots.txt": f"Sitemap: HERE/index.xml\nSitemap: {other.url}/declared.xml",
            "/index.xml": index(f"{other.url}/a.xml", "HERE/moved.xml"),
            "/moved.xml": (302, {"Location": f"{other.url}/a.xml"}, ""),
        }
        with static(files) as server:
            report = check_sitemaps(server.url, ignore=["loc-local-host"])
            assert (report.counts, other.requests) == ({"unreachable": 3}, [])
            host = other.url.removeprefix("http://")
            assert all(f"--allow-host {host}" in finding.message for finding in report.findings)
            assert check_sitemaps(server.url, allow_hosts=[host]).urls == 2


def test_a_password_is_sent_to_children_and_never_shown(tmp_path):
    files = {"/index.xml?token=secret": index("HERE/a.xml", "HERE/gone.xml"), "/a.xml": page("a", "HERE")}
    with static(files) as server:
        target = f"{server.url.replace('//', '//ann:secret@')}/index.xml?token=secret"
        report = check_sitemaps(target, live=True, html=tmp_path / "report.html")
    assert {request.headers["Authorization"] for request in server.requests} == {"Basic YW5uOnNlY3JldA=="}
    assert report.errors
    assert "secret" not in all_text(report, tmp_path / "report.html")


def test_a_server_that_is_down():
    assert summary(check_sitemaps(f"http://127.0.0.1:{free_port()}/")) == (0, 0, {"unreachable": 1})


@pytest.mark.parametrize("status", [401, 403])
def test_a_site_that_keeps_the_check_out_is_not_said_to_lack_its_sitemap(status):
    with serving(lambda request: (status, {}, "")) as server:
        run = sitecanon("check", server.url)
    assert run.returncode == 1
    assert f"error: URL that could not be checked: {server.url}/sitemap.xml\n" in run.stdout
    assert "--header" in run.stdout
    assert ("does not declare any sitemap, because the server answers 403 for it" in run.stdout) == (status == 403)


@pytest.mark.parametrize("path", ["/sitemap_index.xml", "/sitemap-index.xml", "/wp-sitemap.xml", "/maps/all.xml"])
def test_a_sitemap_that_robots_txt_does_not_declare_is_found(path):
    home = '<html><link rel="sitemap" href="/maps/all.xml">'
    files = dict.fromkeys(["/", "/sitemap_index.xml"], home) | {path: page("a", "HERE")}
    with static(files) as server:
        report = check_sitemaps(server.url, ignore=["loc-local-host", "out-of-scope"], rate=0)
    assert summary(report) == (1, 1, {"sitemap-not-in-robots": 1})
