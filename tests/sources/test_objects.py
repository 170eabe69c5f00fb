import csv
import os
import sqlite3
import subprocess
import sys
from collections import namedtuple
from datetime import date
from types import SimpleNamespace

import duckdb
import pandas as pd
import pyarrow as pa
import pytest

from sitecanon.errors import RuleError, SourceError
from tests.running import ROOT
from tests.sources.tables import read

OBJECTS = [{"id": 1, "slug": "007"}, {"id": 2, "slug": None}]
ROWS = [("1", "007"), ("2", "")]
ROUTE = '[routes.post]\npaths = ["/{slug}/"]\nsource = "posts"'


def passed(folder, rows, source=""):
    return read(folder, source, objects={"posts": rows})


def one_mapping_refilled():
    row = {}
    for values in OBJECTS:
        row.update(values)
        yield row


def cursor():
    """SQLite refuses a cursor on any thread but its own."""
    connection = sqlite3.connect(":memory:")
    connection.row_factory = sqlite3.Row
    return connection.execute("SELECT 1 AS id, '007' AS slug UNION ALL SELECT 2, NULL")


@pytest.mark.parametrize(
    "make",
    [
        lambda: OBJECTS,
        lambda: [{"ID": 1, "slug": "007"}, {"id": 2}],
        one_mapping_refilled,
        cursor,
        lambda: pa.Table.from_pylist(OBJECTS),
        lambda: pa.RecordBatch.from_pylist(OBJECTS),
        lambda: pa.Table.from_pylist(OBJECTS).to_reader(),
        lambda: duckdb.connect().sql("FROM (VALUES (1, '007'), (2, NULL)) t(id, slug)"),
        lambda: pd.DataFrame(OBJECTS),
        lambda: pd.DataFrame(OBJECTS).convert_dtypes().set_index("id"),
    ],
)
def test_kinds_of_object(tmp_path, make):
    assert passed(tmp_path, make()) == ROWS


def test_a_frame_with_gaps_and_mixed_types(tmp_path):
    frame = pd.DataFrame({"id": [1, None, 3, 4], "slug": ["a", 7, pd.NA, date(2025, 1, 2)]})
    assert passed(tmp_path, frame) == [("1", "a"), ("", "7"), ("3", ""), ("4", "2025-01-02")]


def test_an_object_overrides_the_rule_file(tmp_path):
    assert passed(tmp_path, OBJECTS, 'file = "gone.csv"') == ROWS
    assert passed(tmp_path, []) == []


def test_a_source_that_was_not_passed(tmp_path):
    with pytest.raises(RuleError, match=r"sources\.posts: .*pass the rows"):
        read(tmp_path)


@pytest.mark.parametrize("wrong", ["posts.csv", {"id": [1]}, 7])
def test_what_is_no_source(tmp_path, wrong):
    with pytest.raises(RuleError, match="Pass an iterable of mappings"):
        passed(tmp_path, wrong)


def test_rows_without_names(tmp_path):
    with pytest.raises(SourceError, match=r"row 1 is of type tuple.*values\(\)"):
        passed(tmp_path, [(1, "a")])


@pytest.mark.parametrize("arrow", [False, True])
def test_a_fault_midway_is_never_a_shorter_result(tmp_path, arrow):
    batch = pa.RecordBatch.from_pylist(OBJECTS)

    def failing():
        yield from [batch] if arrow else OBJECTS
        raise ConnectionError("postgresql://me:s3cret@db is gone")

    with pytest.raises(SourceError, match='source "posts" raised') as raised:
        passed(tmp_path, pa.RecordBatchReader.from_batches(batch.schema, failing()) if arrow else failing())
    assert "s3cret" not in str(raised.value)
    assert "is gone" in str(raised.value.__cause__)


def test_a_spent_generator_is_not_an_empty_site(tmp_path):
    rows = one_mapping_refilled()
    list(rows)
    with pytest.raises(SourceError, match="read already"):
        passed(tmp_path, rows)


def test_a_spent_built_in_iterator_is_not_an_empty_site(tmp_path):
    rows = iter(OBJECTS)
    assert passed(tmp_path, rows) == ROWS
    with pytest.raises(SourceError, match="read already"):
        passed(tmp_path, rows)


def tuples():
    return sqlite3.connect(":memory:").execute("SELECT 1 AS id, '007' AS slug UNION ALL SELECT 2, NULL")


ONE_SHOT = [
    one_mapping_refilled,
    cursor,
    tuples,
    lambda: csv.DictReader(["id,slug", "1,007", "2,"]),
    lambda: pa.Table.from_pylist(OBJECTS).to_reader(),
]


@pytest.mark.parametrize("make", ONE_SHOT)
def test_an_iterator_gives_the_same_rows_to_another_site(tmp_path, make):
    rows = make()
    assert passed(tmp_path, rows) == passed(tmp_path, rows) == ROWS


@pytest.mark.parametrize("make", [tuples, lambda: iter(OBJECTS)])
def test_an_iterator_serves_builds_and_look_ups(make_site, make):
    site = make_site(ROUTE, posts=make())
    assert site.build().urls == 1
    assert site.resolve("/007/").status == 200
    assert site.build().urls == 1


def test_a_cursor_that_was_executed_again_gives_its_new_rows(tmp_path):
    rows = tuples()
    assert passed(tmp_path, rows) == ROWS
    rows.execute("SELECT 3 AS id, 'a' AS slug UNION ALL SELECT 4, 'b'")
    assert passed(tmp_path, rows) == [("3", "a"), ("4", "b")]
    rows.connection.close()
    assert passed(tmp_path, rows) == [("3", "a"), ("4", "b")]


def test_each_forked_process_gets_all_of_an_iterators_rows(make_site, tmp_path):
    (tmp_path / "posts.csv").write_text("slug\na\n")
    with (tmp_path / "posts.csv").open() as file:
        site = make_site(ROUTE, posts=csv.DictReader(file))
        for _ in range(2):
            if not (child := os.fork()):
                try:
                    os._exit(site.resolve("/a/").status - 200)
                finally:
                    os._exit(2)
            assert os.waitpid(child, 0)[1] == 0
        assert site.resolve("/a/").status == 200


class Post:
    def __init__(self, id, title):
        self.id, self.title = id, title

    def slug(self):
        return self.title and self.title.lower()


def test_rows_that_are_objects(tmp_path):
    row = namedtuple("Row", "id slug")
    assert passed(tmp_path, [Post(1, "007"), Post(2, None)]) == ROWS
    assert passed(tmp_path, [row(1, "007"), SimpleNamespace(id=2)]) == ROWS


def test_a_fault_in_a_property_is_no_empty_value(tmp_path):
    class Broken(Post):
        slug = property(Post.slug)

    with pytest.raises(SourceError, match=r"raised AttributeError at .*test_objects.py, line \d+"):
        passed(tmp_path, [Broken(1, "a"), Broken(2, 7)])


DJANGO = """
import pathlib, sys, django
from django.conf import settings
settings.configure(DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": sys.argv[1] + "/db"}})
django.setup()
from django.db import connection, models, transaction
from tests.sources.tables import read

class Post(models.Model):
    slug = models.TextField()
    class Meta:
        app_label = "blog"

with connection.schema_editor() as editor:
    editor.create_model(Post)
query = Post.objects.values("id", "slug")
with transaction.atomic():
    for slug in "ab":
        Post.objects.create(slug=slug)
        print(read(pathlib.Path(sys.argv[1]), objects={"posts": query}))
"""


def test_a_django_query_is_read_afresh_within_the_callers_transaction(tmp_path):
    done = subprocess.run([sys.executable, "-c", DJANGO, tmp_path], cwd=ROOT, capture_output=True, text=True)
    assert done.stdout.splitlines() == ["[('1', 'a')]", "[('1', 'a'), ('2', 'b')]"], done.stderr
