"""`init --database --sitemap` on sites of the shapes that real ones have."""

import re
import tomllib
from datetime import UTC, datetime, timedelta
from urllib.parse import quote
from zoneinfo import ZoneInfo

import pytest

from tests.audit.writing import url, urlset
from tests.net.serving import serving
from tests.running import sitecanon
from tests.sites import EXAMPLES, ORIGIN, entries, example, paths, run_sql
from tests.starter.inference.made_sites import sql_literal

WORDS = "tea pot green kettle leaf cup brew china black oolong milk sugar spoon water".split()  # noqa: SIM905
SLUGS = dict(enumerate((f"{first}-{second}" for first in WORDS for second in WORDS[:8]), 1))


def table(declaration, rows):
    values = ", ".join(f"({', '.join(map(sql_literal, row))})" for row in rows)
    return f"CREATE TABLE {declaration}; INSERT INTO {declaration.split()[0]} VALUES {values}"


POSTS = table("posts (id INTEGER PRIMARY KEY, slug VARCHAR(80))", SLUGS.items())
POST_PATHS = [f"/blog/{slug}/" for slug in SLUGS.values()]
USERS = table("users (id INTEGER PRIMARY KEY, name VARCHAR(80))", ((n, f"s3cret{n}") for n in range(1, 300)))


@pytest.fixture
def init(tmp_path, sqlite):
    """Run the command on a database made by some statements, and on a list of paths."""

    def run(statements, listed, *options, database=sqlite):
        database.run("; ".join(statements))
        (tmp_path / "present.txt").write_text("".join(f"{ORIGIN}{path}\n" for path in listed))
        return sitecanon("init", "--database", database.url, "--sitemap", "present.txt", *options, cwd=tmp_path)

    return run


def built_paths(folder, database=None):
    done = sitecanon("build", "site.toml", cwd=folder, env=database and {"DATABASE_URL": database.url})
    assert done.returncode == 0, done.stderr
    return paths(folder / "sitemaps")


def drafted(folder):
    return tomllib.loads((folder / "site.toml").read_text())


def test_the_summary_compares_the_draft_with_an_old_sitemap(init, tmp_path, sqlite):
    done = init([POSTS, USERS], ["/", "/blog/", "/blog/deleted/", *POST_PATHS[:-2]])
    assert done.stdout.splitlines() == [
        "Wrote site.toml.",
        "Route    Explains   Would add",
        "home            1           0",
        "blog            1           0",
        f"posts         110           2  such as {ORIGIN}/blog/water-brew/",
        "",
        "The draft reproduces 112 of the sitemap's 113 URLs (99.1%), and adds 2.",
        f"Not reproduced: 1 URL, such as {ORIGIN}/blog/deleted/",
        "Next: sitecanon build site.toml && sitecanon compare present.txt sitemaps/public --all",
    ]
    assert drafted(tmp_path)["sources"] == {"posts": {"sql": "SELECT id, slug FROM posts"}}
    assert f"# This adds 2 URLs, such as {ORIGIN}/blog/water-brew/." in (tmp_path / "site.toml").read_text()


@pytest.mark.parametrize(
    ("listed", "has_numbers"),
    [
        (["/", "/about/", *(f"/news/{slug[::-1]}/" for slug in SLUGS.values())], False),
        pytest.param([f"/p/{n}/" for n in range(1, 50)], True, marks=pytest.mark.heavy),
    ],
)
def test_a_sitemap_of_another_site_gives_no_file(init, tmp_path, listed, has_numbers):
    done = init([POSTS, USERS], listed)
    assert (done.returncode, (tmp_path / "site.toml").exists()) == (2, False)
    assert "so no file was written" in done.stderr
    assert "Check that the two are of the same site" in done.stderr
    assert ("Some hold numbers" in done.stderr) == has_numbers


@pytest.mark.heavy
def test_rows_that_no_general_condition_tells_apart_are_commented_out(init, tmp_path):
    done = init([POSTS], ["/", *POST_PATHS[::2]], "--json")
    [home, posts] = done.json["routes"]
    assert (home["explained"], posts["name"], posts["explained"]) == (1, "posts", 0)
    assert posts["commented_out"].startswith("It explains 56 URLs and would add 56")
    assert '# sql = "SELECT id, slug FROM posts"' in (tmp_path / "site.toml").read_text()
    assert built_paths(tmp_path) == {"/"}


@pytest.mark.heavy
def test_a_few_old_rows_that_are_left_out_for_no_known_reason_keep_a_route_commented_out(init):
    done = init([POSTS], [path for number, path in enumerate(POST_PATHS) if number not in (10, 40, 70)])
    assert "would add 3, and no simple condition tells those rows apart. They may be private." in done.stdout


@pytest.mark.heavy
@pytest.mark.parametrize(("column", "shown", "hidden"), [("status", "published", "draft"), ("phase", "on", "off")])
def test_hidden_rows_that_the_sitemap_still_lists_do_not_cost_the_condition(init, tmp_path, column, shown, hidden):
    rows = ((n, slug, hidden if n % 10 == 0 else shown) for n, slug in SLUGS.items())
    listed = {n: path for n, path in enumerate(POST_PATHS, 1) if n % 10 or n <= 30}
    init([table(f"posts (id INTEGER PRIMARY KEY, slug TEXT, {column} TEXT)", rows)], listed.values())
    assert built_paths(tmp_path) == {path for n, path in listed.items() if n % 10}


@pytest.mark.heavy
def test_a_condition_is_learned_beside_many_conventional_ones(init, tmp_path):
    flags = ["draft", "hidden", "private", "deleted", "archived", "banned", "spam", "odd"]
    rows = ((slug, *[0] * 7, n % 2) for n, slug in SLUGS.items())
    init([table(f"posts (slug TEXT, {' INTEGER, '.join(flags)} INTEGER)", rows)], POST_PATHS[::2])
    assert re.findall(r"(\w+) = [01]", drafted(tmp_path)["sources"]["posts"]["sql"]) == flags


@pytest.mark.heavy
def test_a_status_that_no_row_has_yet_is_not_listed(init, tmp_path, sqlite):
    rows = ((slug, ("draft", "sold", "offered")[n % 3]) for n, slug in SLUGS.items())
    listed = [path for n, path in enumerate(POST_PATHS, 1) if n % 3]
    init([table("posts (slug TEXT, status TEXT)", rows)], listed)
    sqlite.run("INSERT INTO posts VALUES ('thrown-away', 'trash')")
    assert built_paths(tmp_path) == set(listed)


ZONE = ZoneInfo("America/Los_Angeles")


def local(moment):
    return f"{moment.astimezone(ZONE):%Y-%m-%d %H:%M:%S}"


@pytest.mark.heavy
@pytest.mark.parametrize("kind", ["local", "instant", "seconds", "milliseconds"])
def test_a_post_that_is_scheduled_later_appears_only_when_it_is_due(tmp_path, database, kind):
    scheme = database.url.partition(":")[0]
    local_type = {"postgresql": "TIMESTAMP"}.get(scheme, "DATETIME")
    instant_type = {"postgresql": "TIMESTAMPTZ", "mysql": "TIMESTAMP NULL"}.get(scheme, "TEXT")
    in_session = "%Y-%m-%d %H:%M:%S" if scheme == "mysql" else "%Y-%m-%dT%H:%M:%S.000Z"
    declared, stored = {
        "local": (local_type, local),
        "instant": (instant_type, lambda moment: moment.strftime(in_session)),
        "seconds": ("BIGINT", lambda moment: int(moment.timestamp())),
        "milliseconds": ("BIGINT", lambda moment: int(moment.timestamp()) * 1000),
    }[kind]
    in_utc = "SET time_zone = '+00:00'; " if scheme == "mysql" else ""
    now = datetime.now(UTC).replace(microsecond=0)
    times = {n: now - timedelta(days=3 * n) for n in SLUGS}
    rows = ((n, slug, stored(times[n]), local(times[n])) for n, slug in SLUGS.items())
    columns = f"id INTEGER PRIMARY KEY, slug VARCHAR(80), published_at {declared}, changed {local_type}"
    database.run(in_utc + table(f"posts ({columns})", rows))
    lastmods = {n: f"<lastmod>{times[n].astimezone(ZONE).isoformat()}</lastmod>" for n in SLUGS}
    (tmp_path / "present.xml").write_text(urlset(*(url(f"{ORIGIN}/blog/{SLUGS[n]}/", lastmods[n]) for n in SLUGS)))
    sitecanon("init", "--database", database.url, "--sitemap", "present.xml", cwd=tmp_path)
    assert drafted(tmp_path)["site"]["timezone"] == "America/Los_Angeles"

    for number, slug, hours in ((500, "due", -2), (501, "not-yet", 1)):
        time = stored(now + timedelta(hours=hours))
        database.run(f"{in_utc}INSERT INTO posts VALUES ({number}, '{slug}', '{time}', NULL)")
    assert built_paths(tmp_path, database) == {*POST_PATHS, "/blog/due/"}


CATEGORIES = ["news", "how-to", "reviews"]
MAKES = ["alfa-romeo", "audi", "land-rover"]
TITLES = ["über-uns", "水壶", "Don't Stop", "a b", "C++", "50%", "q?x", "a&b", "x#y", "Other_one"]
IN_LOCALES = [(n, code) for n in SLUGS for code in ("en", "de") if code == "en" or n % 3]
LANGUAGES = table("lang (id_lang INTEGER PRIMARY KEY, iso VARCHAR(2))", [(1, "en"), (2, "de")])
SHAPES = {
    "several columns in a segment": (
        [table("cars (make VARCHAR(20), model VARCHAR(80))", ((MAKES[n % 3], slug) for n, slug in SLUGS.items()))],
        [f"/cars/{MAKES[n % 3]}-{slug}" for n, slug in SLUGS.items()],
    ),
    "values that need escapes": (
        [table("pages (id INTEGER PRIMARY KEY, title VARCHAR(80))", enumerate(TITLES, 1))],
        [f"/w/{quote(title)}" for title in TITLES],
    ),
    "a category through a junction": (
        [
            POSTS,
            table("cats (id INTEGER PRIMARY KEY, slug VARCHAR(80))", enumerate(CATEGORIES, 1)),
            table("post_cats (post_id INTEGER, cat_id INTEGER)", ((n, n % 3 + 1) for n in SLUGS)),
        ],
        [f"/{CATEGORIES[n % 3]}/{slug}/" for n, slug in SLUGS.items()],
    ),
    "a folder for each kind of row": (
        [table("nodes (slug VARCHAR(80), kind VARCHAR(9))", ((slug, "abc"[n % 3]) for n, slug in SLUGS.items()))],
        [f"/{('articles', 'events')[n % 3]}/{slug}" for n, slug in SLUGS.items() if n % 3 < 2],
    ),
    "stored URLs": (
        [
            table(
                "aliases (url VARCHAR(200))",
                ((f"{ORIGIN}/{WORDS[n % 3]}/{slug}{'/' * (n % 2)}",) for n, slug in SLUGS.items()),
            )
        ],
        [f"/{WORDS[n % 3]}/{slug}{'/' * (n % 2)}" for n, slug in SLUGS.items()],
    ),
    "ids that skip numbers": (
        [
            USERS,
            table("things (id INTEGER PRIMARY KEY, shown INTEGER)", ((3 * n, min(n % 9, 1)) for n in range(1, 90))),
        ],
        [f"/view.php?t={3 * n}" for n in range(1, 90) if n % 9],
    ),
    "translations that take their parent's slug": (
        [
            POSTS,
            LANGUAGES,
            table("texts (post_id INTEGER, id_lang INTEGER)", ((n, 1 + (code == "de")) for n, code in IN_LOCALES)),
        ],
        [f"/{code}/{SLUGS[n]}/" for n, code in IN_LOCALES],
    ),
    "revisions": (
        [
            table(
                "revisions (id INTEGER PRIMARY KEY, slug VARCHAR(80), latest INTEGER)",
                ((2 * n + latest, slug, latest) for n, slug in SLUGS.items() for latest in (0, 1)),
            )
        ],
        POST_PATHS,
    ),
    "names that need quotes": (
        [table('"order" ("group" VARCHAR(80), "Is Live" INTEGER)', ((slug, n % 2) for n, slug in SLUGS.items()))],
        POST_PATHS[::2],
    ),
}


@pytest.mark.heavy
@pytest.mark.parametrize("shape", SHAPES)
def test_a_shape_of_site_is_reproduced(init, tmp_path, database, shape):
    statements, listed = SHAPES[shape]
    quote_mark = "`" if database.url.startswith("mysql") else '"'
    done = init([statement.replace('"', quote_mark) for statement in statements], listed, database=database)
    assert built_paths(tmp_path, database) == set(listed), done.stdout
    assert all("source" in route for route in drafted(tmp_path)["routes"].values())
    assert "s3cret" not in (tmp_path / "site.toml").read_text() + done.stdout


@pytest.mark.heavy
def test_large_tables_of_translations_are_found_through_their_parents(init, tmp_path):
    slugs = {n: f"{SLUGS[n % 100 + 1]}-{n * 7}" for n in range(1, 40_000)}
    texts = [(n, code) for n in slugs for code in ("en", "de") if code == "en" or n % 3]
    statements = [
        table("posts (id INTEGER PRIMARY KEY, slug TEXT)", slugs.items()),
        table("texts (post_id INTEGER, code TEXT)", texts[::-1]),
    ]
    done = init(statements, [f"/{code}/{slugs[n]}/" for n, code in texts], "--json")
    assert (done.json["explained"], done.json["added"]) == (len(texts), 0)


@pytest.mark.heavy
def test_neither_an_amount_nor_a_secret_becomes_a_condition(init, tmp_path):
    rows = ((n, slug, 755 + n % 2, f"s3cret{n % 2}") for n, slug in SLUGS.items())
    done = init([table("posts (id INTEGER, slug TEXT, bytes INTEGER, password TEXT)", rows)], POST_PATHS[::2])
    assert "Commented out: posts." in done.stdout
    assert "WHERE" not in (tmp_path / "site.toml").read_text().partition("[routes.posts]")[2]


@pytest.mark.heavy
@pytest.mark.parametrize("options", [[], ["--json"]])
def test_an_unlisted_rows_token_is_not_shown_as_an_example(init, tmp_path, options):
    rows = [*SLUGS.items(), (500, "s3cret")]
    done = init([table("docs (id INTEGER PRIMARY KEY, share_token TEXT)", rows)], POST_PATHS, *options)
    draft = (tmp_path / "site.toml").read_text()
    assert "# This adds 1 URL. Check" in draft
    assert "s3cret" not in draft + done.stdout + done.stderr


def test_it_only_reads_and_leaves_out_a_table_that_is_slow_or_broken(init, tmp_path, postgres):
    reader = "DROP ROLE IF EXISTS reader; CREATE ROLE reader LOGIN PASSWORD 'r3ader'"
    postgres.run(f"""{POSTS}; {USERS}; {reader};
        CREATE VIEW slow AS SELECT id FROM posts, pg_sleep(60);
        CREATE VIEW broken AS SELECT name::integer FROM users;
        GRANT SELECT ON ALL TABLES IN SCHEMA public TO reader""")
    (tmp_path / "present.txt").write_text("".join(f"{ORIGIN}{path}\n" for path in POST_PATHS))
    database = postgres.url.replace(f"{postgres.user}:{postgres.password}", "reader:r3ader")
    done = sitecanon("init", "--database", database, "--sitemap", "present.txt", cwd=tmp_path)
    assert "(100%), and adds 0." in done.stdout
    assert "found no time left: broken, slow." in done.stdout
    written = (tmp_path / "site.toml").read_text() + done.stdout + done.stderr
    assert ("s3cret" in written, "r3ader" in written) == (False, False)


@pytest.mark.heavy
def test_a_running_sites_sitemap_is_found_through_robots_txt(tmp_path, sqlite):
    files = {
        "/robots.txt": f"Sitemap: {ORIGIN}/map.xml",
        "/map.xml": urlset(*(url(ORIGIN + path) for path in POST_PATHS)),
    }

    def site(request):
        is_allowed = request.headers["X-Key"] == "open" and request.path in files
        return (200, {}, files[request.path]) if is_allowed else (404, {}, "")

    sqlite.run(POSTS)
    with serving(site) as server:
        options = ["--sitemap", f"{ORIGIN}/", "--via", server.url, "--header", "X-Key: open"]
        done = sitecanon("init", "--database", sqlite.url, *options, cwd=tmp_path)
    assert built_paths(tmp_path) == set(POST_PATHS), done.stderr


def test_a_part_of_a_sitemap_gives_no_file(tmp_path, sqlite):
    sqlite.run(POSTS)
    (tmp_path / "cut.xml").write_text(urlset(*(url(ORIGIN + path) for path in POST_PATHS))[:-900])
    done = sitecanon("init", "--database", sqlite.url, "--sitemap", "cut.xml", cwd=tmp_path)
    assert (done.returncode, "cut.xml: line" in done.stderr, (tmp_path / "site.toml").exists()) == (2, True, False)


def infer_example(name, folder):
    """Build an example, hide its rule file, and infer the rules from its shards. Gives the summary."""
    rules = example(name, folder)
    assert sitecanon("build", rules, "--out", folder / "present").returncode == 0
    rules.unlink()
    if name == "multilingual":
        header, *rows = (line.split(",") for line in (EXAMPLES / name / "posts.csv").read_text().splitlines())
        run_sql(folder / "demo.db", table(f"posts ({', '.join(header)})", rows))
    shards = folder.glob("present/hosts/*/**/*-*.xml")
    done = sitecanon("init", "--database", "demo.db", *(f"--sitemap={shard}" for shard in shards), "--json", cwd=folder)
    assert sitecanon("build", rules).returncode == 0
    return done.json


@pytest.mark.heavy
@pytest.mark.parametrize("name", ["multilingual", "shop"])
def test_an_example_is_reproduced_with_its_hreflang(tmp_path, name):
    summary = infer_example(name, tmp_path)
    present = {url: entry["alternates"] for url, entry in entries(tmp_path / "present").items()}
    assert {url: entry["alternates"] for url, entry in entries(tmp_path / "sitemaps").items()} == present
    assert (summary["explained"], summary["added"]) == (len(present), 0)


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("name", "unsure"), [("blog", {"post_categories"}), ("short-drama", {"chapters", "topics", "home_sections"})]
)
def test_an_example_that_is_reproduced_in_part_gains_no_url(tmp_path, name, unsure):
    summary = infer_example(name, tmp_path)
    assert entries(tmp_path / "sitemaps").keys() < entries(tmp_path / "present").keys()
    assert len(entries(tmp_path / "sitemaps")) == summary["explained"]
    assert {route["name"] for route in summary["routes"] if route["commented_out"]} == unsure
