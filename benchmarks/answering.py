"""How long one answer takes, beside the least that the same question can cost."""

import json
import random
import shutil
import sqlite3
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median
from urllib.parse import urlsplit

import psycopg

import sitecanon
from benchmarks import data
from benchmarks.installing import current_command
from benchmarks.measuring import Measure, in_turns, measure
from tests.servers.nextjs import install_shop
from tests.servers.postgresql import postgresql
from tests.servers.service import serving
from tests.sites import EXAMPLES, ORIGIN, example, expected

WORKS = 1_000_000

_SHOP = f"""
INSERT INTO products (id, sku, market, slug, hidden, discontinued, updated_at)
SELECT n, 'SK' || lpad(n::text, 6, '0'), 'en', 'tea-' || n, 0, (n % 10 = 1)::int, '2025-01-01'
FROM generate_series(0, {WORKS - 1}) AS n;
INSERT INTO old_slugs (id, old_slug, product_id) SELECT id, 'old-' || slug, id FROM products WHERE id % 10 = 0;
INSERT INTO redirects (id, old_path, target) SELECT id, '/legacy/' || id, '/' FROM old_slugs;
"""


def _each(function, items):
    """The median over `items`."""
    seconds = []
    for item in items:
        started = time.perf_counter()
        function(item)
        seconds.append(time.perf_counter() - started)
    return Measure(median(seconds))


def decide():
    """`decide` with the short-drama rules"""
    site = sitecanon.load(data.drama_site(WORKS))
    flags = {"blocked": False, "login_required": False, "comment_count": 3}
    rows = [{"id": n, "slug": f"city-story-{n}", **flags} for n in range(1, 20_001)]
    own, alias = ([(row, form.format(**row)) for row in rows] for form in ("/detail/{slug}/", "/detail/{id}/?from=app"))
    assert site.decide("detail", *own[0]).canonical == site.decide("detail", *alias[0]).canonical is not None
    return {
        "urllib's urlsplit alone": _each(lambda call: urlsplit(call[1]), own),
        "a page's own URL": _each(lambda call: site.decide("detail", *call), own),
        "an alias with a query": _each(lambda call: site.decide("detail", *call), alias),
    }


def resolve():
    """`resolve` on a million-row SQLite table"""
    rules = data.drama_site(WORKS)
    site, database = sitecanon.load(rules), sqlite3.connect(rules.with_name("demo.db"))
    ids = [n * 10 + 2 for n in random.Random(1).sample(range(WORKS // 10), 3000)]

    def answering(form, status, asked=ids):
        def answer(number):
            assert site.resolve(form.format(number)).status == status

        return _each(answer, asked)

    first = answering("/detail/city-story-{}/", 200, [2])
    query = "SELECT * FROM works WHERE slug = ?"
    return {
        "the bare indexed query": _each(lambda n: database.execute(query, [f"city-story-{n}"]).fetchall(), ids),
        "a hit by slug": answering("/detail/city-story-{}/", 200),
        "a hit by id, an alias": answering("/detail/{}/", 200),
        "a 404": answering("/detail/no-such-{}/", 404),
        "a process's first request by slug": first,
    }


def redirects():
    """`resolve` with the shop's rules, on 1 million products and 100,000 old slugs in PostgreSQL"""
    with postgresql() as server, tempfile.TemporaryDirectory() as folder, psycopg.connect(server.url) as database:
        server.run((EXAMPLES / "shop/schema.sql").read_text() + _SHOP)
        server.run("VACUUM ANALYZE")
        (rules := Path(folder, "site.toml")).write_text(
            (EXAMPLES / "shop/site.toml").read_text().replace("${DATABASE_URL:-sqlite:///demo.db}", server.url)
        )
        database.autocommit = True
        ids = [n * 10 for n in random.Random(1).sample(range(1, WORKS // 10), 3000)]
        with sitecanon.load(rules) as site:

            def answering(form, status, shift=0):
                def answer(number):
                    assert site.resolve(form.format(number + shift)).status == status

                return _each(answer, ids)

            query = "SELECT * FROM products WHERE sku = %s"
            results = {
                "the bare indexed query": _each(lambda n: database.execute(query, [f"SK{n:06}"]).fetchall(), ids),
                "a hit: the row, and its versions": answering("/p/tea-{0}-SK{0:06}.html", 200),
                "a 301: the old slug, and its target": answering("/product/old-tea-{}", 301),
                "a 410: the row, and any redirect": answering("/p/tea-{0}-SK{0:06}.html", 410, shift=1),
            }
            database.execute("INSERT INTO old_slugs (id, old_slug, product_id) VALUES (-1, 'just-renamed', 20)")
            assert site.resolve("/product/just-renamed").status == 301
    return results


def nextjs():
    """A page view's way through the proxy file of Next.js"""
    with tempfile.TemporaryDirectory() as folder:
        app, rules = install_shop(Path(folder)), example("shop", Path(folder, "shop"))
        rules.write_text(rules.read_text().replace('"head"]', '"head", "header"]'))
        page = next(line["loc"] for line in expected("shop", "sitemap.jsonl") if f"{ORIGIN}/p/" in line["loc"])
        script = shutil.copy(Path(__file__).parent / "peers/helper.js", app)
        with serving(rules) as service:
            run = measure(["node", script, page.removeprefix(ORIGIN)], {"SITECANON_URL": service.url})
    return {name: Measure(seconds) for name, seconds in json.loads(run.stdout).items()}


def start():
    """Starting the command"""
    commands = {"python -c pass": [sys.executable, "-c", "pass"], "sitecanon --help": [*current_command(), "--help"]}
    return in_turns({name: partial(measure, command) for name, command in commands.items()}, rounds=9)
