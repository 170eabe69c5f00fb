"""Generated sites. Each is made once and kept in `benchmarks/work`."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import duckdb

from tests.sites import EXAMPLES, ORIGIN

WORK = Path(__file__).parent / "work"
LOCALES = ["en", "de", "fr", "es", "ja"]

TIME = "TIMESTAMP '2024-01-01' + to_seconds(n * 37 % 60000000)"
_LASTMOD = f"strftime({TIME}, '%Y-%m-%dT%H:%M:%SZ')"
# Four Chinese characters, which are different for each n.
CHINESE = " || ".join(f"chr((19968 + n * 7 // {3000**power} % 3000)::INTEGER)" for power in (0, 1, 2, 0))

_POSTS_RULES = f"""version = 1
[site]
origin = "{ORIGIN}"
[sources.posts]
file = "posts.csv"
lists = %s
[routes.post]
source = "posts"
lastmod = "lastmod"
"""

_DRAMA = """
INSERT INTO site_config VALUES ('{{"config": {{"foreverUrlAddr": "{origin}"}}}}');
INSERT INTO works WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {works})
SELECT n, CASE WHEN n % 10 = 0 THEN '都市' || n ELSE 'city-story-' || n END, 'Work ' || n,
       CASE WHEN n % 100 = 1 THEN 0 END, 0, n % 50, {time} FROM numbers;
INSERT INTO chapters
SELECT id * 2 + episode, id, episode, 'free', 1, 'https://cdn.example.com/' || id || '.m3u8', NULL, updated_at
FROM works, (SELECT 1 AS episode UNION ALL SELECT 2) AS episodes ORDER BY 1;
INSERT INTO tags SELECT id, 'tag-' || id FROM works WHERE id <= 100;
INSERT INTO tag_works SELECT id % 100 + 1, id FROM works WHERE id <= 50000;
INSERT INTO rank_entries SELECT 'hot', id FROM works WHERE id <= 100;
"""


def _csv(name, query):
    file = WORK / name
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        duckdb.execute(f"SET enable_progress_bar = false; COPY ({query}) TO '{file}.part' (FORMAT csv, HEADER)")
        Path(f"{file}.part").rename(file)
    return file


def plain_list(count):
    query = f"SELECT '{ORIGIN}/blog/article-' || n || '/' AS url, {_LASTMOD} AS lastmod FROM range({count}) AS t(n)"
    return _csv(f"plain-{count}.csv", query)


def hreflang_list(count, shuffled=False):
    """Five versions of each page. Shuffled, its rows are in no order and its groups are text."""
    position = f"i * 2654435761 % {count}" if shuffled else "i"  # A prime that shares no factor with the count.
    query = f"""
        SELECT '{ORIGIN}/' || locale || '/blog/article-' || n || '/' AS url, {_LASTMOD} AS lastmod, locale,
               {"md5(n::VARCHAR)" if shuffled else "n"} AS "group"
        FROM (SELECT p // 5 AS n, {LOCALES}[p % 5 + 1] AS locale
              FROM (SELECT {position} AS p FROM range({count}) t(i)))"""
    return _csv(f"hreflang-{count}{'-shuffled' * shuffled}.csv", query)


def posts_site(count, name="posts", keys='paths = ["/blog/{slug}/"]', **columns):
    """`keys` are the route's. `columns` are SQL over the row's number, `n`."""
    columns = {"id": "n + 1", "slug": "'article-' || n", "lastmod": _LASTMOD} | columns
    selected = ", ".join(f'{sql} AS "{column}"' for column, sql in columns.items())
    rules = _csv(f"{name}-{count}/posts.csv", f"SELECT {selected} FROM range({count}) AS t(n)").with_name("site.toml")
    rules.write_text(_POSTS_RULES % [column for column, sql in columns.items() if "to_json" in sql] + f"{keys}\n")
    return rules


def drama_sql(works, postgresql=False):
    """Each work has two chapters. One in ten has a Chinese slug, and one in a hundred is banned."""
    time = (
        "TIMESTAMP '2024-01-01' + n * INTERVAL '37 seconds'"
        if postgresql
        else "datetime(1704067200 + n * 37, 'unixepoch')"
    )
    return (EXAMPLES / "short-drama/schema.sql").read_text() + _DRAMA.format(origin=ORIGIN, works=works, time=time)


def drama_site(works):
    folder = WORK / f"drama-{works}"
    if not (folder / "site.toml").exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        with closing(sqlite3.connect(folder / "demo.db")) as database:
            database.executescript(drama_sql(works))
    return Path(shutil.copy(EXAMPLES / "short-drama/site.toml", folder))
