"""`build --into`, killed at every step and raced, while a reader follows the index."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count

import pytest

from tests.publish.killer import killed_builds
from tests.publish.shop import HASHED, STABLE, crawl, files, urls
from tests.running import sitecanon

pytestmark = [pytest.mark.heavy, pytest.mark.parametrize("names", [STABLE, HASHED])]

OLD, GROWN, SHRUNK = range(3, 10), range(1, 12), range(5, 10)
"""In files of three URLs, either change moves URLs from one file to another."""
NO_GRACE = "[publish]\ngrace_hours = 0"


@pytest.fixture
def site(shop, names):
    shop.configure(files=names, max_urls=3)
    (folder := shop.folder / "site").mkdir()
    (folder / "sitemap-notes-1.xml").write_text("<urlset/>")
    return folder


def build(shop, site, ids):
    shop.stock(ids)
    shop.wait(minutes=1)
    shop.site().build(into=site)


def listed(site):
    return crawl(lambda path: (site / path[1:]).read_bytes())


def assert_tidy(site):
    """Beside the site's own file, there are only the index and the files that it names."""
    read = []
    crawl(lambda path: read.append(path) or files(site)[path])
    assert files(site).keys() == {*read, "/sitemap-notes-1.xml"}


@contextmanager
def reader(site, names):
    """Yields the URLs of each walk. Under stable names, a walk counts only if the index stood still meanwhile."""
    walks, stop = [], threading.Event()

    def index_version():
        status = (site / "sitemap.xml").stat()
        return status.st_ino, status.st_mtime_ns

    def walk():
        while not stop.wait(0.001):
            version = index_version()
            try:
                found = listed(site)
            except FileNotFoundError as error:
                found = error
            if names == HASHED or version == index_version():
                walks.append(found)

    with ThreadPoolExecutor(1) as thread:
        walking = thread.submit(walk)
        try:
            yield walks
        finally:
            stop.set()
        walking.result()


@pytest.mark.parametrize(("new", "after"), [(SHRUNK, SHRUNK), (GROWN, range(2, 10))])
def test_a_run_killed_at_any_step_leaves_one_whole_release_and_the_next_tidies_up(shop, site, names, new, after):
    build(shop, site, OLD)
    start, seen = site.rename(shop.folder / "start"), []
    with killed_builds(shop) as build_until:
        for step in count(1):
            shutil.copytree(start, site)
            shop.stock(new)
            with reader(site, names) as walks:
                was_killed = build_until(step, into=site)
            seen.append(listed(site))
            assert all(walk in (urls(OLD), urls(new)) for walk in (*walks, seen[-1])), step
            if not was_killed:
                break
            build(shop, site, after)
            assert listed(site) == urls(after)
            assert b"2026-06-01T00:01:00" not in (site / "sitemap.xml").read_bytes() or after != new
            if names == HASHED:
                shop.wait(hours=49)
                build(shop, site, after)
            assert_tidy(site)
            shutil.rmtree(site)
    assert seen.count(urls(OLD)) > 5 and seen.count(urls(new)) > 1


def test_two_runs_in_a_row_that_are_killed_leave_one_whole_release(shop, site):
    shop.configure(more=NO_GRACE)
    build(shop, site, OLD)
    with killed_builds(shop) as build_until:
        for step in range(10, 60, 3):
            for ids, fatal in ((GROWN, step), (OLD, 70 - step)):
                shop.stock(ids)
                build_until(fatal, into=site)
                assert listed(site) in (urls(OLD), urls(GROWN)), step
    build(shop, site, GROWN)
    assert_tidy(site)


def test_a_rollback_killed_at_any_step_leaves_one_whole_release_and_can_be_repeated(shop, site):
    shop.configure(more=NO_GRACE)
    shop.build(OLD, into=site)
    good = shop.releases().live().id
    bad = shop.build(GROWN, into=site).release
    with killed_builds(shop) as run_until:
        for step in count(1):
            if not run_until(step, "rollback", out=shop.out, into=site):
                break
            assert listed(site) in (urls(OLD), urls(GROWN)), step
            assert (shop.releases().rollback().release, listed(site)) == (good, urls(OLD))
            assert_tidy(site)
            shop.releases().rollback(bad)
    assert step > 5


def test_of_racing_builds_each_publishes_whole_or_ends_as_locked(shop, site, names):
    versions = [range(start, 300 + start) for start in (1, 5, 9)]
    shop.configure(max_urls=10)
    build(shop, site, versions[0])
    for number, ids in enumerate(versions):
        shop.stock(ids)
        (folder := shop.folder / str(number)).mkdir()
        shutil.copy(shop.rules, folder)
        shutil.copy(shop.folder / "items.csv", folder)

    def run(number):
        rules = shop.folder / str(number % 3) / "site.toml"
        return sitecanon("build", rules, "--into", site, "--json", stdin="").json["outcome"]

    with reader(site, names) as walks, ThreadPoolExecutor(3) as threads:
        outcomes = list(threads.map(run, range(15)))
    assert {"published", "locked"} <= set(outcomes) <= {"published", "unchanged", "locked"}
    assert walks and all(walk in map(urls, versions) for walk in walks)
