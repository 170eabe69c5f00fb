"""`sitecanon serve --out s3://...`. The service reaches the bucket through a gateway that allows only reading."""

import http.client
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

import httpx
import pytest

from tests.publish.bucket import Bucket
from tests.publish.shop import (
    FRENCH,
    GERMAN,
    HASHED,
    ORIGIN,
    THREE_HOSTS,
    Shop,
    crawl,
    on_every_host,
    shard_paths,
    urls,
)
from tests.running import sitecanon
from tests.servers import free_port
from tests.servers.s3 import read_only_gateway, s3_server
from tests.servers.service import serving, until

UNKNOWN_SHARD = "/sitemaps/items-9-0123456789ab.xml"


@pytest.fixture(scope="module")
def s3():
    with s3_server() as server:
        yield server


@pytest.fixture
def bucket(s3, monkeypatch):
    for name, value in s3.env.items():
        monkeypatch.setenv(name, value)
    return Bucket(s3)


@pytest.fixture
def shop(tmp_path, bucket):
    shop = Shop(tmp_path)
    shop.out = bucket.out
    shop.configure(files=HASHED)
    return shop


@pytest.fixture
def gateway(s3):
    with read_only_gateway(s3) as gateway:
        yield gateway
    assert {method for method, _ in gateway.requests} <= {"GET", "HEAD"}


@pytest.fixture
def serve(shop, gateway):
    @contextmanager
    def start(*options, env=None, **settings):
        with serving(shop.rules, "--out", shop.out, *options, env=gateway.env | (env or {}), **settings) as service:
            yield service
        assert not any(secret in service.log for secret in ("test-key-id", "test-secret-key", "test-session-token"))

    return start


def reader(service):
    return lambda path: service.get(path).raise_for_status().content


def wait_for_index(service, index):
    """A check of the bucket that is slow, as on a busy machine, leaves the earlier index for a moment."""
    until(lambda: service.get("/sitemap.xml").content == index)


def file_of(service, url):
    return service.get("/resolve", params={"url": url}).json()["file"]


def test_it_follows_the_first_release_the_next_and_a_rollback(shop, bucket, serve):
    def status_with(etag):
        return service.get("/sitemap.xml", headers={"If-None-Match": etag}).status_code

    with serve() as service:
        for path in ("/readyz", "/sitemap.xml", UNKNOWN_SHARD, file_of(service, "/sitemap.xml")):
            assert service.get(path).status_code == 503
        assert file_of(service, "/item/1") is None

        shop.build()
        until(lambda: service.get("/readyz").status_code == 200)
        for path, stored in bucket.live().items():
            answer = service.get(file_of(service, path))
            assert (answer.content, answer.headers["content-type"]) == (stored, "application/xml")
            assert service.get(path, headers={"If-None-Match": answer.headers["etag"]}).status_code == 304
            head = service.head(path)
            assert (head.content, head.headers["content-length"]) == (b"", str(len(stored)))
        until(lambda: service.get(UNKNOWN_SHARD).status_code == 404)
        assert service.metrics()["release_age_seconds"] > 0
        first = service.get("/sitemap.xml")

        shop.build(range(1, 151), gzip=True)
        wait_for_index(service, bucket.read("/sitemap.xml"))
        assert crawl(reader(service)) == urls(range(1, 151))
        assert status_with(first.headers["etag"]) == 200
        second = service.get("/sitemap.xml")
        assert service.get(shard_paths(second.content)[0]).headers["content-type"] == "application/gzip"

        shop.releases().rollback()
        wait_for_index(service, first.content)
        assert (status_with(first.headers["etag"]), status_with(second.headers["etag"])) == (304, 200)


def test_each_host_has_its_own_files_and_nothing_private_is_served(shop, bucket, serve, gateway):
    def read(key):
        _, host, path = key.split("/", 2)
        return service.get(f"/{path}", headers={"Host": host}).raise_for_status().content

    shop.configure(more=THREE_HOSTS)
    shop.build()
    bucket.write("public/theirs.xml", b"someone else's")
    bucket.client.copy_object(
        Bucket=bucket.name, Key="www/store/private.xml", CopySource=f"{bucket.name}/www/public/sitemap.xml"
    )
    with serve() as service:
        until(lambda: service.get("/readyz").status_code == 200)
        assert on_every_host(read) == on_every_host(bucket.stored)
        assert f"Sitemap: {FRENCH}/sitemap.xml" in service.get(file_of(service, f"{FRENCH}/robots.txt")).text
        assert read("hosts/unknown.example/sitemap.xml") == bucket.read("/sitemap.xml")

        private = [key for key in bucket.keys() if key.startswith("store/")]  # noqa: SIM118
        steps = ["", "../", "../../", "%2e%2e/", "..%2f", "%252e%252e/", "..%5c", "/"]
        paths = [step + key for step in steps for key in private]
        paths += [f"{path}?host={host}" for path in ("private.xml", "store/private.xml") for host in ("..", "../store")]
        for path in [
            *paths,
            "theirs.xml",
            "%00.xml",
            "%0a.xml",
            "a" * 5000 + ".xml",
            "",
            "hosts/example.fr/sitemap.xml",
        ]:
            with closing(http.client.HTTPConnection("127.0.0.1", service.base_url.port)) as connection:
                connection.request("GET", f"/{path}")
                assert connection.getresponse().status in (404, 503), path
        assert service.metrics()["bucket_faults_total"] == 0
    assert not any("/www/store/private.xml" in path for _, path in gateway.requests)


@pytest.mark.parametrize("fault", [403, 500, pytest.param("silence", marks=pytest.mark.heavy)])
def test_an_outage_leaves_what_was_fetched_and_makes_the_rest_503(shop, bucket, serve, gateway, fault):
    shop.build()
    live = bucket.live()
    index, fetched, unfetched, *_ = live
    with serve() as service:
        until(lambda: service.get("/readyz").status_code == 200)
        service.get(fetched)
        gateway.fault = fault
        assert [service.get(path).content for path in (index, fetched)] == [live[index], live[fetched]]
        for path in (unfetched, UNKNOWN_SHARD):
            answer = service.get(file_of(service, path))
            assert (answer.status_code, answer.headers["retry-after"]) == (503, "60")
        assert service.get("/readyz").status_code == 200
        assert service.get("/resolve?url=/item/1").json()["status"] == 200
        assert service.metrics()["bucket_faults_total"] >= 2

        gateway.fault = None
        until(lambda: service.get(unfetched).content == live[unfetched])
    assert service.log.count(f"warning: {shop.out}") == 1


def test_a_bucket_that_is_missing_or_damaged_is_never_404(shop, bucket, serve):
    shop.build()
    _, damaged, deleted, _ = bucket.live()
    bucket.write(f"hosts/www.example.com{damaged}", b"<urlset/>", keep_metadata=True)
    bucket.write(f"hosts/www.example.com{deleted}", None)
    with serve() as service:
        until(lambda: service.get("/readyz").status_code == 200)
        assert [service.get(path).status_code for path in (damaged, deleted)] == [503, 503]
    assert "is missing or damaged. Build again." in service.log

    shop.out = "s3://no-such-bucket/www"
    with serve() as service:
        assert {service.get(path).status_code for path in ("/readyz", "/sitemap.xml", UNKNOWN_SHARD)} == {503}
        assert "no-such-bucket" not in service.get("/readyz").text
        until(lambda: service.metrics()["bucket_faults_total"])
    assert "Check the bucket's name" in service.log


def test_a_build_can_check_its_files_through_the_service(shop, serve):
    port = free_port()
    shop.configure(more=f'{THREE_HOSTS}[publish]\ncheck_via = "http://127.0.0.1:{port}"')
    with serve(port=port):
        assert [shop.build(range(1, count)).outcome for count in (20, 30)] == ["published"] * 2


def test_a_new_index_path_is_followed(shop, serve):
    shop.build()
    with serve() as service:
        until(lambda: service.get("/readyz").status_code == 200)
        shop.configure(index="/new-index")
        shop.build()
        until(lambda: file_of(service, "/new-index"))
        assert crawl(reader(service), "/new-index") == urls(range(1, 101))


def test_a_url_with_credentials_is_refused_and_not_shown(shop):
    done = sitecanon("serve", shop.rules, "--port", 0, "--workers", 2, "--out", "s3://key:s3cret@bucket/www")
    assert done.returncode == 2 and "s3://bucket/prefix" in done.stderr and "s3cret" not in done.stderr


@pytest.mark.heavy
def test_the_copies_stay_within_their_limit_and_go_with_the_service(shop, bucket, serve, tmp_path):
    temp = tmp_path / "temp"
    temp.mkdir()
    shop.configure(path="/" + "long" * 400 + "/{id}", max_urls=10_000)
    shop.build(range(1, 200_001))
    with serve(env={"TMPDIR": str(temp)}) as service:
        until(lambda: service.get("/readyz").status_code == 200)
        served = sum(len(reader(service)(path)) for path in shard_paths(service.get("/sitemap.xml").content))
        kept = sum(file.stat().st_size for file in temp.rglob("*") if file.is_file())
        assert 200 * 2**20 < kept < 257 * 2**20 < served
    assert not any(temp.iterdir())


@pytest.mark.heavy
def test_no_request_fails_while_releases_are_published_and_rolled_back(shop, serve, record_property):
    """Each request has a new connection, so an index and its files come from different workers."""
    statuses = Counter()
    indexes = set()
    stop = threading.Event()

    def crawl_again_and_again(origin):
        headers = {"Host": urlsplit(origin).hostname, "Connection": "close"}
        counts = Counter()

        def read(path):
            answer = client.get(file_of(client, origin + path) or "/unnamed")
            counts[answer.status_code] += 1
            if path == "/sitemap.xml":
                indexes.add(answer.content)
            return answer.raise_for_status().content

        with httpx.Client(base_url=service.url, headers=headers, trust_env=False, timeout=60) as client:
            while not stop.is_set():
                listed = crawl(read)
                assert len(listed) in range(100, 107) and all(url.startswith(origin) for url in listed)
        return counts

    shop.configure(more=THREE_HOSTS)
    shop.build()
    with serve("--workers", "3") as service, ThreadPoolExecutor(6) as threads:
        crawlers = [threads.submit(crawl_again_and_again, origin) for origin in (ORIGIN, GERMAN, FRENCH) * 2]
        try:
            for count in range(101, 107):
                shop.stock(range(1, count + 1), updated=range(count % 2, count, 2))
                shop.build(resume=True)
                if count % 2:
                    shop.releases().rollback()
        finally:
            stop.set()
        for crawler in crawlers:
            statuses += crawler.result()
    record_property("files", statuses.total())
    assert set(statuses) == {200} and len(indexes) > 9
