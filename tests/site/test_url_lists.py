"""A sitemap from a list of URLs, with no rule file."""

import io
import os
import random
import re
import subprocess
import sys
from threading import Thread

import pandas as pd
import pyarrow as pa
import pytest

import sitecanon
from tests import running
from tests.sites import ORIGIN, entries, live_files, paths


def build(folder, content, *flags, name="urls.csv"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return running.sitecanon("build", name, "--origin", ORIGIN, "--json", *flags, cwd=folder)


@pytest.mark.parametrize(
    ("given", "listed"),
    [
        (" /a ", "/a"),
        ("a/b.html", "/a/b.html"),
        (ORIGIN, "/"),
        ("www.example.com/a", "/a"),
        ("HTTPS://WWW.EXAMPLE.COM:443/A/./b/../c#top", "/A/c"),
        ("https://me:secret@www.example.com/a", "/a"),
        ("/tag/über/?q=a b&x='", "/tag/%C3%BCber/?q=a%20b&x=%27"),
        ("/%7Euser/%c3%bc/%2f", "/~user/%C3%BC/%2F"),
        ("/100%/a|b[0]", "/100%25/a%7Cb%5B0%5D"),
    ],
)
def test_a_url_is_normalised_and_encoded_once(out, given, listed):
    assert sitecanon.build_urls([given, listed], origin=ORIGIN, out=out).excluded == {"duplicate": 1}
    assert paths(out) == {listed}


def test_sql_and_python_normalise_alike(tmp_path):
    """A space before a URL sends it to Python, and means nothing there."""
    rng = random.Random(2)
    parts = [*"///..aZ9-_~!$&'()*+,;=:@?%ü水 ", "%2F", "%2E", "%41", "%C3%BC", "%c3", "%25", "%3F", "%27"]
    urls = [rng.choice([ORIGIN, ""]) + "/" + "".join(rng.choices(parts, k=rng.randint(0, 6))) for _ in range(20_000)]
    for name, pad in (("sql", ""), ("python", " ")):
        sitecanon.build_urls([{"url": pad + url} for url in urls], origin=ORIGIN, out=tmp_path / name)
    assert paths(tmp_path / "sql") == paths(tmp_path / "python")


def test_other_hosts_and_what_is_no_url_are_reported_and_left_out(tmp_path, out):
    lines = ["/a", "https://me:pw@other.example.org/b", "http://www.example.com/c", "mailto:me@example.com", "Total"]
    sound = {f"/{n}" for n in range(10)}
    run = build(tmp_path, "\n".join([*lines, *sound]), name="urls.txt")
    assert (paths(out), run.json["excluded"]) == ({"/a", *sound}, {"invalid_url": 2, "other_host": 2})
    assert "https://other.example.org/b" in run.stderr and "pw" not in run.stderr


def test_standard_input_gets_the_same_safe_publishing(tmp_path, out):
    def pipe(count):
        urls = "".join(f"/{n}\r\n" for n in range(count))
        return running.sitecanon("build", "-", "--origin", ORIGIN, stdin=urls, cwd=tmp_path)

    assert pipe(100).returncode == 0
    before = live_files(out)
    assert [pipe(count).returncode for count in (100, 10, 0)] == [0, 3, 3]
    assert live_files(out) == before


def test_a_list_can_be_rolled_back_without_a_rule_file(tmp_path, out):
    for content in ("/a\n", "/a\n/b\n"):
        build(tmp_path, content, name="urls.txt")
    assert running.sitecanon("diff", "--out", out, "--json").json["added"] == 1
    assert running.sitecanon("rollback", "--out", out).returncode == 0
    assert paths(out) == {"/a"}


def test_a_table_as_a_spreadsheet_saves_it(tmp_path, out):
    rows = ["Export;;;;", "", " URL ;LastMod;LOCALE;Group;noindex", "/a;2025/3/4;en;12.0;", "/de/a;;de_DE;12;FALSE"]
    rows += [";;;;", "/fr/a;;fr;12;TRUE", "/plain;;;12;"]
    assert build(tmp_path, "\ufeff" + "\r\n".join(rows), "--x-default", "en").returncode == 0
    both = {"en": f"{ORIGIN}/a", "de-DE": f"{ORIGIN}/de/a", "x-default": f"{ORIGIN}/a"}
    assert entries(out) == {
        f"{ORIGIN}/a": {"lastmod": "2025-03-04", "alternates": both},
        f"{ORIGIN}/de/a": {"lastmod": None, "alternates": both},
        f"{ORIGIN}/plain": {"lastmod": None, "alternates": {}},
    }


@pytest.mark.parametrize(
    ("content", "setting"),
    [
        ("url,lastmod\n/ü,03/04/2025\n", ["--date-order", "mdy"]),
        ("url\n/ü\n".encode("cp1252"), ["--encoding", "cp1252"]),
    ],
)
def test_what_is_ambiguous_gets_a_message_that_names_the_setting(tmp_path, out, content, setting):
    run = build(tmp_path, content)
    assert (run.returncode, run.json["outcome"]) == (3, "failed") and setting[0] in run.stderr
    assert build(tmp_path, content, *setting).returncode == 0
    assert paths(out) == {"/%C3%BC"}


@pytest.mark.parametrize("name", ["urls.csv", "-"])
@pytest.mark.parametrize(
    ("content", "flags", "start"),
    [
        ("", [], "{}: the file is empty"),
        ("slug,date\na,2025\n", [], '{}: the header has no column "url"'),
        ("url,noindex\n/a,no\n/b,maybe\n", [], '{}, row 2: column "noindex" holds "maybe"'),
        ("url,locale\n/a,en\n/b,\n/c,english\n", [], '{}, row 3: column "locale": "english"'),
        ("url,locale\n/a,en\n/b\n", [], "{}, line 3: the header has 2 columns"),
        ("/a\n", ["--timezone", "Berlin"], '--timezone: "Berlin"'),
        ("/a\n", ["--encoding", "ansi2"], '--encoding: "ansi2"'),
        ("/a\n", ["--temp", "gone"], "--temp: "),
    ],
)
def test_errors_name_what_the_user_typed(tmp_path, name, content, flags, start):
    (tmp_path / "urls.csv").write_text(content)
    run = running.sitecanon("build", name, "--origin", ORIGIN, *flags, stdin=content, cwd=tmp_path)
    assert run.stderr.startswith("error: " + start.format("standard input" if name == "-" else name))


@pytest.mark.parametrize(
    ("header", "warnings"),
    [
        ("url,Lastmd,title", ['"Lastmd" is not used. If it stands for "lastmod"']),
        ("url,locale,title", ["There is no hreflang"]),
        ("url,lastmod,last_mod", []),
    ],
)
def test_a_column_that_seems_meant_and_has_no_effect(out, header, warnings):
    found = sitecanon.build_urls(io.BytesIO(f"{header}\n/a,,\n".encode()), origin=ORIGIN, out=out).warnings
    assert all(part in warning for part, warning in zip(warnings, found, strict=True))


@pytest.mark.parametrize(
    "header",
    ["url,no_index,Last Modified", "URL;No-Index;last_mod", "loc,noIndex,lastModified", "url,is_noindex,LASTMOD"],
)
def test_a_column_is_read_however_its_name_is_spelled(tmp_path, out, header):
    rows = "/a,,2025-03-04\n/b,yes,\n".replace(",", header[3])
    run = build(tmp_path, f"{header}\n{rows}")
    assert (run.json["warnings"], run.json["excluded"]) == ([], {"noindex": 1})
    assert entries(out) == {f"{ORIGIN}/a": {"lastmod": "2025-03-04", "alternates": {}}}


@pytest.mark.parametrize(
    ("columns", "value"),
    [
        *((columns, "yes") for columns in ("noindx,title", "robots noindex,title", "noindex,no_index")),
        ("robots,title", "false"),
    ],
)
def test_a_noindex_column_that_would_not_be_read_stops_the_build(tmp_path, out, columns, value):
    run = build(tmp_path, f"url,{columns}\n/a,,\n/b,{value},\n")
    assert (run.returncode, f'"{columns.partition(",")[0]}"' in run.stderr) == (2, True)
    assert not (out / "public").exists()


def test_other_columns_do_not_stop_it(tmp_path):
    assert build(tmp_path, "index,url,_id,reindex,robots\n0,/a,x,no,index follow\n").returncode == 0
    assert build(tmp_path, "url,noindex,noindex_reason\n/a,no,\n/b,yes,thin\n").returncode == 0


def test_a_path_in_the_origin_is_the_base_path(out):
    urls = ["/docs/", f"{ORIGIN}/docs/a", "/blog/"]
    result = sitecanon.build_urls(urls, origin=f"{ORIGIN}/docs/", out=out)
    assert (result.index_url, paths(out)) == (f"{ORIGIN}/docs/sitemap.xml", {"/docs/", "/docs/a"})
    with pytest.raises(sitecanon.RuleError, match="Give one of them"):
        sitecanon.build_urls(urls, origin=f"{ORIGIN}/docs/", base_path="/blog/", out=out)


def test_a_named_pipe(tmp_path, out):
    os.mkfifo(pipe := tmp_path / "pipe")
    Thread(target=pipe.write_text, args=["/a\n"], daemon=True).start()
    sitecanon.build_urls(pipe, origin=ORIGIN, out=out)
    assert paths(out) == {"/a"}


@pytest.mark.parametrize("column", [pd.Series, pa.array, lambda urls: pa.table({"link": urls})["link"]])
def test_one_column_in_hand(out, column):
    sitecanon.build_urls(column(["/a", "/b"]), origin=ORIGIN, out=out)
    assert paths(out) == {"/a", "/b"}


def test_a_mapping_is_not_taken_for_its_keys(out):
    with pytest.raises(sitecanon.RuleError, match="the list is of type dict"):
        sitecanon.build_urls({"/a": "2025-01-02"}, origin=ORIGIN, out=out)


def test_rows_in_hand(tmp_path):
    rows = [{"url": "/a", "lastmod": "2025-01-02"}]
    for index, given in enumerate([iter(rows), pa.Table.from_pylist(rows)]):
        sitecanon.build_urls(given, origin=ORIGIN, out=tmp_path / str(index))
        assert entries(tmp_path / str(index))[f"{ORIGIN}/a"]["lastmod"] == "2025-01-02"


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["urls.csv"], 2, "add --origin"),
        (["site.toml", "--origin", ORIGIN], 2, "--origin is for a list of URLs"),
        (["urls.csv", "--origin", "http://localhost"], 3, "--origin: localhost is a local or private address"),
        (["urls.csv", "--origin", ORIGIN], 2, 'Use "en-GB"'),
        (["urls.csv", "--origin", ORIGIN, "--timezone", "Mars"], 2, "is not a time zone"),
        (["missing.csv", "--origin", ORIGIN], 3, "error: missing.csv: No such file or directory. Check the path.\n"),
    ],
)
def test_mistakes(tmp_path, arguments, status, message):
    (tmp_path / "urls.csv").write_text("url,locale\n/a,en-UK\n")
    run = running.sitecanon("build", *arguments, cwd=tmp_path)
    assert run.returncode == status and message in run.stderr


@pytest.mark.parametrize(
    "content",
    [
        "Address,Content Type,Status Code\n{0}/a,text/html,200\n{0}/b,text/html,200\n",
        '"Internal - HTML"\n"Address";"Canonical"\n"{0}/a";"{0}/x"\n"{0}/b";"{0}/y"\n',
        "Top pages,Clicks,Impressions,CTR,Position\n{0}/a,12,340,3.53%,4.2\n{0}/b,1,20,5%,9\n",
        "Die häufigsten Seiten\tKlicks\n{0}/a\t12\n{0}/b\t1\n",
        "Title,Image,Address\nOne,{0}/x.jpg,{0}/a\nTwo,{0}/y.jpg,{0}/b\n",
    ],
    ids=["crawler", "title above", "Search Console", "in German", "named among others"],
)
def test_build_and_check_find_the_same_column_of_urls(tmp_path, out, content):
    assert build(tmp_path, content.format(ORIGIN)).json["warnings"] == []
    assert paths(out) == {"/a", "/b"}
    (tmp_path / "twice.csv").write_text(content.format(ORIGIN).replace("/b", "/a"))
    [finding] = sitecanon.check_sitemaps(tmp_path / "twice.csv").findings
    assert (finding.code, finding.url) == ("duplicate-url", f"{ORIGIN}/a")


@pytest.mark.parametrize(
    "content",
    [
        "old,new\n/a,/b\n",
        "slug,image\na,/a.jpg\n",
        f"image,slug\n{ORIGIN}/a.jpg,a\n",
        f"Permalink,path\n{ORIGIN}/a,/var/www/a.md\n",
        f"Page URL,Title,Link\n{ORIGIN}/a,A,{ORIGIN}/x\n",
    ],
)
def test_a_column_that_may_hold_other_urls_than_the_pages_is_not_guessed(tmp_path, content):
    done = build(tmp_path, content)
    assert (done.returncode, 'the header has no column "url"' in done.stderr) == (2, True)


def test_an_export_with_a_stray_line_is_not_read_as_a_list_of_whole_lines(tmp_path):
    done = build(tmp_path, f"Address,Status Code\n{ORIGIN}/a,200\nEnd of export\n")
    assert (done.returncode, "line 3: the header has 2 columns" in done.stderr) == (3, True)


@pytest.mark.parametrize(
    ("name", "content"),
    [("_redirects", "# None yet\n/a"), ("rules.txt", "# Moved\n/a /b 301\n/c/*\t/d\n"), ("_headers", "/*\n  A: b\n")],
)
def test_a_hosts_rules_are_not_taken_for_a_list(tmp_path, name, content):
    done = build(tmp_path, content, name=name)
    assert (done.returncode, "holds a host's rules" in done.stderr) == (2, True)


def test_a_list_is_built_without_importing_what_other_inputs_need(tmp_path):
    (tmp_path / "urls.csv").write_text("url,lastmod\n/a/,2025-01-01\n")
    command = [sys.executable, "-X", "importtime", *running.COMMAND[1:], "build", "urls.csv", "--origin", ORIGIN]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    imported = set(re.findall(r"sitecanon\.([\w.]+)", done.stderr))
    assert "pages.url_list" in imported
    assert not imported & {"policy.policy", "lookup.finder", "formats.sitemap.reader", "formats.tables.workbook"}
