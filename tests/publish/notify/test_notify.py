import subprocess
import threading

import pytest

from tests.publish.engines import SECRET, turn_on
from tests.publish.shop import FRENCH, GERMAN, ORIGIN, THREE_HOSTS, files, urls
from tests.running import COMMAND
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
    assert ["not yet confirmed the key" in warning for warning in shop.build().warnings] == [True] * (status == 202)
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
        ("baidu", 400, {"error": 400, "message": "site init fail"}, "'site init fail'. If"),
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


@pytest.mark.parametrize(
    ("name", "first_release", "sent"), [("indexnow", None, []), ("baidu", None, ALL), ("baidu", False, [])]
)
def test_a_first_release_is_no_change_to_indexnow(shop, engine, name, first_release, sent):
    turn_on(shop, name, engine.server_port, first_release=first_release)
    shop.build()
    shop.build(range(1, 102))
    assert engine.taken == sent + urls([101])


def test_only_changes_are_sent_where_one_release_is_to_be_kept(shop, engine):
    turn_on(shop, "indexnow", engine.server_port, "[publish]\nkeep = 1", first_release=None)
    for last in (100, 101, 101, 102):
        shop.build(range(1, last + 1))
    assert [batch for _, _, batch in engine.calls] == [urls([101]), urls([102])]


def test_a_key_in_a_folder_covers_only_that_folder(shop, engine):
    turn_on(shop, "indexnow", engine.server_port, f'indexnow_key_location = "{ORIGIN}/.well-known/{SECRET}.txt"')
    [warning] = shop.build().warnings
    assert "covers only that folder" in warning and SECRET not in warning and engine.calls == []


def test_each_host_gets_calls_of_its_own(shop, engine):
    turn_on(shop, "indexnow", engine.server_port, f'indexnow_key_location = "{ORIGIN}/key.txt"\n{THREE_HOSTS}')
    shop.build([1, 2])
    assert [(fields["keyLocation"], batch) for _, fields, batch in engine.calls] == [
        (f"{origin}/key.txt", urls([1, 2], origin)) for origin in (ORIGIN, GERMAN, FRENCH)
    ]


def test_baidu_can_be_given_its_own_name_for_one_host(shop, engine):
    turn_on(shop, "baidu", engine.server_port, f'baidu_site = "example.fr"\n{THREE_HOSTS}')
    assert shop.build([1]).warnings == []
    assert [(fields["site"], batch) for _, fields, batch in engine.calls] == [(["example.fr"], urls([1], FRENCH))]


def test_a_slow_engine_does_not_hold_up_a_rollback_and_a_killed_run_keeps_its_progress(shop, engine):
    first = shop.build([1]).release
    shop.configure(max_urls=5_000)
    shop.build(range(1, 4_002))
    turn_on(shop, "baidu", engine.server_port)
    stalled, finished = threading.Event(), threading.Event()
    engine.before_reply = lambda: engine.calls and not finished.is_set() and (stalled.set(), finished.wait(60))
    with subprocess.Popen([*COMMAND, "notify", shop.rules, "--out", shop.out]) as process:
        assert stalled.wait(60)
        second = shop.releases().kept()[0].release
        assert shop.releases().rollback().release == first
        process.kill()
    finished.set()
    shop.releases().rollback(second)
    assert [told.sent for told in shop.releases().notify()] == [2_000]


def test_a_429_that_names_no_time_is_not_sent_again_at_once(shop, engine):
    turn_on(shop, "indexnow", engine.server_port)
    engine.reply = 429, {}
    assert "too many" in shop.build().warnings[0]
    assert len(engine.calls) == 1
