"""Finding one URL's row in a source that is no database."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pyarrow as pa
import pytest

import sitecanon
from tests.sites import write_rules
from tests.sources.sql.posts import eventually

ROUTE = '[routes.post]\npaths = ["/{slug}/"]\nsource = "posts"\n'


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
        source = f'[sources.posts]\napi.url = "http://127.0.0.1:{server.server_port}/"\ncache = 3600'
        site = sitecanon.load(write_rules(tmp_path, f"[database]\nlookup_timeout = 0.2\n{ROUTE}{source}"))
        assert statuses(site, "a") == [500]
        released.set()
        eventually(lambda: statuses(site, "a", "b") == [200, 404])
        server.shutdown()
    assert asked == [True]
