"""The same rows give the same sitemap and the same decisions, whatever database holds them."""

import secrets
import sys
from dataclasses import replace
from datetime import datetime

import pytest

import sitecanon
from tests.sites import EXAMPLES, ORIGIN, assert_lists_the_example, entries, expected, paths
from tests.sources.sql.posts import fill, rules_for


def listed(rules):
    """The sitemap's paths and times, once it is confirmed that a look-up agrees with each."""
    with sitecanon.load(rules) as site:
        site.build(rules.parent / "out")
        found = entries(rules.parent / "out")
        assert [site.resolve(url).canonical for url in found] == list(found)
    return {url.removeprefix(ORIGIN): entry["lastmod"] for url, entry in found.items()}


def test_the_short_drama_example(database, tmp_path, monkeypatch):
    folder = EXAMPLES / "short-drama"
    zone = "SET time_zone = '+08:00';" if database.url.startswith("mysql") else ""  # That of the example's times.
    database.run(zone + (folder / "schema.sql").read_text() + (folder / "data.sql").read_text())
    monkeypatch.setenv("DATABASE_URL", database.url)
    with sitecanon.load(folder / "site.toml") as site:
        site.build(tmp_path / "out")
        assert_lists_the_example("short-drama", tmp_path / "out")
        for line in expected("short-drama", "decisions.jsonl"):
            decision = site.resolve(line["url"]).as_dict()
            assert decision | {key: value for key, value in line.items() if key in decision} == decision


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT * FROM posts WHERE slug LIKE 'a%' AND slug NOT IN ('%s', '?', ':x', '$1', '%(x)s', '{}');",
        "SELECT * FROM posts WHERE slug <> 'b' -- it's not b",
        "SELECT * FROM posts WHERE slug NOT IN ('b', '; -- x') ; -- done\n /* ; */ ;",
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i FROM n) SELECT slug FROM posts, n WHERE id = i",
        'SELECT id AS "ID", slug AS " Slug " FROM posts ORDER BY id LIMIT 1',
    ],
)
def test_sql_as_people_write_it(database, tmp_path, sql):
    database.run("CREATE TABLE posts (id INTEGER, slug TEXT); INSERT INTO posts VALUES (1, 'a'), (2, 'b')")
    assert list(listed(rules_for(tmp_path, database.url, sql))) == ["/p/a/"]


def test_a_source_that_gives_no_needed_column_still_has_rows(database, tmp_path):
    database.run("CREATE TABLE posts (title TEXT); INSERT INTO posts VALUES ('a')")
    assert list(listed(rules_for(tmp_path, database.url, path="/"))) == ["/"]


def test_sqlite_columns_of_any_type_after_a_long_run_of_nulls(sqlite, tmp_path):
    fill(sqlite, 70)
    sqlite.run("""
        CREATE TABLE odd (id, slug, hidden, changed);
        INSERT INTO odd VALUES (12.0, NULL, 0.0, 1700000000), ('013', NULL, x'00', '2024-01-02'), (14, 'a', 'no', NULL),
            (15, x'62', NULL, NULL), (16, 'c', x'01', NULL), (17, 'd', 'TRUE', CAST(x'ff' AS TEXT)), (18, 1.5, 0, NULL)
    """)
    sql = "SELECT NULL AS id, NULL AS slug, 1 AS hidden, NULL AS changed FROM posts UNION ALL SELECT * FROM odd"
    route = 'columns.id = "id"\nnoindex_if = ["hidden"]\nlastmod = "changed"'
    assert listed(rules_for(tmp_path, sqlite.url, sql, path="/p/{slug|id}/", route=route)) == {
        "/p/12/": "2023-11-14T22:13:20Z",
        "/p/13/": "2024-01-02",
        **dict.fromkeys(["/p/a/", "/p/b/", "/p/1.5/"]),
    }


@pytest.mark.parametrize(
    ("kind", "column", "yes", "no"),
    [
        *(("postgres", column, "'1'", "'0'") for column in ("boolean", "bit(1)", "smallint", "numeric(3,2)", "real")),
        ("postgres", "char(5)", "'t'", "'f'"),
        ("postgres", "bytea", "'\\x01'", "'\\x00'"),
        *(("mysql", column, "1", "0") for column in ("boolean", "bit(1)", "decimal(3,2)", "double", "bigint unsigned")),
        ("mysql", "enum('no', 'yes')", "'yes'", "'no'"),
    ],
)
def test_flags_of_any_type(request, tmp_path, kind, column, yes, no):
    database = request.getfixturevalue(kind)
    database.run(f"CREATE TABLE posts (slug text, hidden {column})")
    database.run(f"INSERT INTO posts VALUES ('yes', {yes}), ('no', {no}), ('null', NULL)")
    rules = rules_for(tmp_path, database.url, route='noindex_if = ["hidden"]')
    assert set(listed(rules)) == {"/p/no/", "/p/null/"}
    assert sitecanon.load(rules).resolve("/p/yes/").robots == "noindex,follow"


@pytest.mark.parametrize(
    ("kind", "column", "stored", "lastmod"),
    [
        ("postgres", "timestamp", "2024-03-04 01:30:00.25", "2024-03-04T01:30:00+08:00"),
        ("postgres", "timestamptz", "2024-03-03 17:30:00Z", "2024-03-04T01:30:00+08:00"),
        ("postgres", "date", "2024-03-04", "2024-03-04"),
        ("mysql", "datetime(6)", "2024-03-04 01:30:00.25", "2024-03-04T01:30:00+08:00"),
        ("mysql", "timestamp NULL", "2024-03-03 10:30:00", "2024-03-03T10:30:00-07:00"),
        ("mysql", "timestamp(6) NULL", "2024-03-03 10:30:00.75", "2024-03-03T10:30:00-07:00"),
        ("mysql", "date", "2024-03-04", "2024-03-04"),
    ],
)
def test_times_whatever_the_servers_zone(request, tmp_path, kind, column, stored, lastmod):
    database = request.getfixturevalue(kind)
    never = "infinity" if kind == "postgres" else "0000-00-00 00:00:00"
    database.run(f"CREATE TABLE posts (day {column}); INSERT INTO posts VALUES ('{stored}'), ('{never}'), (NULL)")
    settings = {"path": "/{day:%Y/%m/%d}/", "route": 'lastmod = "day"', "site": 'timezone = "Asia/Shanghai"'}
    others = '[routes.other]\npaths = ["/{name}/"]\nvalues.name = ["a", "b"]'  # Or most of the site would be rejected.
    found = listed(rules_for(tmp_path, database.url, source=others, **settings))
    assert found == {"/2024/03/04/": lastmod, "/a/": None, "/b/": None}


@pytest.mark.parametrize("zone", ["+08:00", "+05:45", "-03:30", "+00:00"])
def test_a_mysql_timestamp_is_the_stored_instant(mysql, tmp_path, zone):
    mysql.run("CREATE TABLE posts (slug text, at timestamp); INSERT INTO posts VALUES ('a', from_unixtime(1700000000))")
    rules = rules_for(tmp_path, mysql.url, path="/{at:%Y/%m/%d}/{slug}/", route='lastmod = "at"')
    mysql.run(f"SET GLOBAL time_zone = '{zone}'")
    try:
        [(path, lastmod)] = listed(rules).items()
    finally:
        mysql.run("SET GLOBAL time_zone = '-07:00'")
    assert (path, datetime.fromisoformat(lastmod).timestamp()) == ("/2023/11/14/a/", 1700000000)


def test_the_zone_of_mysql_timestamps_can_be_named(mysql, tmp_path):
    mysql.run("CREATE TABLE posts (slug text, at timestamp); INSERT INTO posts VALUES ('a', from_unixtime(1700000000))")
    rules = rules_for(tmp_path, mysql.url, route='lastmod = "at"', database='mysql_timezone = "+00:00"')
    assert listed(rules) == {"/p/a/": "2023-11-14T22:13:20Z"}


@pytest.mark.parametrize(
    ("kind", "tags"),
    [
        ("postgres", "array_agg(tag)"),
        ("postgres", "json_agg(tag)"),
        ("postgres", "jsonb_agg(tag)"),
        ("mysql", "json_arrayagg(tag)"),
        ("sqlite", "json_group_array(tag)"),
    ],
)
def test_lists(request, tmp_path, kind, tags):
    database = request.getfixturevalue(kind)
    database.run("CREATE TABLE tags (tag text); INSERT INTO tags VALUES ('zebra'), ('a,b'), ('茶')")
    sql = f"SELECT {tags} AS tag FROM tags"
    rules = rules_for(tmp_path, database.url, sql, path="/{tag}/", source='lists = ["tag"]')
    assert list(listed(rules)) == ["/a%2Cb/"]
    assert sitecanon.load(rules).resolve("/茶/").canonical == f"{ORIGIN}/a%2Cb/"


@pytest.mark.parametrize(
    ("column", "stored"),
    [
        ("uuid", "0e9c4f0a-8d0b-4c57-9a3e-0123456789ab"),
        ("mood", "glad"),
        ("positive", "7"),
        ("smallint", "7"),
        ("numeric(9,2)", "7"),
        ("bytea", "glad"),
        ("date", "2024-03-04"),
        ("inet", "10.0.0.0/8"),
    ],
)
def test_a_postgresql_key_of_any_type_gives_404_for_what_it_cannot_hold(postgres, tmp_path, column, stored):
    postgres.run(f"""
        CREATE TYPE mood AS ENUM ('glad'); CREATE DOMAIN positive AS integer CHECK (VALUE > 0);
        CREATE TABLE posts (slug {column}); INSERT INTO posts VALUES ('{stored}')
    """)
    rules = rules_for(tmp_path, postgres.url)
    assert list(listed(rules)) == [f"/p/{stored.replace('/', '%2F')}/"]
    with sitecanon.load(rules) as site:
        assert {site.resolve(f"/p/{key}/").status for key in ("x", "-1", "9" * 20, "2024-02-30", "茶", "a'b%5C")} == {
            404
        }


def test_a_mysql_collation_does_not_decide_what_matches(mysql, tmp_path):
    mysql.run("CREATE TABLE posts (slug varchar(20) COLLATE utf8mb4_unicode_ci)")
    mysql.run("INSERT INTO posts VALUES ('cafe'), ('Cafe'), ('thé')")
    rules = rules_for(tmp_path, mysql.url)
    assert set(listed(rules)) == {"/p/cafe/", "/p/Cafe/", "/p/th%C3%A9/"}
    assert [sitecanon.load(rules).resolve(f"/p/{slug}/").status for slug in ("CAFE", "the")] == [404, 404]


def test_a_database_that_is_not_in_unicode(server, tmp_path):
    mysql = server.url.startswith("mysql")
    latin = server.create("latin", "CHARACTER SET latin1" if mysql else "ENCODING 'LATIN1' TEMPLATE template0")
    latin.run("CREATE TABLE posts (slug varchar(20)); INSERT INTO posts VALUES ('thé'), (' É'), ('%e8%8c%b6')")
    rules = rules_for(tmp_path, latin.url, site='case = "lower"')
    assert set(listed(rules)) == {"/p/th%C3%A9/", "/p/%C3%A9/", "/p/%E8%8C%B6/"}
    assert sitecanon.load(rules).resolve("/p/🍜/").status == 404
    sql = "SELECT slug, (SELECT slug FROM posts WHERE slug LIKE 'th%') AS shop FROM posts"
    assert "/th%C3%A9/%E8%8C%B6/" in listed(rules_for(tmp_path / "out", latin.url, sql, path="/{shop}/{slug}/"))


@pytest.mark.parametrize(
    ("kind", "scheme"),
    [("postgres", "postgres"), ("postgres", "postgresql+psycopg"), ("mysql", "mariadb"), ("mysql", "mysql+pymysql")],
)
@pytest.mark.parametrize("written", ["p@s/s#w?rd", "p%40s%2Fs%23w%3Frd"])
def test_other_spellings_of_a_url_and_a_user_who_may_only_read(request, tmp_path, kind, scheme, written):
    database = request.getfixturevalue(kind)
    user = f"reader_{secrets.token_hex(4)}"
    account = f"{user} PASSWORD" if kind == "postgres" else f"{user} IDENTIFIED BY"
    database.run(f"CREATE TABLE posts (slug text); INSERT INTO posts VALUES ('a'); CREATE USER {account} 'p@s/s#w?rd'")
    database.run(f"GRANT SELECT ON posts TO {user}")
    url = scheme + "://" + replace(database, user=user, password=written).url.partition("://")[2]
    assert list(listed(rules_for(tmp_path, url))) == ["/p/a/"]


def test_a_sqlite_file_is_found_from_the_rule_files_folder(sqlite, tmp_path):
    sqlite.run("CREATE TABLE posts (slug); INSERT INTO posts VALUES ('a')")
    folder = tmp_path / "100% #1 站?"
    folder.mkdir()
    sqlite.file.rename(folder / "my site.db")
    sitecanon.load(rules_for(folder, "sqlite:///my site.db")).build(tmp_path / "out")
    assert paths(tmp_path / "out") == {"/p/a/"}


@pytest.mark.parametrize(("scheme", "module"), [("postgresql", "adbc_driver_postgresql"), ("mysql", "pymysql")])
def test_a_missing_driver_names_its_extra(tmp_path, monkeypatch, scheme, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(sitecanon.RuleError, match=rf"database.url: .*sitecanon\[{scheme}\]"):
        sitecanon.load(rules_for(tmp_path, f"{scheme}://127.0.0.1:1/site")).build(tmp_path / "out")
