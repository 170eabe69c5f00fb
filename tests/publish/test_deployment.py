"""The configuration in the production guide, and `check_via`, against real nginx."""

import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from threading import Event

import pytest

from tests.publish.shop import HASHED, STABLE, crawl, files, urls
from tests.running import ROOT, unavailable
from tests.servers import free_port
from tests.servers.nginx import nginx

# What the page's server block has to get past: another site on the address, and a cache of open files.
NEIGHBOURS = "open_file_cache max=100; server { listen LISTEN default_server; return 404; }"


def from_the_page(title, **places):
    text = re.search(
        rf'title="{re.escape(title)}"\n(.*?)```', (ROOT / "docs/guides/production.md").read_text(), re.DOTALL
    )[1]
    for written, here in places.items():
        assert written in text
        text = text.replace(written, str(here))
    return text


@pytest.fixture
def server(shop):
    places = {"127.0.0.1:8080": "LISTEN", "127.0.0.1:3000": f"127.0.0.1:{free_port()}", "/srv/sitemaps": shop.out}
    with nginx(server=NEIGHBOURS + from_the_page("www.example.com.conf", **places)) as address:
        yield address


def get(server, path, **headers):
    with closing(HTTPConnection(server.removeprefix("http://"))) as connection:
        connection.request("GET", path, headers={"Host": "www.example.com", **headers})
        answer = connection.getresponse()
        return answer.status, answer.headers, answer.read()


def body(server, path):
    status, _, data = get(server, path)
    assert status == 200, path
    return data


@pytest.mark.heavy
def test_a_crawler_meets_only_whole_releases_during_50_publishes(shop, server):
    shop.configure(files=HASHED, more=f'[publish]\nkeep = 2\ncheck_via = "{server}"')
    releases = [range(first, first + 100) for first in range(1, 52)]
    shop.build(releases[0])
    finished, seen = Event(), set()

    def keep_crawling():
        while not finished.is_set():
            seen.add(tuple(crawl(lambda path: body(server, path))))

    with ThreadPoolExecutor() as pool:
        crawler = pool.submit(keep_crawling)
        try:
            assert {shop.build(ids).outcome for ids in releases[1:]} == {"published"}
        finally:
            finished.set()
        crawler.result()
    assert len(seen) > 10
    assert seen <= {tuple(urls(ids)) for ids in releases}


def test_files_have_their_types_and_nothing_private_is_served(shop, server):
    shop.build(gzip=True)
    _, index, _ = get(server, "/sitemap.xml")
    _, shard, _ = get(server, "/sitemap-items-1.xml.gz")
    assert (index["Content-Type"], index["Cache-Control"]) == ("application/xml", "no-cache")
    assert (shard["Content-Type"], shard["Content-Encoding"]) == ("application/gzip", None)
    assert get(server, "/store/live")[0] == 502  # It went to the front end, which is not running.


def test_a_strict_umask_does_not_lock_the_web_server_out(shop, server):
    shop.configure(files=HASHED)
    umask = os.umask(0o077)
    try:
        shop.build()
    finally:
        os.umask(umask)
    assert crawl(lambda path: body(server, path)) == urls(range(1, 101))
    assert {path.stat().st_mode & 0o777 for path in (shop.out, shop.public, *shop.public.rglob("*"))} == {0o644, 0o755}


def test_new_bytes_of_the_same_size_in_the_same_second_are_no_304(shop, server):
    path, tags = "/sitemap-items-1.xml", []
    for updated in (1, 2, 3, 4, None):
        shop.stock(range(1, 101), updated=[updated])
        shop.build() if updated else shop.releases().rollback()
        assert [get(server, path, **{"If-None-Match": tag})[0] for tag in tags] == [200] * len(tags)
        tags.append(get(server, path)[1]["ETag"])
    assert get(server, path, **{"If-None-Match": tags[-1]})[0] == 304


@pytest.mark.parametrize("names", [STABLE, HASHED])
@pytest.mark.parametrize(("answer", "fault"), [("403", "was 403"), ('200 "<html>"', "not the file")])
def test_a_server_that_cannot_serve_the_new_files_stops_the_release(shop, names, answer, fault):
    shop.configure(files=names)
    live = shop.build().release
    before = files(shop.public)
    with nginx(server=f"server {{ listen LISTEN; return {answer}; }}") as broken:
        shop.configure(more=f'[publish]\ncheck_via = "{broken}"')
        result = shop.refused(range(2, 101))
    assert (result.outcome, result.release, fault in result.error) == ("failed", live, True)
    assert files(shop.public) == before
    assert [kept.release for kept in shop.releases().kept()] == [live]


def test_hashed_files_are_fetched_while_the_old_index_is_still_live(shop, server):
    shop.configure(files=HASHED, more=f'[publish]\ncheck_via = "{server}"')
    shop.build()
    old, during = shop.read("/sitemap.xml"), []
    shop.build(
        range(2, 101), progress=lambda stage, *_: "web server" in stage and during.append(shop.read("/sitemap.xml"))
    )
    assert during == [old]


def test_a_server_that_is_down_stops_a_first_release(shop):
    shop.configure(more=f'[publish]\ncheck_via = "http://127.0.0.1:{free_port()}"')
    run = shop.run("build")
    assert (run.returncode, "could not connect" in run.stderr, files(shop.public)) == (3, True, {})
    shop.configure(more="")
    assert shop.build().outcome == "published"


@pytest.mark.parametrize("title", ["sitecanon.cron", "sitemap"])
def test_the_cron_line_and_the_script_build_with_the_secrets_file(shop, title):
    shop.configure(origin="${ORIGIN}")
    (shop.folder / "env").write_text("ORIGIN='https://example.org'\n")
    places = {"/opt/sitecanon/bin/sitecanon": f"{sys.executable} -m sitecanon", "/etc/sitecanon": shop.folder}
    text = from_the_page(title, **places, **{"/srv/sitemaps": shop.out})
    script = [text, title, "build", "--gzip"] if title == "sitemap" else [text.split(maxsplit=6)[6]]
    subprocess.run(["sh", "-c", *script], check=True)
    assert shop.listed() == urls(range(1, 101), "https://example.org")


def test_systemd_accepts_the_units(tmp_path):
    if not shutil.which("systemd-analyze"):
        unavailable("systemd is not installed")
    units = [tmp_path / name for name in ("sitecanon.service", "sitecanon-serve.service", "sitecanon.timer")]
    for unit in units:
        unit.write_text(from_the_page(unit.name).replace("/opt/sitecanon/bin", str(Path(sys.executable).parent)))
    run = subprocess.run(["systemd-analyze", "verify", *units], capture_output=True, text=True)
    assert (run.returncode, "sitecanon" in run.stderr) == (0, False), run.stderr
