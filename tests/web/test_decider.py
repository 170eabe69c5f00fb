"""Requests that arrive together are decided in a batch, where the sources are files."""

import asyncio
import sqlite3
import threading
from contextlib import closing

import sitecanon
from sitecanon.web import ASGIMiddleware
from tests.sites import ORIGIN, expected


def deciding(site):
    """A function that gives the decision with which the middleware calls its application."""

    async def application(scope, receive, send):
        pass

    async def decide(path):
        scope = {"type": "http", "method": "POST", "scheme": "https", "path": path, "raw_path": path.encode()}
        scope["headers"] = [(b"host", ORIGIN.removeprefix("https://").encode())]
        await middleware(scope, None, None)
        return scope["sitecanon.decision"]

    middleware = ASGIMiddleware(application, site)
    return decide


def test_each_request_of_a_batch_gets_its_own_decision(short_drama):
    urls = [case["url"] for case in expected("short-drama", "decisions.jsonl")]
    paths = [url for url in urls if url.startswith("/") and url.isascii() and not {"?", "#", " "} & set(url)]

    async def all_at_once():
        return await asyncio.gather(*map(deciding(site), paths))

    with sitecanon.load(short_drama) as site:
        assert asyncio.run(all_at_once()) == [site.resolve(ORIGIN + path) for path in paths]
    assert len(paths) > 100


def test_a_locked_file_holds_up_only_the_requests_that_read_it(make_site, tmp_path):
    with closing(sqlite3.connect(tmp_path / "site.db", isolation_level=None)) as writer:
        writer.execute("CREATE TABLE posts AS SELECT 'a' AS slug")
        site = make_site("""
            [database]
            url = "sqlite:///site.db"
            lookup_timeout = 30
            [routes]
            home.paths = ["/"]
            post = { paths = ["/p/{slug}/"], source = "posts" }
            [sources]
            posts.sql = "SELECT slug FROM posts"
        """)
        decide = deciding(site)

        async def home_then_unlock():
            decision = await decide("/")
            writer.execute("COMMIT")
            return decision

        async def behind_the_lock():
            return await asyncio.gather(decide("/p/a/"), decide("/p/b/"), home_then_unlock())

        writer.execute("BEGIN EXCLUSIVE")
        assert [decision.status for decision in asyncio.run(behind_the_lock())] == [200, 404, 200]


def test_requests_that_arrive_together_share_one_thread(make_site, monkeypatch):
    monkeypatch.setattr("sitecanon.web.decider._BATCH_SECONDS", 30)  # However busy the machine is.
    decide = deciding(make_site('[routes.home]\npaths = ["/"]'))
    before = set(threading.enumerate())

    async def all_at_once():
        return await asyncio.gather(*(decide("/") for _ in range(200)))

    assert {decision.status for decision in asyncio.run(all_at_once())} == {200}
    assert len(set(threading.enumerate()) - before) == 1
