"""The service before its first release, and after it."""

import pytest

from tests.publish.shop import HASHED, THREE_HOSTS, Shop
from tests.servers.service import serving

pytestmark = pytest.mark.heavy


def file_of(service, url):
    return service.get("/resolve", params={"url": url}).json()["file"]


def assert_unavailable(answer):
    assert (answer.status_code, answer.headers["retry-after"]) == (503, "60"), answer.url
    assert answer.headers["cache-control"] == "no-store"


def test_a_sitemap_is_503_until_a_release_is_live_and_pages_are_decided_meanwhile(tmp_path):
    shop = Shop(tmp_path)
    sitemaps = ["/sitemap.xml", "/sitemap-items-1.xml", "/sitemap-items-99.xml.gz"]
    with serving(shop.rules, "--out", shop.out) as service:
        assert_unavailable(service.get("/readyz"))
        assert service.get("/readyz").json() == {"status": "no release"}
        for path in sitemaps:
            assert_unavailable(service.get(path))
            assert_unavailable(service.get(file_of(service, f"https://www.example.com{path}")))
        for path in ("/item/1", "/robots.txt", "/feed.xml", "/sitemap-other-1.xml", "/sitemap.xml/x"):
            assert (file_of(service, path), service.get(path).status_code) == (None, 404)
        assert service.get("/resolve?url=/item/1").json()["status"] == 200

        shop.build()
        assert service.get("/readyz").json() == {"status": "ready"}
        assert [service.get(path).status_code for path in sitemaps] == [200, 200, 404]
        assert file_of(service, sitemaps[-1]) is None

        shop.public.unlink()
        assert_unavailable(service.get("/readyz"))
        assert_unavailable(service.get("/sitemap.xml"))


def test_the_paths_follow_the_rules(tmp_path):
    shop = Shop(tmp_path)
    shop.configure(index="/maps/all.xml", files=HASHED.replace("{n}", "{locale}-{n}"), more=THREE_HOSTS)
    with serving(shop.rules, "--out", shop.out) as service:
        for path in ("/maps/all.xml", "/robots.txt", "/sitemaps/items-de-1-0123456789ab.xml"):
            assert_unavailable(service.get(file_of(service, f"https://de.example.com{path}")))
        for path in ("/sitemap.xml", "/sitemaps/items-xx-1-0123456789ab.xml", "/sitemaps/items-de-1-x.xml"):
            assert file_of(service, path) is None


def test_a_release_of_earlier_rules_is_live_too(tmp_path):
    shop = Shop(tmp_path)
    shop.build()
    shop.configure(index="/new.xml")
    with serving(shop.rules, "--out", shop.out) as service:
        assert [service.get(path).status_code for path in ("/readyz", "/sitemap.xml", "/new.xml")] == [200, 200, 404]
