import csv
import re
import sqlite3
import tomllib

import pytest

from tests.running import corpus, sitecanon
from tests.servers.mariadb import mariadb
from tests.servers.postgresql import postgresql
from tests.sites import ORIGIN, assert_lists_the_example, entries, paths, run_sql


def init_and_build(folder, *options, env=None, uncomment=False):
    started = sitecanon("init", *options, cwd=folder)
    assert started.returncode == 0, started.stderr
    if uncomment:
        rules = folder / "site.toml"
        rules.write_text(re.sub(r"(?m)^# (?=\[|\w+ = )", "", rules.read_text()))
    built = sitecanon("build", "site.toml", "--excluded", "excluded.csv", cwd=folder, env=env)
    assert built.returncode == 0, built.stderr
    return started


@pytest.mark.parametrize("name", ["blog", "multilingual", "short-drama"])
def test_an_example_is_ready_to_build(tmp_path, name):
    init_and_build(tmp_path, "--example", name)
    assert_lists_the_example(name, tmp_path / "sitemaps")


def test_bare_init(tmp_path):
    assert "stand-in" in init_and_build(tmp_path).stdout
    assert paths(tmp_path / "sitemaps") == {"/", "/blog/hello-world/", "/blog/second-post/"}


def test_the_origin_is_taken(tmp_path):
    done = sitecanon("init", "--origin", "https://Shop.example.org/", "--json", cwd=tmp_path)
    assert done.json == {"files": ["site.toml", "posts.csv"], "warnings": []}
    assert tomllib.loads((tmp_path / "site.toml").read_text())["site"]["origin"] == "https://shop.example.org"


@pytest.mark.parametrize("name", ["site.toml", "demo.db"])
def test_nothing_is_overwritten_and_nothing_half_written(tmp_path, name):
    (tmp_path / name).write_text("mine")
    done = sitecanon("init", "--example", "blog", cwd=tmp_path)
    assert (done.returncode, f"{name} exists already" in done.stderr) == (2, True)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "mine"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--example", "blogs"], 'Did you mean "blog"'),
        (["--example", "blog", "--schema"], "only one"),
        (["--origin", "example.com"], "--origin: it does not start with http"),
        (["--database", "sqlite:///gone.db"], "no such file"),
        (["--database", "gone.db"], "no such file"),
        (["--database", "oracle://me:s3cret@db/site"], "--database: not a database URL"),
        (["--sitemap", "sitemap.xml"], "--sitemap goes with --database"),
        (["--database", "shop.db", "--via", "http://127.0.0.1"], "go with --sitemap"),
        (["--database", ""], "--database: the URL is empty"),
        (["--wordpress", "https://blog.example.com"], "--wordpress: give its database"),
    ],
)
def test_bad_usage(tmp_path, options, message):
    done = sitecanon("init", *options, cwd=tmp_path)
    assert (done.returncode, message in done.stderr, "s3cret" in done.stderr) == (2, True, False), done.stderr
    assert not list(tmp_path.iterdir())


def test_chinook(tmp_path):
    chinook = corpus("datasets/chinook/Chinook_Sqlite.sqlite")
    init_and_build(tmp_path, "--database", f"sqlite:///{chinook}", "--origin", ORIGIN, uncomment=True)
    database = sqlite3.connect(f"{chinook.as_uri()}?mode=ro", uri=True)
    tables = {"Album": "album", "Artist": "artist", "Genre": "genre", "MediaType": "media-type"}
    tables |= {"Playlist": "playlist", "Track": "track"}
    rows = {f"/{path}/{key}/" for t, path in tables.items() for (key,) in database.execute(f"SELECT {t}Id FROM {t}")}
    database.close()
    assert paths(tmp_path / "sitemaps") == {"/", *rows}


SHOP = """
CREATE TABLE "BlogPosts" (id INTEGER PRIMARY KEY, slug VARCHAR(50), status VARCHAR(10), is_hidden BOOLEAN,
                          active CHAR(1), "UpdatedAt" DATE, deleted_at DATE);
INSERT INTO "BlogPosts" VALUES (1, 'one', 'published', false, 'Y', '2025-01-02', NULL),
    (2, NULL, 'published', false, 'N', NULL, NULL), (3, 'draft', 'draft', false, 'Y', NULL, NULL),
    (4, 'hidden', 'published', true, 'Y', NULL, NULL), (5, 'gone', 'published', false, 'Y', NULL, '2025-01-01');
CREATE TABLE home (code VARCHAR(10) PRIMARY KEY, handle VARCHAR(10));
INSERT INTO home VALUES ('x', 'a b');
CREATE TABLE "it's ${odd} 文" ("no." BIGINT PRIMARY KEY, slug VARCHAR(10));
INSERT INTO "it's ${odd} 文" VALUES (7, NULL);
CREATE TABLE bank_cards (id INTEGER PRIMARY KEY);
INSERT INTO bank_cards VALUES (1);
CREATE TABLE accounts (id INTEGER PRIMARY KEY, slug VARCHAR(10), email VARCHAR(50));
INSERT INTO accounts VALUES (1, 'ann', 'a@example.com');
CREATE TABLE api_keys (id VARCHAR(20) PRIMARY KEY);
INSERT INTO api_keys VALUES ('s3cret');
CREATE VIEW featured AS SELECT id, slug FROM "BlogPosts" WHERE id = 1;
CREATE TABLE teas (id INTEGER PRIMARY KEY, category_slug TEXT, permalink TEXT, state JSON, status TEXT,
                   published DATE, modified BOOLEAN, updated_at DATE, url_key TEXT);
INSERT INTO teas VALUES (1, 'green', '/a/b/', '{}', NULL, NULL, true, '2025-02-03', NULL),
    (2, 'green', '/a/c/', '{}', 'draft', NULL, true, NULL, NULL);
CREATE TABLE stories (id INTEGER PRIMARY KEY, story_slug TEXT);
INSERT INTO stories VALUES (1, 'once');
CREATE TABLE pairs (a INTEGER, b INTEGER, PRIMARY KEY (a, b))
"""


def assert_drafts_the_shop(folder, url, env=None):
    init_and_build(folder, "--database", url, "--origin", ORIGIN, env=env, uncomment=True)
    assert paths(folder / "sitemaps") == {
        "/",
        "/blog-posts/one/",
        "/blog-posts/2/",
        "/featured/one/",
        "/teas/1/",
        "/stories/once/",
        "/home/a%20b/",
        "/it-s-odd-%E6%96%87/7/",
    }
    assert entries(folder / "sitemaps")[f"{ORIGIN}/blog-posts/one/"]["lastmod"] == "2025-01-02"
    assert entries(folder / "sitemaps")[f"{ORIGIN}/teas/1/"]["lastmod"] == "2025-02-03"
    with (folder / "excluded.csv").open(encoding="utf-8-sig") as excluded:
        assert len(list(csv.DictReader(excluded))) == 1


def test_a_draft_from_sqlite(tmp_path):
    unusable = """;
        CREATE VIRTUAL TABLE search USING fts5(words); INSERT INTO search VALUES ('tea');
        CREATE VIEW broken AS SELECT id FROM gone;
        CREATE TABLE files (id BLOB PRIMARY KEY); INSERT INTO files VALUES (x'41ff')"""
    run_sql(tmp_path / "shop.db", SHOP + unusable)
    assert_drafts_the_shop(tmp_path, "shop.db")


def test_no_guessed_route_is_active(tmp_path):
    run_sql(tmp_path / "shop.db", SHOP)
    assert "commented out" in sitecanon("init", "--database", "shop.db", "--origin", ORIGIN, cwd=tmp_path).stdout
    assert tomllib.loads((tmp_path / "site.toml").read_text())["routes"] == {"home": {"paths": ["/"]}}


def test_a_path_in_the_origin_becomes_the_base_path(tmp_path):
    init_and_build(tmp_path, "--origin", f"{ORIGIN}/notes/")
    assert paths(tmp_path / "sitemaps") == {"/notes/", "/notes/blog/hello-world/", "/notes/blog/second-post/"}


def test_a_draft_needs_the_origin(tmp_path):
    run_sql(tmp_path / "shop.db", SHOP)
    done = sitecanon("init", "--database", "shop.db", cwd=tmp_path)
    assert (done.returncode, "--origin" in done.stderr, (tmp_path / "site.toml").exists()) == (2, True, False)


def test_a_draft_of_wordpress_points_to_the_better_way(tmp_path):
    run_sql(tmp_path / "blog.db", "CREATE TABLE wp_postmeta (meta_id INTEGER PRIMARY KEY)")
    assert "--wordpress" in sitecanon("init", "--database", "blog.db", "--origin", ORIGIN, cwd=tmp_path).stdout


@pytest.mark.parametrize(("server", "quote"), [(postgresql, '"'), (mariadb, "`")])
def test_a_draft_from_a_server_holds_no_password(tmp_path, server, quote):
    with server() as database:
        database.run(SHOP.replace('"', quote))
        wrong = sitecanon("init", "--database", database.url.replace(database.password, "wr0ng"), cwd=tmp_path)
        assert (wrong.returncode, "cannot read" in wrong.stderr, "wr0ng" in wrong.stderr) == (2, True, False)
        assert_drafts_the_shop(tmp_path, database.url, {"DATABASE_URL": database.url})
    assert database.password not in (tmp_path / "site.toml").read_text()
