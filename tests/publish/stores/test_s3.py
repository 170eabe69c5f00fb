import shutil
from contextlib import contextmanager
from itertools import count

import pytest
from obstore.exceptions import AlreadyExistsError, GenericError
from obstore.store import S3Store

from sitecanon.errors import RuleError
from sitecanon.publish.stores.bucket import ignored_profile
from tests.publish.bucket import Bucket
from tests.publish.killer import killed_builds
from tests.publish.shop import HASHED, ORIGIN, STABLE, Shop, crawl, locs, urls
from tests.servers import free_port
from tests.servers.nginx import nginx


@pytest.fixture
def at_the_switch(monkeypatch):
    """Lets a test stand in for the next put of the index, and make that put when it likes."""

    def intercept(instead):
        def put(store, key, *args, **options):
            if key != "public/sitemap.xml":
                return real(store, key, *args, **options)
            monkeypatch.setattr(S3Store, "put", real)
            return instead(lambda: real(store, key, *args, **options))

        real = S3Store.put
        monkeypatch.setattr(S3Store, "put", put)

    return intercept


def test_a_release_has_the_sites_origin_types_and_cache_headers(shop, bucket):
    result = shop.build(gzip=True)
    assert (result.outcome, result.location) == ("published", f"{bucket.out}/public")
    assert crawl(bucket.read) == urls(range(1, 101))
    assert all(url.startswith(f"{ORIGIN}/sitemaps/") for url in locs(bucket.read("/sitemap.xml")))
    heads = [bucket.call("head_object", path) for path in list(bucket.live())[:2]]
    assert [(head["ContentType"], head["CacheControl"], head.get("ContentEncoding")) for head in heads] == [
        ("application/xml", "no-cache", None),
        ("application/gzip", "public, max-age=31536000, immutable", None),
    ]
    assert [grant["Permission"] for grant in bucket.call("get_object_acl", "/sitemap.xml")["Grants"]] == [
        "FULL_CONTROL"
    ]


def test_a_fresh_container_finds_the_guard_the_diff_and_the_rollback(shop, bucket, tmp_path):
    first = shop.build().release
    before = bucket.live()
    fresh = Shop(tmp_path)
    fresh.out = bucket.out
    fresh.configure(files=HASHED)
    assert fresh.build().outcome == "unchanged"
    fresh.stock([1])
    run = fresh.run("build", "--json", cwd=tmp_path)
    assert (run.returncode, run.json["outcome"], run.json["removed"], bucket.live()) == (3, "held", 99, before)

    fresh.build(range(2, 101))
    assert list(shop.releases().changes()) == [("items", "removed", *urls([1]))]
    assert shop.run("rollback", "--json").json["release"] == first
    assert bucket.live() == before
    assert "--resume" in fresh.refused().error
    assert fresh.build(range(1, 101), resume=True).outcome == "unchanged"
    assert shop.build(range(3, 101)).outcome == "published"


@pytest.mark.parametrize("first", [True, False], ids=["first release", "later release"])
@pytest.mark.parametrize("moment", ["during the build", "at the switch"])
def test_of_two_rivals_one_wins(shop, bucket, at_the_switch, tmp_path, first, moment):
    shop.configure(more="[publish]\nkeep = 1\ngrace_hours = 0")
    if not first:
        shop.build()
    rival, won = Shop(tmp_path), []
    rival.out = bucket.out
    shutil.copy(shop.rules, rival.rules)

    def overtake(*_):
        if not won:
            won.append(rival.build(range(3, 101)))

    if moment == "at the switch":
        at_the_switch(lambda put: (overtake(), put()))
    lost = shop.refused(range(2, 101), **{"progress": overtake} if moment == "during the build" else {})
    assert (lost.outcome, won[0].outcome) == ("locked", "published")
    assert crawl(bucket.read) == urls(range(3, 101))

    shop.wait(hours=25)
    assert shop.build(range(3, 101)).outcome == "unchanged"
    assert bucket.keys("www/public") == set(bucket.live())


def test_a_switch_whose_answer_is_lost_is_still_a_success(shop, bucket, at_the_switch):
    def lose_the_answer(put):
        put()
        raise GenericError("connection reset")

    at_the_switch(lose_the_answer)
    assert shop.build().outcome == "published"
    assert crawl(bucket.read) == urls(range(1, 101))


@pytest.mark.heavy
def test_a_build_killed_at_any_request_leaves_one_whole_release(shop, bucket, server):
    shop.configure(more="[publish]\nkeep = 1\ngrace_hours = 0")
    old, new, seen = [1, 2], [2, 3], []
    with killed_builds(shop) as build_until:
        for step in count(1):
            bucket = Bucket(server)
            shop.out = bucket.out
            shop.build(old)
            shop.stock(new)
            if not build_until(step):
                break
            seen.append(crawl(bucket.read))
            assert shop.build().outcome == ("unchanged" if seen[-1] == urls(new) else "published")
            assert (crawl(bucket.read), len(bucket.keys("www/public"))) == (urls(new), 2)
    assert seen == sorted(seen) and seen.count(urls(old)) > 4 and seen.count(urls(new)) > 4


@pytest.mark.parametrize("which", [0, 1], ids=["index", "shard"])
@pytest.mark.parametrize("damage", [{"action": "delete_object"}, {"action": "put_object", "Body": b"x"}])
def test_a_damaged_object_is_repaired_and_the_guard_stays(shop, bucket, which, damage):
    shop.build()
    before = bucket.live()
    bucket.call(path=list(before)[which], **damage)
    assert shop.refused([1]).outcome == "held"
    assert shop.build(range(1, 101)).outcome == "unchanged"
    assert bucket.live() == before


def test_old_files_go_after_the_grace_period_and_other_peoples_stay(shop, bucket):
    shop.configure(more="[publish]\nkeep = 1")
    bucket.call("put_object", "/sitemaps/mine.xml", Body=b"mine")
    shop.build()
    old = set(bucket.live())
    shop.build(range(2, 101))
    assert old < bucket.keys("www/public")
    shop.wait(hours=49)
    shop.build()
    assert bucket.keys("www/public") == {*bucket.live(), "/sitemaps/mine.xml"}
    assert len(bucket.keys("www/store/")) == len(["state", "live", "manifest", "peaks"]) + 3


def test_someone_elses_index_is_not_overwritten(shop, bucket):
    bucket.call("put_object", "/sitemap.xml", Body=b"mine")
    assert "was not written by sitecanon" in shop.refused().error
    assert (bucket.keys(), bucket.read("/sitemap.xml")) == ({"public/sitemap.xml"}, b"mine")


def test_an_index_can_move_and_move_back(shop, bucket):
    for index, first in (("/sitemap.xml", 1), ("/index.xml", 2), ("/sitemap.xml", 3)):
        shop.configure(index=index)
        assert shop.build(range(first, 101)).removed == (first > 1)
        assert crawl(bucket.read, index) == urls(range(first, 101))


def test_check_via_stops_the_switch(shop, bucket):
    shop.build()
    before = bucket.live()
    with nginx(server="server { listen LISTEN; return 404; }") as broken:
        shop.configure(more=f'[publish]\ncheck_via = "{broken}"')
        assert "was 404" in shop.refused(range(2, 101)).error
    assert bucket.live() == before


def test_stable_names_and_dry_runs_write_nothing(shop, bucket):
    assert shop.build(dry_run=True).outcome == "dry_run"
    shop.configure(files=STABLE)
    with pytest.raises(RuleError, match=r"need \{hash\}"):
        shop.build()
    assert bucket.keys() == set()


@pytest.mark.usefixtures("bucket")
@pytest.mark.parametrize("fault", ["no bucket", "down", "denied"])
def test_a_store_that_fails_exits_3_without_the_credentials(shop, server, fault):
    shop.out = "s3://no-such-bucket/www"
    quoting = "<Error><Code>InvalidToken</Code><Token-0>$http_x_amz_security_token</Token-0></Error>"
    with nginx(server=f'server {{ listen LISTEN; return 400 "{quoting}"; }}') as denying:
        endpoint = {"no bucket": server.endpoint, "down": f"http://127.0.0.1:{free_port()}", "denied": denying}[fault]
        run = shop.run("build", "--json", env={"AWS_ENDPOINT_URL": endpoint, "AWS_ENDPOINT_URL_S3": endpoint})
    assert (run.returncode, run.json["outcome"], len(run.stderr.splitlines())) == (3, "failed", 1)
    assert {"no bucket": "NoSuchBucket", "down": "127.0.0.1", "denied": "InvalidToken"}[fault] in run.stderr
    assert not any(secret in run.stdout + run.stderr for secret in ("test-secret-key", "test-session-token"))


@contextmanager
def in_front_of(server, monkeypatch, rule):
    """A store that is `server` but for the nginx `rule`."""
    proxy = f"location / {{ {rule} proxy_pass {server.endpoint}; proxy_set_header Host $http_host; }}"
    with nginx(server=f"server {{ listen LISTEN; {proxy} }}") as endpoint:
        monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)
        monkeypatch.setenv("AWS_ENDPOINT_URL_S3", endpoint)
        yield


def test_a_store_without_conditional_puts_is_named_as_the_cause(shop, bucket, server, monkeypatch):
    with in_front_of(server, monkeypatch, "if ($http_if_none_match) { return 501; }"):
        assert "does not support conditional puts" in shop.refused().error
    assert bucket.keys("www/public/sitemap.xml") == set()


@pytest.mark.usefixtures("bucket")
@pytest.mark.parametrize("header", ["If-None-Match", "If-Match"])
def test_a_store_that_ignores_a_condition_is_noticed(shop, server, monkeypatch, header):
    assert not any("conditional" in warning for warning in shop.build().warnings)
    with in_front_of(server, monkeypatch, f'proxy_set_header {header} "";'):
        assert any(f"ignores conditional puts ({header})" in warning for warning in shop.build(range(2, 101)).warnings)


def test_a_conflict_on_the_first_create_is_retried(shop, bucket, at_the_switch):
    def conflict(put):
        raise AlreadyExistsError("status code: 409 Conflict")

    at_the_switch(conflict)
    assert shop.build().outcome == "published"
    assert crawl(bucket.read) == urls(range(1, 101))


def test_a_profile_is_not_ignored_silently(monkeypatch):
    """No request is made: without keys the client would ask the machine's metadata service."""
    monkeypatch.setenv("AWS_PROFILE", "production")
    monkeypatch.delenv("AWS_ACCESS_KEY_ID", raising=False)
    assert "AWS_PROFILE is not read" in ignored_profile()
