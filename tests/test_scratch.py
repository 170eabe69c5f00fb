"""Where scratch files go, and what becomes of those of a run that was killed."""

import subprocess
import sys
import tempfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sitecanon import build_urls, check_sitemaps, load
from sitecanon.scratch import Scratch
from tests.audit.writing import url, urlset, write
from tests.net.serving import serving
from tests.running import COMMAND, sitecanon
from tests.sites import ORIGIN, run_sql, write_rules

SLOW = """
import sys

def rows():
    print("reading", flush=True)
    sys.stdin.read()
    yield {"slug": "a"}
"""


def test_a_later_run_removes_a_killed_runs_scratch_folder_and_no_other(tmp_path):
    (tmp_path / "slow.py").write_text(SLOW)
    (tmp_path / "urls.txt").write_text("/a\n")
    rules = write_rules(tmp_path, '[routes.a]\npaths = ["/{slug}"]\nsource = "a"\n[sources.a]\npython = "slow:rows"')
    (temp := tmp_path / "temp").mkdir()
    (own := temp / "sitecanon-notes").mkdir()

    def build_another():
        done = sitecanon("build", "urls.txt", "--origin", ORIGIN, "--out", "other", "--temp", temp, cwd=tmp_path)
        assert done.returncode == 0
        return set(temp.iterdir())

    with subprocess.Popen(
        [*COMMAND, "build", rules, "--temp", temp], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as slow:
        slow.stdout.readline()
        at_work = set(temp.iterdir())
        assert at_work > {own} and build_another() == at_work
        slow.kill()
    assert build_another() == {own}


def test_a_run_that_cannot_lock_keeps_its_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "fcntl", None)
    with Scratch(parent=tmp_path).folder() as unlocked:
        monkeypatch.undo()
        with Scratch(parent=tmp_path).folder():
            assert unlocked.is_dir()


@pytest.fixture
def temp(tmp_path, monkeypatch):
    """The only temporary folder that can be used."""
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    (tmp_path / "temp").mkdir()
    return tmp_path / "temp"


@pytest.mark.heavy
@pytest.mark.parametrize(
    "source",
    [
        'file = "rows.jsonl"',
        'file = "rows.json"',
        'file = "rows.parquet"',
        'file = "rows.jsonl"\nsql = "FROM file"',
        'url = "sqlite:///rows.db"\nsql = "SELECT * FROM rows"',
    ],
    ids=["JSON Lines", "JSON", "Parquet with a list", "SQL over a file", "database"],
)
def test_temp_holds_for_every_source_in_build_and_verify(tmp_path, temp, source):
    row = '{"slug": "a", "tags": ["x"]}'
    write(tmp_path, {"rows.jsonl": f"{row}\n{row}\n", "rows.json": f"[{row}]"})
    pq.write_table(pa.table({"slug": ["a"], "tags": [["x"]]}), tmp_path / "rows.parquet")
    run_sql(tmp_path / "rows.db", "CREATE TABLE rows AS SELECT 'a' AS slug, '[]' AS tags")
    route = '[routes.a]\npaths = ["/{slug}"]\nsource = "a"\nimages = "tags"'
    site = load(write_rules(tmp_path, f"{route}\n[sources.a]\n{source}"))
    assert site.build(temp=temp).urls == 1
    with site, serving(lambda request: (404, {}, "")) as server:
        assert site.verify(via=server.url, temp=temp, rate=0).counts["url-status"] >= 1


def test_temp_holds_for_a_sitemap_as_input_and_for_check(tmp_path, temp):
    sitemap = write(tmp_path, {"old.xml": urlset(url(f"{ORIGIN}/a")), "site/index.html": "Home"}) / "old.xml"
    assert build_urls(sitemap, origin=ORIGIN, into=tmp_path / "site", temp=temp).urls == 1
    assert check_sitemaps(sitemap, temp=temp).counts == {}


def test_temp_holds_for_an_iterator(make_site, temp):
    site = make_site('[routes.a]\npaths = ["/{slug}"]\nsource = "rows"', rows=iter([{"slug": "a"}]))
    assert site.build(temp=temp).urls == 1
