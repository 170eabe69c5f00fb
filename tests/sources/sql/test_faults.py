"""A database that fails ends the build with one message, and the live files stay as they were."""

import sqlite3
import subprocess
from contextlib import closing
from dataclasses import replace

import pytest

import sitecanon as library
from tests.running import COMMAND, sitecanon
from tests.sites import live_files, paths, write_rules
from tests.sources.sql.posts import THOUSAND, eventually, fill, rules_for
from tests.sources.sql.relay import relay_to

ENDLESS = f"SELECT max(a.i + b.i + c.i + d.i) AS slug FROM {THOUSAND} a, {THOUSAND} b, {THOUSAND} c, {THOUSAND} d"


@pytest.fixture
def fails(tmp_path):
    """Build over a live release, expect a failure that leaves it alone, and give the message."""
    out = tmp_path / "out"
    library.load(write_rules(tmp_path, '[routes.home]\npaths = ["/"]')).build(out)
    before = live_files(out)

    def build(url, *args, status=3, **settings):
        done = sitecanon("build", rules_for(tmp_path, url, *args, **settings), "--out", out)
        assert done.returncode == status, done.stderr
        assert live_files(out) == before
        assert "s3cret" not in done.stdout + done.stderr
        return done.stderr

    return build


def running_queries(server):
    if server.url.startswith("mysql"):
        return server.run(
            "SELECT id FROM information_schema.processlist WHERE db = database() AND id <> connection_id()"
        )
    return server.run(
        "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'sitecanon'"
    )


def test_a_dropped_table(database, fails):
    database.run("CREATE TABLE other (id INTEGER)")
    message = fails(database.url)
    assert "sources.posts: cannot read" in message and message.count("posts") >= 2


def test_a_missing_column_is_found_before_any_row_is_read(database, fails):
    database.run("CREATE TABLE other (id INTEGER)")
    message = fails(database.url, ENDLESS, path="/{slugs}/", status=2)
    assert 'routes.post.paths: source "posts" has no column "slugs". Did you mean "slug"?' in message


def test_a_missing_sqlite_file_is_not_created(sqlite, fails):
    assert "no such file" in fails(sqlite.url)
    assert not sqlite.file.exists()


@pytest.mark.parametrize("lost", [10, 4096, 40_000, 10**9])
def test_a_truncated_sqlite_file(sqlite, fails, lost):
    fill(sqlite, 5)
    sqlite.file.write_bytes(sqlite.file.read_bytes()[:-lost])
    assert "cannot read" in fails(sqlite.url)


def test_a_wrong_password(server, fails):
    assert server.name in fails(replace(server, password="wrong-s3cret").url)


@pytest.mark.parametrize(
    "url",
    [
        "oracle://site:s3cret@127.0.0.1:1/site",
        "postgresql://site:s3cret/site",
        "host=127.0.0.1 password=s3cret",
        "mysql://site:s3cret@127.0.0.1:1/site?sslca=x",
        "mysql://site:s3cret@127.0.0.1:1/site?ssl_verify_cert=required",
        "sqlite://site.db",
    ],
)
def test_a_url_that_cannot_be_used(fails, url):
    assert "database.url: " in fails(url, status=2)


def test_a_connection_cut_in_the_middle_of_the_rows(server, fails):
    fill(server, 100)
    with relay_to(server) as relay:
        relay.fault, relay.after = "cut", 1_000_000
        assert "sources.posts: cannot read" in fails(relay.url)


@pytest.mark.parametrize("after", [0, 100_000])
def test_a_network_that_goes_silent(server, fails, after):
    fill(server, 20)
    with relay_to(server) as relay:
        relay.fault, relay.after = "silent", after
        assert "sources.posts: " in fails(relay.url, database="timeout = 2")


def test_a_query_that_hangs_is_ended_on_the_server_too(database, fails):
    database.run("CREATE TABLE other (id INTEGER)")
    assert "time limit of 2 seconds" in fails(database.url, ENDLESS, database="timeout = 2")
    if hasattr(database, "port"):
        eventually(lambda: not running_queries(database))


def test_a_build_that_is_killed_leaves_no_query_behind(postgres, tmp_path):
    with subprocess.Popen([*COMMAND, "build", rules_for(tmp_path, postgres.url, ENDLESS)]) as build:
        try:
            eventually(lambda: running_queries(postgres))
        finally:
            build.kill()
    eventually(lambda: not running_queries(postgres))


def test_a_source_cannot_write(server, fails):
    server.run("CREATE SEQUENCE counter")
    name = "counter" if server.url.startswith("mysql") else "'counter'"
    assert "read only" in fails(server.url, f"SELECT nextval({name}) AS slug").lower().replace("-", " ")


def test_rows_changed_during_a_build_do_not_give_a_mixed_snapshot(database, tmp_path):
    if hasattr(database, "file"):
        with closing(sqlite3.connect(database.file)) as connection:
            connection.execute("PRAGMA journal_mode = WAL")
    database.run("CREATE TABLE posts (slug TEXT); CREATE TABLE tags (slug TEXT)")
    database.run("INSERT INTO posts VALUES ('old'); INSERT INTO tags VALUES ('old')")

    def between():
        database.run("UPDATE posts SET slug = 'new'; UPDATE tags SET slug = 'new'")
        yield {"slug": "changed"}

    names = ("posts", "between", "tags")
    text = f"[database]\nurl = '{database.url}'\n"
    for name in names:
        text += f"[routes.{name}]\npaths = ['/{name}/{{slug}}/']\nsource = '{name}'\n"
        text += f"[sources.{name}]\nsql = 'SELECT slug FROM {name}'\n"
    rules = write_rules(tmp_path, text)

    class Between:
        __iter__ = staticmethod(between)

    # `between` is read after the database is opened, and before a row of either table is.
    site = library.load(rules, sources={"between": Between()})
    site.build(tmp_path / "out")
    assert paths(tmp_path / "out") == {"/posts/old/", "/between/changed/", "/tags/old/"}
    site.build(tmp_path / "out")
    assert paths(tmp_path / "out") == {"/posts/new/", "/between/changed/", "/tags/new/"}


def test_a_sqlite_file_that_a_writer_holds(sqlite, fails, tmp_path):
    fill(sqlite, 1)
    with closing(sqlite3.connect(sqlite.file, isolation_level=None)) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        assert "time limit" in fails(sqlite.url, database="timeout = 1\nlookup_timeout = 0.1")
        assert library.load(tmp_path / "site.toml").resolve("/p/p1/").status == 500


@pytest.mark.parametrize("value", ["true", "ON"])
def test_a_url_that_asks_for_a_certificate_gets_no_plain_connection(fails, mysql, value):
    fill(mysql, 1)
    assert "SSL" in fails(f"{mysql.url}?ssl_verify_cert={value}")


def test_a_reading_process_that_crashes_gives_its_cause(postgres, tmp_path):
    (tmp_path / "adbc_driver_postgresql.py").write_text(
        "import os, sys; print('no libpq for pg-s3cret', file=sys.stderr, flush=True); os._exit(1)"
    )
    run = sitecanon("build", rules_for(tmp_path, postgres.url), env={"PYTHONPATH": str(tmp_path)})
    assert run.returncode == 3 and "ended: no libpq for ***" in run.stderr


def test_a_standbys_recovery_conflict_gets_its_fix(postgres, fails):
    postgres.run("""CREATE FUNCTION slugs() RETURNS text LANGUAGE plpgsql
                    AS $$ BEGIN RAISE 'canceling statement due to conflict with recovery'; END $$""")
    assert "hot_standby_feedback" in fails(postgres.url, "SELECT slugs() AS slug")


def test_scan_false_warns_about_rows_that_only_a_scan_finds(sqlite, tmp_path):
    sqlite.run("CREATE TABLE posts (slug TEXT); INSERT INTO posts VALUES ('plain'), ('über'), (' padded ')")
    rules = rules_for(tmp_path, sqlite.url)
    rules.write_text(rules.read_text().replace("[sources.posts]", "[sources.posts]\nscan = false"))
    site = library.load(rules)
    [warning] = site.build().warnings
    assert "scan = false" in warning and warning.endswith("(1): /p/padded/ ( padded )")
    assert [site.resolve(path).status for path in ("/p/über/", "/p/padded/")] == [200, 404]
