"""A site of one route over one query."""

import time

from sitecanon.lookup.finder import Lookup
from sitecanon.rules.loader import load_rules
from sitecanon.urls.columns import Column, Slug
from tests.sites import write_rules

THOUSAND = (
    "(WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 999) SELECT i FROM n)"  # In any dialect.
)


def rules_for(folder, url, sql="SELECT * FROM posts", *, path="/p/{slug}/", route="", source="", database="", site=""):
    text = f"""
        [database]
        url = '{url}'
        {database}
        [routes.post]
        paths = ["{path}"]
        source = "posts"
        {route}
        [sources.posts]
        sql = '''{sql} '''
        {source}
    """
    return write_rules(folder, text, site)


def fill(database, thousands):
    """`posts`, indexed, with the slugs `1`, `2`... after a `p`."""
    number = "a.i * 1000 + b.i + 1"
    slug = f"'p' || ({number})" if database.url.startswith("sqlite") else f"concat('p', {number})"
    database.run(f"""
        CREATE TABLE posts (id BIGINT PRIMARY KEY, slug VARCHAR(100));
        CREATE INDEX posts_slug ON posts (slug);
        INSERT INTO posts SELECT {number}, {slug} FROM {THOUSAND} a, {THOUSAND} b WHERE a.i < {thousands}
    """)


def found(rules, objects, **keys):
    """The rows that a look-up hands to the policy for these slugs."""
    lookup = Lookup(load_rules(rules, objects), objects)
    rows = lookup.rows("posts", [[(Column(name, Slug()), key)] for name, key in keys.items()])
    lookup.close()
    return [tuple(row[name] for name in keys) for row in rows]


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)
