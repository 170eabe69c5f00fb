import pytest

from tests.publish.engines import SECRET, turn_on
from tests.publish.shop import ORIGIN, files, urls
from tests.servers import free_port

ALL = urls(range(1, 101))


def sizes(engine):
    return [len(batch) for _, _, batch in engine.calls]


def test_nothing_is_sent_without_a_key(shop, engine):
    turn_on(shop, None, engine.server_port)
    shop.build()
    run = shop.run("notify")
    assert (run.returncode, "indexnow_key" in run.stderr, engine.calls) == (2, True, [])


@pytest.mark.parametrize("status", [200, 202])
def test_indexnow_gets_each_change_once(shop, engine, status):
    engine.reply = status, {}
    turn_on(shop, "indexnow", engine.server_port, f'indexnow_key_location = "{ORIGIN}/key.txt"')
    shop.build()
    shop.stock(range(2, 102), updated=[50])
    shop.build(dry_run=True)
    assert shop.build().warnings == []
    shop.build()
    shop.refused([1])
    fields = {"host": "www.example.com", "key": SECRET, "keyLocation": f"{ORIGIN}/key.txt"}
    assert engine.calls == [("application/json; charset=utf-8", fields, batch) for batch in (ALL, urls([1, 50, 101]))]


def test_baidu_is_not_sent_removed_urls(shop, engine):
    turn_on(shop, "baidu", engine.server_port)
    shop.build()
    shop.stock(range(2, 102), updated=[50])
    shop.build()
    assert engine.calls[1] == ("text/plain", {"site": [ORIGIN], "token": [SECRET]}, urls([50, 101]))


@pytest.mark.parametrize(("name", "batches"), [("indexnow", [10_000, 500]), ("baidu", [2_000] * 5 + [500])])
def test_a_large_diff_goes_in_batches(shop, engine, name, batches):
    turn_on(shop, name, engine.server_port)
    shop.configure(max_urls=5_000)
    shop.build(range(1, 10_501))
    assert (sizes(engine), engine.taken) == (batches, urls(range(1, 10_501)))


@pytest.mark.parametrize(
    ("name", "status", "answer", "explanation"),
    [
        ("indexnow", 400, {}, "could not read"),
        ("indexnow", 403, {}, "key file"),
        ("indexnow", 422, {}, "host"),
        ("indexnow", 429, {}, "too many"),
        ("baidu", 400, {"error": 400, "message": "over quota"}, "quota"),
        ("baidu", 400, {"error": 400, "message": "site error"}, "registered"),
        ("baidu", 401, {"error": 401, "message": f"token {SECRET} is not valid"}, "token"),
        ("baidu", 404, {"error": 404, "message": "not found"}, "404"),
        ("baidu", 500, {"error": 500, "message": "internal error, please try later"}, "500"),
        ("baidu", 200, "<html>", "could not be read"),
        ("baidu", 200, {"success": 3, "remain": 9}, "3 of 100"),
        ("baidu", 200, {"success": 0, "remain": 9, "not_same_site": ALL[:60], "not_valid": ALL[60:]}, "refused 100"),
    ],
)
def test_what_was_not_accepted_is_sent_next_time(shop, engine, name, status, answer, explanation):
    turn_on(shop, name, engine.server_port)
    engine.reply = status, answer
    result = shop.build()
    assert (result.outcome, shop.listed()) == ("published", ALL)
    assert explanation in result.warnings[-1] and "100 URLs are kept" in result.warnings[-1]
    assert SECRET not in str(result) and not any(SECRET.encode() in data for data in files(shop.out).values())

    engine.reply, engine.taken = None, []
    assert shop.build(range(1, 102)).warnings == []
    assert engine.taken == [*urls([101]), *ALL]


def test_a_small_quota_is_used_up_each_day(shop, engine):
    turn_on(shop, "baidu", engine.server_port)
    engine.quota = 60
    assert "40 URLs are kept" in shop.build().warnings[-1]
    assert sizes(engine) == [100, 1, 59]

    engine.quota = 60
    shop.build(range(1, 99))
    assert sorted(engine.taken) == urls([*range(1, 99), 100])


def test_the_command_reports_an_engine_that_is_down_and_then_catches_up(shop, engine):
    shop.build()
    turn_on(shop, "baidu", free_port())
    run = shop.run("notify", "--json")
    assert (run.returncode, run.json["engines"][0]["pending"]) == (1, 100)
    assert "could not connect" in run.stderr and SECRET not in run.stdout + run.stderr

    shop.configure(more="")
    shop.build(range(1, 102))
    shop.build(range(1, 103))
    turn_on(shop, "baidu", engine.server_port)
    run = shop.run("notify")
    assert (run.returncode, run.stdout) == (0, "baidu: 102 sent, 0 kept for the next time\n")


def test_a_rollback_is_a_change_like_any_other(shop, engine):
    turn_on(shop, "indexnow", engine.server_port)
    shop.build()
    shop.build(range(3, 101))
    shop.releases().rollback()
    assert [told.sent for told in shop.releases().notify()] == [2]
    assert engine.calls[-1][2] == urls([1, 2])


def test_only_urls_of_the_live_origin_are_sent(shop, engine):
    turn_on(shop, "indexnow", engine.server_port, "[publish]\nkeep = 1")
    shop.build()
    shop.configure(origin="https://example.org")
    shop.build(accept_origin="https://example.org")
    assert engine.calls[-1][2] == urls(range(1, 101), "https://example.org")


def test_a_damaged_queue_does_not_stop_notification(shop, engine):
    turn_on(shop, "indexnow", engine.server_port)
    shop.build()
    (shop.out / "store/notify/indexnow.parquet").write_text("damaged")
    assert shop.build(range(2, 101)).warnings == []
    assert engine.calls[-1][2] == urls([1])
