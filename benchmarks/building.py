"""`sitecanon build` beside other generators. Each function gives measures by name; ratios are against the first."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import threading
from functools import partial
from pathlib import Path

from isal import igzip

from benchmarks import data
from benchmarks.installing import BASELINE, baseline_command, current_command
from benchmarks.measuring import in_turns, measure
from tests.servers.postgresql import postgresql
from tests.servers.wordpress import wordpress
from tests.sites import ORIGIN

PEERS = Path(__file__).parent / "peers"
OUT = data.WORK / "out"
MILLION = 1_000_000


def _emptied(folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def build(file, env=None, fresh=True, command=current_command):
    if fresh:
        _emptied(OUT)
    origin = [] if file.suffix == ".toml" else ["--origin", ORIGIN]
    return measure([*command(), "build", file, *origin, "--out", OUT, "--gzip", "--json"], env)


def _documents(folder):
    return (igzip.decompress(file.read_bytes()) for file in folder.rglob("*.xml.gz"))


def _contents(folder):
    """The number of URLs, a sum that depends on each of them but not on their order, and counts of links and media."""
    totals = [0] * 5
    for document in _documents(folder):
        urls = re.findall(rb"<loc>([^<]*)", document)
        found = len(urls), sum(map(hash, urls)), *map(document.count, (b"<xhtml:link", b"<image:loc", b"<video:title"))
        totals = [total + more for total, more in zip(totals, found, strict=True)]
    return totals


def peer(name, source):
    """Run a peer, and confirm that it wrote the URLs that sitecanon last did."""
    if not (PEERS / "node_modules").exists():
        subprocess.run(["npm", "install", "--silent", "--no-package-lock"], cwd=PEERS, check=True)
    program = ["node", PEERS / name] if name == "sitemap.js" else [sys.executable, PEERS / "writers.py", name]
    result = measure([*program, source, folder := _emptied(data.WORK / "peer")])
    assert _contents(folder) == _contents(OUT / "public"), f"{name} wrote other URLs"
    return result


def _baseline(file):
    """Build with the baseline commit, and confirm that it wrote the URLs that sitecanon last did."""
    ours = _contents(OUT / "public")
    result = build(file, command=baseline_command)
    assert _contents(OUT / "public") == ours, f"commit {BASELINE} wrote other URLs"
    return result


def _floor():
    finished = _emptied(data.WORK / "finished")
    for number, document in enumerate(_documents(OUT / "public")):
        (finished / f"{number}.xml").write_bytes(document)
    result = peer("floor", finished)
    shutil.rmtree(finished)
    return result


def beside(file, *peers, rows=None):
    """Give the runs of sitecanon, of the baseline commit and of each peer. Peers read `rows`, or else `file`."""
    ours = {"sitecanon": partial(build, file), f"commit {BASELINE}": partial(_baseline, file)}
    return ours | {name: partial(peer, name, rows or file) for name in peers}


def plain():
    """3 million URLs from CSV"""
    runs = beside(data.plain_list(3 * MILLION), "sitemap.js", "xml-sitemap-writer")
    return in_turns(runs | {"compressing and writing only": _floor}, rounds=5)


def small():
    """1,000 URLs from CSV"""
    return in_turns(beside(data.plain_list(1000), "sitemap.js"), rounds=15)


def django():
    """200,000 URLs from CSV"""
    file = data.plain_list(200_000)
    return in_turns({"sitecanon": partial(build, file), "Django": partial(peer, "django", file)}, rounds=1)


def hreflang():
    """1 million entries in 5 locales from CSV"""
    return in_turns(beside(data.hreflang_list(MILLION), "sitemap.js"))


def _given_finished_urls():
    with (finished := data.WORK / "finished.csv").open("wb") as file:
        file.write(b"url,lastmod\n")
        for document in _documents(OUT / "public"):
            file.writelines(
                b"%b,%b\n" % row for row in re.findall(rb"<loc>([^<]*)</loc>(?:<lastmod>([^<]*))?", document)
            )
    return peer("sitemap.js", finished)


def _drama(env=None):
    ours = partial(build, data.drama_site(MILLION), env)
    return in_turns({"sitecanon": ours, "sitemap.js, given the finished URLs": _given_finished_urls})


def sqlite():
    """The short-drama rules, 3 million URLs from SQLite"""
    return _drama()


def postgres():
    """The short-drama rules, 3 million URLs from PostgreSQL, which shares the cores"""
    with postgresql() as server:
        server.run(data.drama_sql(MILLION, postgresql=True))
        server.run("VACUUM ANALYZE")
        return _drama({"DATABASE_URL": server.url})


def scale():
    """hreflang entries at the default settings"""
    lists = {
        f"{millions} million{', shuffled, text keys' * shuffled}": data.hreflang_list(millions * MILLION, shuffled)
        for shuffled in (False, True)
        for millions in (1, 10)
    }
    runs = {name: partial(build, file) for name, file in lists.items()}
    *_, largest = lists.values()
    return in_turns(runs | {f"the same, commit {BASELINE}": partial(build, largest, command=baseline_command)})


def chinese():
    """3 million slugs from CSV"""
    sites = {"ASCII": data.posts_site(3 * MILLION), "Chinese": data.posts_site(3 * MILLION, "zh", slug=data.CHINESE)}
    return in_turns({name: partial(build, rules) for name, rules in sites.items()})


def rebuild():
    """10 million URLs, then 1,000 more"""

    def files():
        return {file.stat().st_ino for file in (OUT / "public").glob("*.gz")}

    def again():
        before = files()
        result = build(data.posts_site(10 * MILLION + 1000), fresh=False)
        assert (json.loads(result.stdout)["added"], len(before), len(files() - before)) == (1000, 200, 1)
        return result

    full = partial(build, data.posts_site(10 * MILLION))
    return in_turns({"full build": full, "rebuild, 1 of 201 files written": again})


def huge():
    """100 million URLs from CSV"""
    file, done, most = data.plain_list(100 * MILLION), threading.Event(), 0
    free = shutil.disk_usage(_emptied(OUT)).free

    def watch_disk():
        nonlocal most
        while not done.wait(1):
            most = max(most, free - shutil.disk_usage(data.WORK).free)

    threading.Thread(target=watch_disk, daemon=True).start()
    result = build(file, fresh=False)
    done.set()
    assert json.loads(result.stdout)["urls"] == 100 * MILLION
    kept = free - shutil.disk_usage(OUT).free
    return {f"sitecanon, with {most / 2**30:.1f} GiB of disk at most and {kept / 2**30:.1f} GiB kept": result}


_TAGS = """
INSERT IGNORE INTO wp_terms (term_id, name, slug) SELECT seq, seq, CONCAT('tag-', seq) FROM seq_1000_to_{last};
INSERT IGNORE INTO wp_term_taxonomy (term_taxonomy_id, term_id, taxonomy, description, count)
SELECT seq, seq, 'post_tag', '', 1 FROM seq_1000_to_{last}
"""
_YOAST = """
foreach (range(1000, {last}) as $id) {{
    $tags[$id] = ['wpseo_title' => "{{Tag}} $id", 'wpseo_noindex' => $id % 2 ? 'noindex' : 'default'];
}}
update_option('wpseo_taxonomy_meta', ['post_tag' => $tags], false);
"""


def yoast():
    """The rules of `init --wordpress`, for tags with Yoast's fields"""
    results = {}
    with wordpress() as blog, tempfile.TemporaryDirectory() as folder:
        measure([*current_command(), "init", "--wordpress", blog.database.url], cwd=folder)
        for tags in (2000, 20_000, 60_000):
            blog.database.run(_TAGS.format(last=999 + tags))
            blog.php(_YOAST.format(last=999 + tags))
            results[f"{tags:,} tags"] = run = build(Path(folder, "site.toml"), {"DATABASE_URL": blog.database.url})
            assert json.loads(run.stdout)["excluded"]["noindex"] == tags // 2
    return results
