"""How entries are cut into files, and how little a change disturbs them."""

import gzip
import random
from datetime import UTC, datetime

import pyarrow as pa
import pytest

import sitecanon
from tests.sites import ORIGIN, entries, live_files, paths, shards

ITEMS = '[routes.item]\npaths = ["/{slug}/"]\nsource = "items"\nnoindex_if = ["off"]\n'


def items(ids, off=()):
    return pa.table({"id": ids, "slug": [f"item-{n}" for n in ids], "off": [int(n in off) for n in ids]})


def counts(out):
    return [document.count(b"<url>") for document in shards(out).values()]


def differing(before, after):
    return {path for path in before | after if before.get(path) != after.get(path)}


def test_removing_an_early_row_among_130000_changes_one_shard(make_site, out):
    make_site(ITEMS, items=items(range(1, 130_001))).build()
    before = shards(out)
    assert counts(out) == [50_000, 50_000, 30_000]
    result = make_site(ITEMS, items=items([1, *range(3, 130_001)])).build()
    assert (result.added, result.removed, result.changed) == (0, 1, 0)
    assert differing(before, shards(out)) == {"/sitemap-item-1.xml"}


@pytest.mark.parametrize(("gone", "left"), [(range(11, 21), (1, 3, 4)), (range(1, 11), (2, 3, 4))])
def test_a_shard_whose_rows_all_turn_noindex_is_dropped_alone(make_site, out, gone, left):
    rules = ITEMS + "[sitemap]\nmax_urls = 10"
    make_site(rules, items=items(range(1, 41))).build()
    before = shards(out)
    for outcome in ("published", "unchanged"):
        assert make_site(rules, items=items(range(1, 41), off=gone)).build().outcome == outcome
        assert shards(out) == {(path := f"/sitemap-item-{n}.xml"): before[path] for n in left}


def test_new_rows_fill_the_last_shard_and_halve_a_full_inner_one(make_site, out):
    rules, ids = ITEMS + "[sitemap]\nmax_urls = 10", list(range(10, 260, 10))
    make_site(rules, items=items(ids)).build()
    before = shards(out)
    make_site(rules, items=items([*ids, 15, 16, *range(300, 307)])).build()
    assert counts(out) == [5, 7, 10, 10, 2]
    assert shards(out)["/sitemap-item-2.xml"] == before["/sitemap-item-2.xml"]


@pytest.mark.parametrize("key", [lambda n: n, lambda n: f"key {n * 7919 % 1000}", lambda n: None, lambda n: 2**60 + n])
def test_any_history_of_changes_keeps_every_url_once_and_then_rests(make_site, out, key):
    rng, rules = random.Random(3), ITEMS + "[sitemap]\nmax_urls = 7\nmax_bytes = 500"
    for _ in range(4):
        rows = [{"id": key(n), "slug": f"item-{n}", "off": 0} for n in rng.sample(range(100), rng.randint(20, 90))]
        make_site(rules, items=rows).build(allow_shrink=True)
        assert paths(out) == {f"/{row['slug']}/" for row in rows}
        assert all(0 < count <= 7 for count in counts(out)) and max(map(len, shards(out).values())) <= 500
        rng.shuffle(rows)
        assert make_site(rules, items=rows).build().outcome == "unchanged"


def test_the_least_memory_gives_the_same_bytes(make_site, tmp_path):
    ids = random.Random(5).sample(range(10**6), 400_000)
    table = pa.table({"id": [f"k{n}" for n in ids], "slug": [f"s{n % 900_000}" for n in ids], "off": [0] * len(ids)})
    site = make_site(ITEMS, clock=lambda: datetime(2026, 1, 1, tzinfo=UTC), items=table)
    small = site.build(tmp_path / "small", memory="128MB", threads=2, gzip=True)
    site.build(tmp_path / "large", memory="2GB", threads=1, gzip=True)
    assert not differing(live_files(tmp_path / "small"), live_files(tmp_path / "large"))
    assert small.urls == len({n % 900_000 for n in ids})


THREE_LOCALES = ITEMS + '[locales]\nlist = ["en", "de", "fr"]\n[sitemap]\nmax_bytes = '


def test_a_byte_limit_splits_entries_with_alternates(make_site, out):
    make_site(THREE_LOCALES + "2000", items=items(range(10))).build()
    assert len(entries(out)) == 30 and len(shards(out)) > 1
    assert max(map(len, live_files(out).values())) <= 2000


def test_an_entry_that_no_file_can_hold_is_named(make_site):
    with pytest.raises(sitecanon.NotPublishedError, match=r"entry for /de/item-0/ needs .* sitemap.max_bytes is 100"):
        make_site(THREE_LOCALES + "100", items=items(range(10))).build()


def test_a_file_may_be_exactly_as_large_as_the_limit(make_site, tmp_path):
    make_site(ITEMS, items=items([1, 2, 3])).build(tmp_path / "whole")
    size = len(shards(tmp_path / "whole")["/sitemap-item-1.xml"])
    for limit, split in ((size, [3]), (size - 1, [2, 1])):
        make_site(ITEMS + f"[sitemap]\nmax_bytes = {limit}", items=items([1, 2, 3])).build(tmp_path / str(limit))
        assert counts(tmp_path / str(limit)) == split


def test_names_without_a_number_serve_until_a_split(make_site, out):
    rules = ITEMS + '[sitemap]\nmax_urls = 2\nfiles = "/{section}.xml.gz"'
    make_site(rules, items=items([1, 2])).build()
    assert list(shards(out)) == ["/item.xml.gz"]
    with pytest.raises(sitecanon.NotPublishedError, match=r"2 files would be named /item.xml.gz. Put \{n\}"):
        make_site(rules, items=items([1, 2, 3])).build()
    assert set(entries(out)) == {f"{ORIGIN}/item-1/", f"{ORIGIN}/item-2/"}


@pytest.mark.heavy
def test_small_neighbours_are_merged_as_rows_come_and_go(make_site, out):
    rng, rows = random.Random(1), {n: {"id": n, "slug": f"p{n}"} for n in range(200)}
    rules = '[sitemap]\nmax_urls = 20\n[routes.post]\npaths = ["/{slug}/"]\nsource = "posts"'
    for release in range(1, 21):
        result = make_site(rules, posts=list(rows.values())).build(allow_shrink=True)
        rows = {n: rows[n] for n in rng.sample(sorted(rows), 160)}
        rows |= {n: {"id": n, "slug": f"p{n}"} for n in range(release * 200, release * 200 + 40)}
    assert result.files <= 2 * 10


def test_a_shard_that_is_compressed_in_blocks_holds_the_plain_one(make_site, tmp_path):
    site = make_site(ITEMS, items=items(range(30_000)))
    site.build(tmp_path / "plain")
    site.build(tmp_path / "compressed", gzip=True)
    [compressed] = (tmp_path / "compressed/public").rglob("*.gz")
    [plain] = (tmp_path / "plain/public").rglob(compressed.stem)
    assert gzip.decompress(compressed.read_bytes()) == plain.read_bytes()
    assert plain.stat().st_size > 2**20
