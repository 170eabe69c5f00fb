"""How long one answer takes, beside the least that the same question can cost."""

import random
import sqlite3
import sys
import time
from functools import partial
from statistics import median
from urllib.parse import urlsplit

import sitecanon
from benchmarks import data
from benchmarks.measuring import Measure, in_turns, measure
from tests.running import COMMAND

WORKS = 1_000_000


def _each(function, items):
    """The median over `items`."""
    seconds = []
    for item in items:
        started = time.perf_counter()
        function(item)
        seconds.append(time.perf_counter() - started)
    return Measure(median(seconds), 0, "")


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


def start():
    """Starting the command"""
    commands = {"python -c pass": [sys.executable, "-c", "pass"], "sitecanon --help": [*COMMAND, "--help"]}
    return in_turns({name: partial(measure, command) for name, command in commands.items()}, rounds=9)
