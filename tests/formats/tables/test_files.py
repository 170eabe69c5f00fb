import csv
import io
import json
import os
import random
from datetime import UTC, date, datetime
from decimal import Decimal
from itertools import islice

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sitecanon.errors import RuleError, SourceError
from sitecanon.formats.tables import delimited
from tests.sources.tables import read

ROWS = [("1", "007"), ("2", "NA"), ("3", "水壶")]
OBJECTS = [{"id": int(number), "slug": slug} for number, slug in ROWS]
LINES = "".join(json.dumps(row) + "\n" for row in OBJECTS)


def read_file(folder, name, content, settings="", **options):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read(folder, f'file = "{name}"\n{settings}', **options)


def urls(folder, name, content):
    return [url for (url,) in read_file(folder, name, content, columns=["url"])]


def xlsx(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def parquet(table, **options):
    pq.write_table(table, saved := io.BytesIO(), **options)
    return saved.getvalue()


@pytest.fixture
def small_blocks(monkeypatch):
    """Puts a block's edge inside most rows."""
    monkeypatch.setattr("sitecanon.formats.tables.file.BLOCK", 97)
    monkeypatch.setattr("sitecanon.formats.tables.json_document.BLOCK", 7)


FORMATS = {
    "csv": "id,slug\n1,007\n2,NA\n3,水壶\n",
    "tsv": "id\tslug\n1\t007\n2\tNA\n3\t水壶\n",
    "json": json.dumps(OBJECTS, indent=1),
    "wrapped.json": json.dumps({"count": 3, "errors": [], "tags": ["a"], "data": OBJECTS}),
    "jsonl": LINES,
    "parquet": parquet(pa.Table.from_pylist(OBJECTS)),
    "xlsx": xlsx(Posts=[("id", "slug"), *((row["id"], row["slug"]) for row in OBJECTS)]),
}


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("name", ["posts [1]*.{}", "no-suffix"])
def test_every_format_is_told_by_content_and_keeps_text(tmp_path, kind, name):
    assert read_file(tmp_path, name.format(kind), FORMATS[kind]) == ROWS


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffid,slug\r\n1,007\r\n2,NA\r\n3,水壶",
        "id,slug\r1,007\r2,NA\r3,水壶\r",
        "id;slug\n1;007\n;\n2;NA\n;;;\n \n\n3;水壶\n",
        "\ufeffsep=;\nid;slug\n1;007\n2;NA\n3;水壶\n",
        "id|slug\n1|007\n2|NA\n3|水壶\n",
        ' ID , "Slug"\n1,007\n2,NA\n3,水壶\n',
        "Posts, as of March, by id\n\nid;slug\n1;007\n2;NA\n3;水壶\n",
        'Posts,,\n,,\n,id,slug\n,"1","007"\n,2,NA\n,3,水壶\n',
        'id,slug,"long\nname"\n1,007,"a\n\nb"\n2,NA,5" disk\n3,水壶,"say ""hi"""\n',
    ],
)
def test_csv_as_people_save_it(tmp_path, text):
    assert read_file(tmp_path, "posts.csv", text) == ROWS


def test_the_quick_test_of_quotes_changes_nothing(tmp_path, monkeypatch):
    def outcome(content):
        try:
            return read_file(tmp_path, "a.csv", content)
        except SourceError as error:
            return str(error)

    chance = random.Random(1)
    cells = ["a", "", '"a"', '""', '"a,""b"""', '"a\nb"', 'a"b', '"a"b', '"a\nb"c', '"', '"a""']
    rows = (",".join(chance.choices(cells, [6] * 6 + [1] * 5, k=2)) + "\n" for _ in range(10**4))
    files = ["id,slug\n" + "1,a\n" * 100 + "".join(islice(rows, 4)) for _ in range(100)]
    quick = list(map(outcome, files))
    monkeypatch.setattr(delimited, "_is_plainly_quoted", lambda *_: False)
    assert quick == list(map(outcome, files))
    assert 10 < sum("a quote opens" in result for result in quick) < 90


def test_quotes_after_a_space(tmp_path):
    text = 'id, slug\n1, "a, ""b"""\n2, "c"\n'
    assert read_file(tmp_path, "posts.csv", text) == [("1", ' a, "b"'), ("2", " c")]


def test_a_row_that_is_blank_only_in_the_columns_used_is_still_a_row(tmp_path):
    assert read_file(tmp_path, "posts.csv", "id,slug,title\n,,Untitled\n,,\n") == [("", "")]


@pytest.mark.parametrize("seed", range(5))
def test_any_text_survives_csv_and_json_across_blocks(tmp_path, small_blocks, seed):
    chance = random.Random(seed)
    rows = [(str(n * 1001), "".join(chance.choices('ab,;"\n\\ é水{]', k=chance.randrange(40)))) for n in range(200)]
    csv.writer(written := io.StringIO()).writerows([("id", "slug"), *rows])
    objects = [{"id": int(number), "slug": slug} for number, slug in rows]
    assert read_file(tmp_path, "a.csv", written.getvalue()) == rows
    assert read_file(tmp_path, "a.json", json.dumps({"n": 1.25e30, "rows": objects})) == rows
    assert read_file(tmp_path, "a.jsonl", "\n".join(map(json.dumps, objects))) == rows


MANY = "id,slug\n" + "".join(f"{n},post-{n}\n" for n in range(2, 100))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", MANY + "100", "line 100: the header has 2 columns, but this row has 1"),
        ("a.csv", MANY + "100,a,b\n101,c\n", "line 100: the header has 2 columns, but this row has 3"),
        ("a.csv", 'Title\nid,slug\n1,"a\nb"\n\n2\n', "line 6: the header has 2"),
        ("a.csv", MANY + '100,"cut', "line 100: a quote opens"),
        ("a.csv", MANY + '100,"open\n' + MANY, "line 100: a quote opens"),
        ("a.csv", MANY + '100,"open\n101,b\n102,"c"\n', "line 100: a quote opens"),
        ("a.csv", "", "empty"),
        ("a.xml", '<?xml version="1.0"?>\n<urlset>\n</urlset>', "not a list or a table"),
        ("a.csv", "<html>\n<h1>502 Bad Gateway</h1>\n</html>", "not a list or a table"),
        ("a.txt", "{\\rtf1\\ansi\n/about\\\n}", "not a list or a table"),
        ("a.csv", b"\x1f\x8b\x08", "gunzip"),
        ("a.jsonl", LINES * 9 + '\n{"id": 4, "sl', "line 29: .* not a whole JSON object"),
        ("a.jsonl", LINES + "null\n", "line 4: "),
        ("a.json", '[{"id": 1, "slug": "a"},\n', "line 2: not valid JSON"),
        ("a.json", '[{"id": 1, "slug": "a"}]\n[]', "line 2: not valid JSON"),
        ("a.json", "[" * 100_000, "not valid JSON"),
        ("a.json", '{"a": [{"id": 1}], "b": [{"id": 2}]}', r"several arrays \(a, b\)"),
        ("a.json", "[[1, 2]]", "row 1 is of type list"),
        ("a.json", '[{"id": 1,\n"slug": "\\ud800"}]', "line 2: .*ud800 is half of a character"),
        ("a.json", '[{"id": 1,\n"slug": "\\ud800", "more": 1}]', "line 2: .*ud800 is half of a character"),
        ("a.json", '{"rows": [{"id": 1, "slug": "a"}], "rows": [{"id": 2, "slug": "b"}]}', "names a key twice"),
        ("a.parquet", FORMATS["parquet"][:-9], "not a whole Parquet"),
        ("a.xlsx", FORMATS["xlsx"][:-99], "not a whole xlsx"),
    ],
    ids=lambda value: str(value)[-25:],
)
def test_damage_is_an_error_with_its_place(tmp_path, small_blocks, name, content, message):
    with pytest.raises(SourceError, match=f"{name}.*{message}"):
        read_file(tmp_path, name, content)


def test_json_cut_anywhere_is_an_error(tmp_path):
    whole = FORMATS["wrapped.json"]
    for end in range(len(whole)):
        with pytest.raises(SourceError):
            read_file(tmp_path, "a.json", whole[:end])


def test_a_missing_file_and_a_pipe(tmp_path):
    with pytest.raises(SourceError, match=r"gone\.csv: No such file"):
        read(tmp_path, 'file = "gone.csv"')
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(SourceError, match="not a regular file"):
        read(tmp_path, 'file = "pipe"')


@pytest.mark.parametrize("encoding", ["gb18030", "utf-16"])
@pytest.mark.parametrize("text", [FORMATS["csv"], json.dumps(OBJECTS, ensure_ascii=False)])
def test_another_encoding_needs_its_setting(tmp_path, encoding, text):
    with pytest.raises(SourceError, match=r"not UTF-8.*encoding = .*--encoding"):
        read_file(tmp_path, "posts", text.encode(encoding))
    assert read_file(tmp_path, "posts", text.encode(encoding), f'encoding = "{encoding}"') == ROWS


def test_an_unknown_encoding(tmp_path):
    with pytest.raises(RuleError, match=r'sources\.posts\.encoding: "hex" is not an encoding'):
        read_file(tmp_path, "a.csv", FORMATS["csv"], 'encoding = "hex"')


LISTED = ["https://example.com/a,b", "/c;d", "/e"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "https://example.com/a,b\r\n\r\n/c;d\r\n# A comment\r\n/e"),
        ("stdin", "https://example.com/a,b\n/c;d\n/e\n"),
        ("a.txt", "Our pages\n\nhttps://example.com/a,b\n/c;d\n/e\n"),
        ("a.csv", '"https://example.com/a,b"\n/c;d\n;;\n/e\n'),
        ("a.csv", "URL\nhttps://example.com/a,b\n/c;d\n/e\n"),
        ("a.csv", "Address\nhttps://example.com/a,b\n/c;d\n/e\n"),
        ("a.txt", "loc\tlastmod\nhttps://example.com/a,b\t\n/c;d\t\n/e\t\n"),
        ("a.json", json.dumps(LISTED)),
        ("a.json", json.dumps({"urls": LISTED})),
        ("a.jsonl", "\n".join(map(json.dumps, LISTED))),
        ("a.jsonl", "\n".join(json.dumps({"Loc": url}) for url in LISTED)),
        ("a.xlsx", xlsx(Pages=[(), *((None, url) for url in LISTED)])),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_list_is_the_column_url(tmp_path, name, content):
    assert urls(tmp_path, name, content) == LISTED


def test_a_url_is_not_taken_for_the_header(tmp_path):
    assert urls(tmp_path, "a.txt", "/a\n/search?fields=id,url\n/b\n") == ["/a", "/search?fields=id,url", "/b"]


def test_relative_paths_are_not_taken_for_a_heading(tmp_path):
    assert urls(tmp_path, "a.txt", "about\nblog/one\ncontact\n") == ["about", "blog/one", "contact"]


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.csv", "/a,en\n/b,de\n"), ("stdin", "/a,2025-01-02\n"), ("a.xlsx", xlsx(Pages=[("/a", "en")]))],
    ids=["csv", "stdin", "xlsx"],
)
def test_several_columns_need_a_header(tmp_path, name, content):
    with pytest.raises(SourceError, match="no header names them"):
        urls(tmp_path, name, content)


def test_a_table_without_the_column_names_those_that_it_has(tmp_path):
    with pytest.raises(RuleError, match=r'no column "url".*address, changed'):
        urls(tmp_path, "a.csv", "Export\naddress,changed\n1 Main Street,2025-01-02\n")


@pytest.mark.parametrize("write", [json.dumps, lambda rows: "\n".join(map(json.dumps, rows))])
def test_a_key_that_only_a_late_row_has(tmp_path, write):
    rows = [{"id": n} for n in range(9000)] + [{"ID": 9000, "slug": ["a", "é"]}]
    found = read_file(tmp_path, "posts", write(rows))
    assert (len(found), found[0], found[-1]) == (9001, ("0", ""), ("9000", '["a","é"]'))


def test_no_rows(tmp_path):
    assert read_file(tmp_path, "a.json", "[]") == []
    assert read_file(tmp_path, "a.csv", "id,slug") == []
    assert read_file(tmp_path, "a.csv", "id,slug", "sql = \"FROM file WHERE id > 1 AND lower(slug) = 'a'\"") == []


MOMENT = datetime(2025, 1, 2, 3, 4, 5, 678, UTC)


@pytest.mark.parametrize(
    ("array", "texts"),
    [
        (pa.array([12.0, 0.5, float("nan"), None, 1e15]), ["12", "0.5", "", "", "1000000000000000"]),
        (pa.array([True, False, None]), ["1", "0", ""]),
        (pa.array([2**64 - 1], pa.uint64()), [str(2**64 - 1)]),
        (pa.array([Decimal("12.00"), Decimal("0.50")]), ["12", "0.50"]),
        (pa.array([Decimal(0), Decimal("1e-8")], pa.decimal128(12, 8)), ["0", "1E-8"]),
        (pa.array([date(2025, 1, 2)]), ["2025-01-02"]),
        (pa.array([MOMENT, None]), ["2025-01-02T03:04:05+00:00", ""]),
        (pa.array([MOMENT], pa.timestamp("ns", "Asia/Shanghai")), ["2025-01-02T11:04:05+08:00"]),
        (pa.array([MOMENT.replace(tzinfo=None)]), ["2025-01-02T03:04:05"]),
        (pa.array(["a", "b", "a"]).dictionary_encode(), ["a", "b", "a"]),
        (pa.array([["a", "é"], [], None]), ['["a","é"]', "[]", ""]),
        (pa.array([b"a", b"\xff"]), ["a", "\ufffd"]),
        (pa.array([bytes(16)], pa.uuid()), ["00000000-0000-0000-0000-000000000000"]),
        (pa.nulls(1), [""]),
    ],
    ids=lambda value: str(getattr(value, "type", "")),
)
def test_parquet_types(tmp_path, array, texts):
    content = parquet(pa.table({"slug": array}), row_group_size=2)
    assert read_file(tmp_path, "a.parquet", content, columns=["slug"]) == [(text,) for text in texts]


def test_sheets(tmp_path):
    book = xlsx(
        Notes=[("Read me",)],
        Empty=[],
        Posts=[
            ("All posts",),
            (),
            (None, " ID ", "Slug"),
            (None, 12.0, datetime(2025, 1, 2, 3, 4)),
            (),
            (None, 13, "b"),
        ],
        Old=[("id", "slug"), (1, date(2020, 1, 2))],
    )
    assert read_file(tmp_path, "a.xlsx", book) == [("12", "2025-01-02T03:04:00"), ("13", "b")]
    assert read_file(tmp_path, "a.xlsx", book, 'sheet = "old"') == [("1", "2020-01-02")]
    with pytest.raises(SourceError, match='Did you mean "Posts"'):
        read_file(tmp_path, "a.xlsx", book, 'sheet = "Post"')


TYPED = [{"id": 9, "name": "007", "draft": True, "note": None}, {"id": 10, "name": "010", "draft": False, "note": None}]


@pytest.mark.parametrize(
    "content",
    [
        "Report\n ID ;Name;Draft;Note\n9;007;TRUE;\n10;010;FALSE;\n",
        json.dumps(TYPED),
        "\n".join(map(json.dumps, TYPED)),
        parquet(pa.Table.from_pylist(TYPED)),
        xlsx(Posts=[list(TYPED[0]), *(list(row.values()) for row in TYPED)]),
    ],
    ids=["csv", "json", "jsonl", "parquet", "xlsx"],
)
def test_sql_means_the_same_for_every_format(tmp_path, content):
    condition = "id > 9 AND draft = 'false' AND NOT draft AND draft = 0 AND note IS NULL"
    sql = f'sql = "SELECT id, name AS slug FROM file WHERE {condition};"'
    assert read_file(tmp_path, "posts", content, sql) == [("10", "010")]


@pytest.mark.parametrize(
    ("sql", "fault", "message"),
    [
        ("SELEC 1", RuleError, "syntax error"),
        ("DROP VIEW file", RuleError, "not one SELECT"),
        ("SELECT id, slag FROM file", SourceError, "slag"),
        ("SELECT id, slug::INT AS slug FROM file", SourceError, "NA"),
    ],
)
def test_faulty_sql(tmp_path, sql, fault, message):
    with pytest.raises(fault, match=rf"sources\.posts\.sql: .*{message}"):
        read_file(tmp_path, "a.csv", FORMATS["csv"], f'sql = "{sql}"')


def test_sql_does_not_hide_damage(tmp_path):
    with pytest.raises(SourceError, match="line 100"):
        read_file(tmp_path, "a.csv", MANY + "100", 'sql = "FROM file LIMIT 1"')


def test_nan_in_json_is_a_gap_and_in_a_string_is_text(tmp_path):
    rows = [{"id": 1, "slug": float("nan")}, {"id": 2**70, "slug": 'a": NaN, \\'}, {"id": 3, "slug": "NaN"}]
    assert read_file(tmp_path, "a.json", json.dumps(rows)) == [("1", ""), (str(2**70), 'a": NaN, \\'), ("3", "NaN")]
