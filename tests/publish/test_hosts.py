"""One release for several hosts."""

import shutil
import subprocess
from itertools import count

import pytest

from tests.publish.bucket import Bucket
from tests.publish.killer import killed_builds
from tests.publish.shop import FRENCH, GERMAN, ORIGIN, THREE_HOSTS, crawl, files, on_every_host, urls
from tests.running import ROOT, sitecanon
from tests.servers import open_folder
from tests.servers.nginx import nginx
from tests.sites import example

OLD, NEW = ["/item/1", "/item/2"], ["/item/2", "/item/3"]
TWO_HOSTS = f'[locales]\nlist = ["en", {{ code = "de", origin = "{GERMAN}" }}]'


def by_host(root):
    return f'server {{ listen LISTEN; root "{root}/hosts/$host"; }}'


def test_each_host_has_a_web_root_and_public_is_the_sites(shop):
    shop.configure(more=THREE_HOSTS)
    shop.stock([1, 2])
    origins = shop.run("build", "--json").json["origins"]
    assert origins[FRENCH] == {
        "urls": 2,
        "location": f"{shop.out}/hosts/example.fr",
        "index_url": f"{FRENCH}/sitemap.xml",
    }
    assert on_every_host(shop.stored) == [OLD] * 3
    assert files(shop.public) == files(shop.out / "hosts/www.example.com")
    robots = shop.stored("hosts/de.example.com/robots.txt").decode()
    assert robots.splitlines()[1:] == ["User-agent: *", "Disallow: /cart", "", f"Sitemap: {GERMAN}/sitemap.xml"]


def test_diff_rollback_and_check_via_cover_every_host(shop):
    with nginx(server=by_host(shop.out)) as server:
        shop.configure(more=f'{THREE_HOSTS}[publish]\ncheck_via = "{server}"')
        shop.build([1, 2])
        assert (shop.build([2, 3]).added, shop.releases().diff().removed) == (3, 3)
    shop.releases().rollback()
    assert on_every_host(shop.stored) == [OLD] * 3

    with nginx(shop.public) as one_root:
        shop.configure(more=f'{THREE_HOSTS}[publish]\ncheck_via = "{one_root}"')
        assert "could not be fetched" in shop.refused([2, 3], resume=True).error
    assert on_every_host(shop.stored) == [OLD] * 3


def test_the_shop_through_one_root_line_has_no_hreflang_fault():
    block = (ROOT / "docs/guides/several-domains.md").read_text().split('"hosts.conf"\n')[1].partition("```")[0]
    block = block.replace("127.0.0.1:8080", "LISTEN")
    with open_folder() as folder, nginx(server=block.replace("/srv", str(folder))) as server:
        origins = sitecanon("build", example("shop", folder), "--json").json["origins"]
        report = sitecanon("check", *(host["index_url"] for host in origins.values()), "--via", server, "--json").json
    assert len(origins) == 3
    assert {finding["code"] for finding in report["findings"]} == {"missing-sitemap"}  # The blog's is not served.


def test_adding_and_removing_a_host_go_through_the_guards(shop):
    shop.configure(more=TWO_HOSTS)
    shop.build()
    shop.configure(more=THREE_HOSTS)
    assert f"--accept-origin {FRENCH}" in shop.refused().error
    assert shop.build(accept_origin=[FRENCH]).added == 100

    shop.configure(more=TWO_HOSTS)
    assert '100 of 100 in section "items" (fr)' in shop.refused().error
    shop.wait(hours=1)
    shop.build(allow_shrink=True)
    shop.wait(hours=49)
    shop.build()
    assert sorted(host.name for host in (shop.out / "hosts").iterdir()) == ["de.example.com", "www.example.com"]


def test_moving_a_locale_to_a_host_loses_its_old_urls(shop):
    shop.configure(more='[locales]\nlist = ["en", "de"]')
    shop.build()
    shop.configure(more=TWO_HOSTS)
    assert "--allow-shrink" in shop.refused(accept_origin=GERMAN).error
    assert shop.build(accept_origin=GERMAN, allow_shrink=True).outcome == "published"


def test_a_key_file_stays_in_public_when_the_origin_moves(shop):
    shop.build()
    (shop.public / "key.txt").write_text("mine")
    shop.configure(origin=FRENCH)
    shop.build(accept_origin=FRENCH)
    assert (shop.read("/key.txt"), shop.listed()) == (b"mine", urls(range(1, 101), FRENCH))


def test_a_site_whose_own_origin_has_no_pages(shop, bucket):
    shop.configure(more=f'[locales]\nlist = [{{ code = "de", origin = "{GERMAN}" }}]')
    assert [shop.build(ids).outcome for ids in ([1, 2], [2, 3], [2, 3])] == ["published", "published", "unchanged"]
    assert (on_every_host(bucket.stored, [GERMAN]), bucket.keys("www/public")) == ([NEW], set())


@pytest.mark.heavy
def test_a_kill_at_any_step_leaves_every_host_on_one_release(shop):
    shop.configure(more=THREE_HOSTS)
    shop.build([1, 2])
    start, seen = shop.out.rename(shop.folder / "start"), []
    shop.stock([2, 3])
    with killed_builds(shop) as build_until:
        for step in count(1):
            subprocess.run(["cp", "-a", start, shop.out], check=True)
            if not build_until(step):
                break
            seen.append(on_every_host(shop.stored))
            assert seen[-1] in ([OLD] * 3, [NEW] * 3) and shop.listed() == [ORIGIN + path for path in seen[-1][0]]
            shutil.rmtree(shop.out)
    assert [OLD] * 3 in seen and [NEW] * 3 in seen


@pytest.mark.heavy
def test_in_a_bucket_the_next_run_completes_an_interrupted_switch(shop, bucket, server):
    shop.configure(more=f"{THREE_HOSTS}[publish]\nkeep = 1\ngrace_hours = 0")
    mixed = 0
    with killed_builds(shop) as build_until:
        for step in count(1):
            bucket = Bucket(server)
            shop.out = bucket.out
            shop.build([1, 2])
            shop.stock([2, 3])
            if not build_until(step):
                break
            hosts = on_every_host(bucket.stored)
            mixed += OLD in hosts and NEW in hosts
            assert shop.refused([]).outcome == "held"  # Even a run that publishes nothing.
            assert on_every_host(bucket.stored) == [[url.removeprefix(ORIGIN) for url in crawl(bucket.read)]] * 3
    assert mixed == 2


def test_a_bucket_never_has_someone_elses_robots_txt_overwritten(shop, bucket):
    bucket.write("hosts/example.fr/robots.txt", b"mine")
    shop.configure(more=THREE_HOSTS)
    assert "hosts/example.fr/robots.txt was not written by sitecanon" in shop.refused().error
    bucket.write("hosts/example.fr/robots.txt", None)
    shop.build()
    assert bucket.call("head_object", "/robots.txt")["ContentType"] == "text/plain; charset=utf-8"
