"""Finding one URL's row in a source that is no database."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pyarrow as pa
import pytest

import sitecanon
from sitecanon.lookup import cache, memory
from sitecanon.sources.readers import open_reader
from tests.net.serving import serving
from tests.sites import write_rules
from tests.sources.sql.posts import eventually, found

ROUTE = '[routes.post]\npaths = ["/{slug}/"]\nsource = "posts"\n'
EPISODES = ROUTE.replace("{slug}", "{show}/{episode}")


def statuses(site, *slugs):
    return [site.resolve(f"/{slug}/").status for slug in slugs]


def test_a_file_is_read_again_when_it_changes(tmp_path):
    file = tmp_path / "posts.csv"
    site = sitecanon.load(write_rules(tmp_path, f'{ROUTE}[sources.posts]\nfile = "posts.csv"', 'case = "lower"'))
    assert statuses(site, "a") == [500]
    file.write_text("ID,Slug\n1, A \n")
    assert statuses(site, "a", "b") == [200, 404]
    file.write_text("ID,Slug\n1, B \n")
    assert statuses(site, "a", "b") == [404, 200]
    file.write_text("ID,Slug\n")
    assert statuses(site, "b") == [404]
    file.unlink()
    assert statuses(site, "b") == [500]


@pytest.mark.parametrize("make", [list, iter, pa.Table.from_pylist])
def test_objects_answer_any_number_of_times(tmp_path, make):
    rows = make([{"id": number, "slug": f"p{number}"} for number in range(3)])
    site = sitecanon.load(write_rules(tmp_path, ROUTE), sources={"posts": rows})
    assert statuses(site, "p0", "p2", "p3", "p0") == [200, 200, 404, 200]


def test_a_short_list_is_always_fresh_unless_it_is_cached(tmp_path):
    rows = []
    fresh, cached = (
        sitecanon.load(write_rules(tmp_path, f"{ROUTE}[sources.posts]\ncache = {seconds}"), sources={"posts": rows})
        for seconds in (0, 3600)
    )
    assert statuses(fresh, "a") == statuses(cached, "a") == [404]
    rows += [{"slug": "a"}, {"slug": "b"}]
    eventually(lambda: statuses(fresh, "a") == [200])
    assert statuses(cached, "a", "b") == [404, 404]


@pytest.mark.heavy
def test_a_long_list_is_read_again_in_the_background_and_not_for_each_request(tmp_path):
    class Rows(list):
        reads = 0

        def __iter__(self):
            self.reads += 1
            return super().__iter__()

    rows = Rows({"slug": f"p{number}"} for number in range(1500))
    site = sitecanon.load(write_rules(tmp_path, ROUTE), sources={"posts": rows})
    assert set(statuses(site, *(f"p{number}" for number in range(200)))) == {200}
    assert rows.reads < 10
    rows.append({"slug": "new"})
    eventually(lambda: statuses(site, "new") == [200])


def test_a_large_file_that_is_replaced_is_read_once_while_the_old_rows_answer(tmp_path, monkeypatch):
    file, released, reads = tmp_path / "posts.csv", threading.Event(), []
    file.write_text("slug\n" + "".join(f"p{number}\n" for number in range(1500)))
    site = sitecanon.load(write_rules(tmp_path, f'{ROUTE}[sources.posts]\nfile = "posts.csv"'))
    assert statuses(site, "p1") == [200]
    monkeypatch.setattr(memory, "open_reader", lambda *args: reads.append(released.wait(60)) or open_reader(*args))
    file.write_text("slug\nnew\n")
    with ThreadPoolExecutor(20) as threads:
        assert list(threads.map(lambda _: statuses(site, "p1", "new"), range(20))) == [[200, 404]] * 20
    released.set()
    eventually(lambda: statuses(site, "p1", "new") == [404, 200])
    assert reads == [True]


def test_the_last_good_rows_answer_while_a_file_is_broken(tmp_path, caplog):
    file = tmp_path / "posts.json"
    file.write_text('[{"slug": "a"}]')
    site = sitecanon.load(write_rules(tmp_path, f'{ROUTE}[sources.posts]\nfile = "posts.json"'))
    assert statuses(site, "a") == [200]
    file.write_text('[{"slug": "b"}, {"sl')
    assert statuses(site, "a", "b") == [200, 404]
    assert "posts.json" in caplog.text and "last good rows" in caplog.text
    assert "not valid JSON" in site._source_faults()[0]
    file.write_text('[{"slug": "b"}]')
    eventually(lambda: statuses(site, "a", "b") == [404, 200])
    assert site._source_faults() == []


def test_a_look_up_uses_every_placeholder(tmp_path):
    rows = [{"show": f"s{show}", "episode": f"e{episode}"} for show in range(50) for episode in range(50)]
    assert found(write_rules(tmp_path, EPISODES), {"posts": rows}, show="s7", episode="e9") == [("s7", "e9")]


def test_editing_a_cached_row_changes_no_later_answer(tmp_path):
    rules = write_rules(tmp_path, f"{ROUTE}[sources.posts]\ncache = 3600")
    site = sitecanon.load(rules, sources={"posts": [{"slug": "a"}]})
    with suppress(TypeError):
        site.resolve("/a/").row["slug"] = "b"
    assert statuses(site, "a") == [200]


def test_what_is_left_of_an_iterator_after_a_fault_never_passes_for_the_whole(tmp_path):
    rows = map(lambda number: {"slug": f"p{1 // number}"}, [0, 1])  # noqa: C417 - a generator would end at the fault.
    site = sitecanon.load(write_rules(tmp_path, ROUTE), sources={"posts": rows})
    assert statuses(site, "p1", "p1", "p2") == [500, 500, 500]


def test_a_slow_api_gives_500_in_time_and_its_rows_once_they_have_come(tmp_path):
    released, asked = threading.Event(), []

    class Api(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(released.wait(60))
            self.wfile.write(b'HTTP/1.0 200 OK\r\nContent-Type: application/json\r\n\r\n[{"slug": "a"}]')

    with HTTPServer(("127.0.0.1", 0), Api) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        source = f'[sources.posts]\napi.url = "http://127.0.0.1:{server.server_port}/"\napi.whole = true'
        site = sitecanon.load(write_rules(tmp_path, f"[database]\nlookup_timeout = 0.2\n{ROUTE}{source}"))
        assert statuses(site, "a") == [500]
        released.set()
        eventually(lambda: statuses(site, "a", "b") == [200, 404])
        server.shutdown()
    assert asked == [True]


def test_an_api_is_not_asked_again_for_each_request(tmp_path):
    with serving(lambda request: (200, {}, '[{"slug": "a"}]')) as server:
        source = f'[sources.posts]\napi = {{ url = "{server.url}", whole = true }}'
        site = sitecanon.load(write_rules(tmp_path, ROUTE + source))
        assert statuses(site, *"ab" * 20) == [200, 404] * 20
    assert len(server.requests) == 1


class SlowPosts:
    """Rows whose every read but the first waits to be released."""

    def __init__(self):
        self.reads, self.released = [], threading.Event()

    def __iter__(self):
        self.reads.append(threading.current_thread())
        if len(self.reads) > 1:
            self.released.wait(60)
        return iter([{"slug": "a" if len(self.reads) == 1 else "b"}])


def test_a_python_source_is_kept_and_then_refreshed_in_the_background(make_site, monkeypatch):
    posts, clock = SlowPosts(), SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr(cache, "time", clock)
    site = make_site(ROUTE, posts=posts)
    assert (statuses(site, *"ab" * 20), len(posts.reads)) == ([200, 404] * 20, 1)
    clock.monotonic = lambda: 11
    assert statuses(site, "a", "b") == [200, 404]
    posts.released.set()
    eventually(lambda: statuses(site, "a", "b") == [404, 200])
    assert [thread is threading.current_thread() for thread in posts.reads] == [True, False]


def test_after_a_quiet_spell_a_small_source_does_not_answer_from_old_rows(make_site, monkeypatch):
    posts, clock = SlowPosts(), SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr(cache, "time", clock)
    site = make_site(ROUTE, posts=posts)
    assert statuses(site, "a") == [200]
    posts.released.set()
    clock.monotonic = lambda: 3600
    assert statuses(site, "b") == [200]


def test_a_slow_first_read_does_not_keep_a_small_source_stale(make_site):
    slugs, pauses = ["a"], [0.6]

    class Posts:
        def __iter__(self):
            time.sleep(pauses.pop() if pauses else 0)
            return iter([{"slug": slug} for slug in slugs])

    site = make_site(f"{ROUTE}[sources.posts]\ncache = 0", posts=Posts())
    assert statuses(site, "a") == [200]
    slugs.append("b")
    eventually(lambda: statuses(site, "b") == [200], seconds=15)  # Half of 50 times the first read.
