"""Finding one URL's row in a database."""

import os
import random
import re
import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

import sitecanon
from sitecanon.lookup import scan
from sitecanon.urls.encoding import SPACES
from tests.sites import ORIGIN, entries
from tests.sources.sql.posts import THOUSAND, eventually, fill, found, rules_for
from tests.sources.sql.relay import relay_to

LOWER = 'case = "lower"'


def insert(database, slugs, first=10**6):
    rows = ", ".join(f"({number}, '{slug}')" for number, slug in enumerate(slugs, first))
    database.run(f"INSERT INTO posts VALUES {rows}")


@pytest.mark.parametrize("kind", ["slug", "path", "text", "id"])
@pytest.mark.parametrize("site", ["", LOWER])
def test_every_listed_url_is_found_however_its_value_is_stored(database, tmp_path, kind, site):
    chance = random.Random(kind + site)
    pieces = [*SPACES, *"aZ0017./%-ÉßΣİK茶Ａ𐐀", ".0", "%41", "%e8%8C%b6", "%2f", "%20", "%ff", "//", "''"]
    fill(database, 2)
    if kind == "id":  # Few of the odd values are ids, and a build that loses most of its rows is held.
        insert(database, map(str, range(10_000, 13_000)), first=2 * 10**6)
    stems = (str(number) for number in range(5000, 5600))
    insert(database, ["".join(chance.sample([stem, *chance.choices(pieces, k=2)], 3)) for stem in stems])
    rules = rules_for(tmp_path, database.url, route=f'columns.slug = "{kind}"', site=site)
    with sitecanon.load(rules) as loaded:
        loaded.build(tmp_path / "out")
        urls = [url for url in entries(tmp_path / "out") if not re.match(rf"{ORIGIN}/p/(p|1[0-2]\d\d\d/)", url)]
        assert len(urls) > 100
        assert [url for url in urls if loaded.resolve(url).canonical != url] == []


def test_every_capital_letter_is_found_in_lower_case(database, tmp_path):
    capitals = [letter for letter in map(chr, range(0x20000)) if letter.lower() != letter]
    fill(database, 1)
    insert(database, [f"{letter}-{number}" for number, letter in enumerate(capitals)])
    with sitecanon.load(rules_for(tmp_path, database.url, site=LOWER)) as site:
        assert [c for number, c in enumerate(capitals) if site.resolve(f"/p/{c.lower()}-{number}/").status != 200] == []


def test_a_look_up_uses_every_placeholder(database, tmp_path):
    database.run("CREATE TABLE posts (series VARCHAR(9), episode VARCHAR(9))")
    database.run("INSERT INTO posts VALUES ('a', 'x'), ('a', 'y'), ('b', 'x'), (' c', 'x '), ('c', 'y')")
    rules = rules_for(tmp_path, database.url, path="/{series}/{episode}/")
    assert found(rules, {}, series="a", episode="x") == [("a", "x")]
    assert found(rules, {}, series="c", episode="x") == [(" c", "x ")]


def test_an_indexed_hit_answers_during_the_first_scan_and_a_miss_is_no_404(database, tmp_path, monkeypatch):
    released, keys = threading.Event(), scan.irregular_keys
    monkeypatch.setattr(scan, "irregular_keys", lambda *args: released.wait(60) and keys(*args))
    fill(database, 2)
    insert(database, [" padded"])
    patient, hasty = (
        sitecanon.load(rules_for(tmp_path, database.url, database=f"lookup_timeout = {seconds}")) for seconds in (99, 1)
    )
    assert patient.resolve("/p/p1/").status == 200
    assert "still being scanned" in hasty.resolve("/p/padded/").reasons[-1]
    assert hasty.resolve("/p/p1/").status == 200
    released.set()
    assert patient.resolve("/p/padded/").status == 200


def test_without_a_scan_only_usual_values_are_found(database, tmp_path):
    fill(database, 0)
    insert(database, ["usual", " padded"])
    with sitecanon.load(rules_for(tmp_path, database.url, source="scan = false")) as site:
        assert [site.resolve(f"/p/{slug}/").status for slug in ("usual", "padded")] == [200, 404]


def test_an_id_in_a_sqlite_expression(sqlite, tmp_path):
    fill(sqlite, 0)
    sql = "SELECT 1 + 1 AS id UNION ALL SELECT '3' || '' UNION ALL SELECT 8 / 2.0"
    site = sitecanon.load(rules_for(tmp_path, sqlite.url, sql, path="/{id}/", route='columns.id = "id"'))
    assert [site.resolve(f"/0{number}/").status for number in range(1, 6)] == [404, 200, 200, 200, 404]


def test_a_list_member_that_many_rows_share(database, tmp_path):
    fill(database, 2)
    sql = (
        """SELECT nullif(id, 7) AS id, CASE id WHEN 7 THEN '["b"]' WHEN 8 THEN '[' ELSE '["a"]' END AS tag FROM posts"""
    )
    with sitecanon.load(rules_for(tmp_path, database.url, sql, path="/{tag}/", source='lists = ["tag"]')) as site:
        assert [site.resolve(f"/{tag}/").status for tag in "abc"] == [200, 200, 404]
        assert int(site.resolve("/a/").row["id"]) == 1


def test_a_change_to_a_small_table_shows_at_once(database, tmp_path):
    fill(database, 0)
    with sitecanon.load(rules_for(tmp_path, database.url, site=LOWER)) as site:
        for number in range(5):
            assert site.resolve(f"/p/new{number}/").status == 404
            database.run(f"INSERT INTO posts VALUES ({number}, ' New{number}')")
            assert site.resolve(f"/p/new{number}/").status == 200


def test_in_a_large_table_a_usual_value_shows_at_once_and_a_padded_one_soon(database, tmp_path):
    fill(database, 2)
    with sitecanon.load(rules_for(tmp_path, database.url)) as site:
        assert site.resolve("/p/padded/").status == 404
        insert(database, ["usual", " padded"])
        assert site.resolve("/p/usual/").status == 200
        eventually(lambda: site.resolve("/p/padded/").status == 200)


@pytest.mark.parametrize("path", ["/p/{slug}/", "/p/{id}/"])
def test_requests_do_not_scan_a_large_table(mysql, tmp_path, path):
    def rows_read():
        counters = mysql.run("SHOW GLOBAL STATUS WHERE Variable_name IN ('Handler_read_next', 'Handler_read_rnd_next')")
        return sum(int(count) for _, count in counters)

    fill(mysql, 50)
    with sitecanon.load(rules_for(tmp_path, mysql.url, path=path, source="cache = 3600", site=LOWER)) as site:
        site.resolve("/p/first/")
        before = rows_read()
        statuses = [
            site.resolve(f"/p/{prefix}{number}/").status for number in range(1, 21) for prefix in ("", "p", "x")
        ]
        assert (statuses.count(200), statuses.count(404)) == (20, 40)
        assert rows_read() - before < 5000


def test_answers_are_used_again_for_the_caches_time(sqlite, tmp_path):
    fill(sqlite, 1)
    kept, brief = (sitecanon.load(rules_for(tmp_path, sqlite.url, source=f"cache = {time}")) for time in (3600, 0.1))
    assert kept.resolve("/p/p1/").status == brief.resolve("/p/p1/").status == 200
    sqlite.run("DELETE FROM posts")
    eventually(lambda: brief.resolve("/p/p1/").status == 404)
    assert kept.resolve("/p/p1/").status == 200


def test_a_dropped_table_gives_500_until_it_is_back(database, tmp_path):
    fill(database, 1)
    with sitecanon.load(rules_for(tmp_path, database.url)) as site:
        assert site.resolve("/p/p1/").status == 200
        database.run("DROP TABLE posts")
        assert site.resolve("/p/p1/").status == 500
        fill(database, 1)
        assert site.resolve("/p/p1/").status == 200


@pytest.mark.parametrize("put", [os.replace, shutil.copyfile])
def test_a_sqlite_file_that_is_replaced_or_removed(sqlite, tmp_path, put):
    other = replace(sqlite, file=tmp_path / "other.db")
    for database, slug in ((sqlite, "old"), (other, "new")):
        fill(database, 0)
        insert(database, [slug])
    site = sitecanon.load(rules_for(tmp_path, sqlite.url))
    assert site.resolve("/p/old/").status == 200
    put(other.file, sqlite.file)
    assert [site.resolve(f"/p/{slug}/").status for slug in ("old", "new")] == [404, 200]
    sqlite.file.unlink()
    assert site.resolve("/p/new/").status == 500
    assert not sqlite.file.exists()


def test_a_connection_that_the_server_dropped_costs_no_request(server, tmp_path):
    fill(server, 1)
    with sitecanon.load(rules_for(tmp_path, server.url)) as site:
        assert site.resolve("/p/p1/").status == 200
        if server.url.startswith("mysql"):
            others = "SELECT id FROM information_schema.processlist WHERE db = database() AND id <> connection_id()"
            assert [server.run(f"KILL {number}") for (number,) in server.run(others)]
        else:
            ours = "datname = current_database() AND application_name = 'sitecanon'"
            assert server.run(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {ours}")
        assert site.resolve("/p/p1/").status == 200


@pytest.mark.parametrize("fault", ["cut", "silent"])
def test_a_failing_network_gives_500_until_it_is_back(server, tmp_path, fault):
    fill(server, 1)
    with (
        relay_to(server) as relay,
        sitecanon.load(rules_for(tmp_path, relay.url, database="lookup_timeout = 1")) as site,
    ):
        assert site.resolve("/p/p1/").status == 200
        relay.fault = fault
        for decision in (site.resolve("/p/p1/"), site.resolve("/p/p1/")):
            assert decision.status == 500 and server.password not in str(decision)
        relay.fault = None
        assert site.resolve("/p/p1/").status == 200


def test_only_one_request_at_a_time_waits_for_a_source_that_hangs(database, tmp_path):
    def wait(_):
        started = time.monotonic()
        assert "lookup_timeout" in site.resolve("/").reasons[-1]
        return time.monotonic() - started >= 1

    fill(database, 0)
    sql = f"SELECT max(a.i + b.i + c.i + d.i) AS id FROM {THOUSAND} a, {THOUSAND} b, {THOUSAND} c, {THOUSAND} d"
    site = sitecanon.load(rules_for(tmp_path, database.url, sql, path="/", database="lookup_timeout = 1"))
    assert wait(None)
    with ThreadPoolExecutor(4) as threads:
        assert sum(threads.map(wait, range(4))) == 1


def test_threads_and_forked_processes_share_a_site(database, tmp_path):
    def all_right():
        with ThreadPoolExecutor(8) as threads:
            found = threads.map(lambda number: site.resolve(f"/p/p{number}/").row["slug"], range(1, 200))
            return list(found) == [f"p{number}" for number in range(1, 200)]

    fill(database, 2)
    with sitecanon.load(rules_for(tmp_path, database.url)) as site:
        assert all_right()
        if not (child := os.fork()):
            try:
                os._exit(0 if all_right() else 1)
            finally:
                os._exit(2)
        assert all_right()
        assert os.waitpid(child, 0)[1] == 0


def test_a_look_up_loads_neither_arrow_nor_duckdb(database, tmp_path):
    fill(database, 1)
    script = """if True:
        import sys, sitecanon
        print(sitecanon.load(sys.argv[1]).resolve("/p/p1/").status, *{"pyarrow", "duckdb", "numpy"} & set(sys.modules))
    """
    command = [sys.executable, "-c", script, rules_for(tmp_path, database.url)]
    assert subprocess.check_output(command, text=True) == "200\n"
