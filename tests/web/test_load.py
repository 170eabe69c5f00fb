"""`sitecanon serve` under load: many clients, a locked table, and clients that never finish."""

import asyncio
import http.client
import json
import resource
import socket
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager

import psycopg
import pytest

import sitecanon
from sitecanon.web import ASGIMiddleware
from tests.servers.postgresql import postgresql
from tests.servers.service import serving, until
from tests.sites import example, write_rules

WORKERS, CLIENTS, POOL = 3, 240, 4
RULES = """
[database]
url = "{url}"
lookup_timeout = {seconds}
[routes.post]
paths = ["/p/{{slug}}/"]
source = "posts"
[sources.posts]
sql = "SELECT id, slug FROM posts"
"""
SETUP = """
CREATE TABLE posts AS SELECT n AS id, 's' || n AS slug FROM generate_series(1, 5000) AS n;
CREATE INDEX ON posts (slug);
CREATE USER shop PASSWORD 'shop'
"""
HELD = "SELECT pid FROM pg_stat_activity WHERE application_name = 'sitecanon'"


@contextmanager
def clients(service, database):
    """Yields the count of each status that the clients got, and each set of connections that the service held."""
    statuses, held, stop = Counter(), [], threading.Event()

    def request_pages(number):
        with closing(http.client.HTTPConnection("127.0.0.1", service.base_url.port, timeout=60)) as connection:
            while not stop.wait(0.05):
                connection.request("GET", f"/resolve?url=/p/s{number + 1}/")
                statuses[json.load(connection.getresponse())["status"]] += 1

    def watch():
        with database.connect() as watcher:
            while not stop.wait(0.02):
                held.append({pid for (pid,) in watcher.execute(HELD)})

    with ThreadPoolExecutor(CLIENTS + 1) as threads:
        running = [threads.submit(watch), *(threads.submit(request_pages, n) for n in range(CLIENTS))]
        try:
            yield statuses, held
        finally:
            stop.set()
    for each in running:
        each.result()


@pytest.mark.heavy
@pytest.mark.parametrize("seconds", [30, 2], ids=["a lock that ends in time", "a lock that outlasts look-ups"])
def test_a_locked_table_takes_no_more_connections_and_holds_up_nothing_else(tmp_path, seconds):
    with postgresql("max_connections=25") as database:
        database.run(SETUP)
        rules = write_rules(tmp_path, RULES.format(url=database.url, seconds=seconds))
        sitecanon.load(rules).build()
        with serving(rules, "--workers", str(WORKERS)) as service, clients(service, database) as (statuses, held):
            until(lambda: statuses[200] > 5 * CLIENTS)
            with database.connect() as migration, migration.transaction():
                migration.execute("LOCK posts")
                until(lambda: database.run(f"{HELD} AND wait_event_type = 'Lock'"))
                for _ in range(8):
                    time.sleep(0.5)
                    # The lock lasts until these have been answered, so they cannot be waiting for it.
                    assert service.get("/sitemap.xml").status_code == 200
                    assert service.get("/healthz").status_code in ((200,) if seconds == 30 else (200, 503))
                    psycopg.connect(database.url.replace(f"site:{database.password}", "shop:shop")).close()
                if seconds == 2:
                    until(lambda: statuses[500] > 10 * CLIENTS and service.get("/healthz").status_code == 503)
            answered = statuses[200]
            until(lambda: statuses[200] > answered + 5 * CLIENTS and service.get("/healthz").status_code == 200)
            assert service.get("/resolve?url=/p/s7/").json()["status"] == 200
    assert POOL <= max(map(len, held)) <= WORKERS * (POOL + 1)
    if seconds == 30:
        assert set(statuses) == {200}
        assert len(set().union(*held)) <= WORKERS * (POOL + 3)  # They were reused. Each scan has a new one.


@pytest.mark.heavy
def test_clients_that_send_half_a_request_keep_no_one_out_and_are_dropped(tmp_path):
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with serving(example("short-drama", tmp_path), open_files=1024) as service, ExitStack() as stack:
        assert service.get("/healthz").status_code == 200
        halves = []
        for _ in range(1100):
            halves.append(stack.enter_context(socket.create_connection(("127.0.0.1", service.base_url.port), 30)))
            halves[-1].sendall(b"GET /healthz HTTP/1.1\r\nHost: a")
        assert service.get("/healthz").status_code == 200
        halves[-1].setblocking(False)
        with pytest.raises(BlockingIOError):  # The newest has not yet timed out, so that is not what made room.
            halves[-1].recv(1)
        halves[-1].settimeout(30)
        assert halves[-1].recv(1) == b""


def test_requests_wait_for_a_thread_only_as_long_as_for_a_source(make_site):
    released = threading.Event()

    class Posts:
        def __iter__(self):
            released.wait(30)
            yield {"id": 1, "slug": "a"}

    async def application(scope, receive, send):
        statuses.append(scope["sitecanon.decision"].status)
        if statuses.count(500) == 4:
            released.set()

    async def twenty_requests():
        scopes = [{"type": "http", "method": "GET", "path": "/p/a/", "headers": []} for _ in range(20)]
        await asyncio.gather(*(middleware(scope, None, None) for scope in scopes))

    rules = '[database]\nlookup_timeout = 0.3\n[routes.post]\npaths = ["/p/{slug}/"]\nsource = "posts"'
    middleware, statuses = ASGIMiddleware(application, make_site(rules, posts=Posts())), []
    asyncio.run(twenty_requests())
    assert statuses == [500] * 4 + [200] * 16
