"""Oversized and endless input ends the command, within a cap on memory, with a message that names it."""

import gzip
import resource
import subprocess
import zipfile

import pytest

from tests.net.serving import serving
from tests.running import COMMAND
from tests.sites import ORIGIN, write_rules

pytestmark = pytest.mark.heavy

GIB = 2**30
URLSET = b'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">'
BUILD = ("--origin", ORIGIN, "--dry-run", "--threads", "2")
UNCLOSED = "".join(f"<p><font color=#{n}>row" for n in range(8000))
API = '[routes.a]\npaths = ["/{{slug}}"]\nsource = "posts"\n[sources.posts.api]\nurl = "{}"\npage = "page"'


@pytest.fixture
def run(tmp_path):
    (tmp_path / "urls.txt").write_text(f"{ORIGIN}/a\n")

    def capped(*args, **options):
        def cap():
            resource.setrlimit(resource.RLIMIT_DATA, (GIB, GIB))

        command = [*COMMAND, *map(str, args)]
        done = subprocess.run(command, cwd=tmp_path, preexec_fn=cap, capture_output=True, timeout=120, **options)
        return done.returncode, (done.stdout + done.stderr).decode()

    return capped


def bomb(file, start, unit):
    """It unpacks to 2 GiB."""
    file.write_bytes(gzip.compress(start) + gzip.compress(unit * (2**20 // len(unit))) * 2048)


def huge(file):
    with file.open("wb") as stream:
        stream.truncate(2 * GIB)


@pytest.mark.parametrize(("start", "unit"), [(b"<url><loc>", b"a"), (b"", b" "), (b"<url>", b"<a/>"), (b"", b"<a>")])
def test_a_sitemap_as_a_list(run, tmp_path, start, unit):
    bomb(tmp_path / "old.xml.gz", URLSET + start, unit)
    status, said = run("build", "old.xml.gz", *BUILD)
    assert (status, "old.xml.gz is damaged (it goes on for over 4 MiB" in said) == (3, True), said


def test_a_sitemap_in_the_sites_folder(run, tmp_path):
    bomb(tmp_path / "sitemap.xml", URLSET, b"<url><loc>/a</loc></url>")
    status, said = run("build", "urls.txt", *BUILD, "--into", ".")
    assert (status, "sitemap.xml is damaged (it unpacks to over 256 MiB)" in said) == (0, True), said


@pytest.mark.parametrize(
    "args",
    [("build",), ("check", "urls.txt", "--baseline"), ("check", "urls.txt", "--moved", "--map")],
    ids=["rule file", "baseline", "map"],
)
def test_a_file_that_is_read_whole(run, tmp_path, args):
    huge(tmp_path / "huge.toml")
    status, said = run(*args, "huge.toml")
    assert status == 2 and "huge.toml" in said and "larger than" in said, said


def test_a_spreadsheet(run, tmp_path):
    with zipfile.ZipFile(tmp_path / "list.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", bytes(513 * 2**20))
    status, said = run("build", "list.xlsx", *BUILD)
    assert (status, "list.xlsx: it unpacks to over 512 MiB" in said) == (3, True), said


def test_a_pipe_with_no_end(run):
    with subprocess.Popen(["yes", "/a"], stdout=subprocess.PIPE) as endless:
        status, said = run("build", "-", *BUILD, stdin=endless.stdout)
        endless.kill()
    assert (status, "standard input goes on past 4 GiB" in said) == (3, True), said


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_folder_with_a_page_of_unclosed_formatting_and_a_huge_robots_txt(run, tmp_path, encoding):
    (tmp_path / "index.html").write_text("<p>Home")
    (tmp_path / "rows.html").write_text(UNCLOSED, encoding)
    huge(tmp_path / "robots.txt")
    status, said = run("build", ".", *BUILD, "--into", ".")
    assert (status, "2 URLs" in said, "rows.html has so many unclosed" in said) == (0, True, True), said


def test_a_crawl_that_meets_such_a_page(run):
    pages = {"/": '<a href="/rows">a</a><a href="/other">b</a>', "/rows": UNCLOSED, "/other": '<a href="/dead">c</a>'}

    def answer(request):
        return 200 if request.path in pages else 404, {"Content-Type": "text/html"}, pages.get(request.path, "")

    with serving(answer) as server:
        status, said = run("check", server.url, "--crawl", "--rate", 0)
    assert status == 1 and "/dead" in said, said
    assert f"{server.url}/rows\n  1 page [page-too-large]\n  The page has so many unclosed" in said, said


def test_an_api_page_of_countless_objects(run, tmp_path):
    with serving(lambda request: (200, {}, b"[" + b"{}," * 20_000_000 + b"{}]")) as server:
        status, said = run("build", write_rules(tmp_path, API.format(server.url)))
    assert (status, 'source "posts", page 1: the answer holds over' in said) == (3, True), said
