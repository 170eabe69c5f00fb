"""`format-N/` is a release folder as the first version with that format wrote it. Never regenerate one."""

import json
import shutil
from hashlib import sha256
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from tests.publish.engines import turn_on
from tests.publish.shop import HASHED, THREE_HOSTS, Shop, crawl, files, on_every_host, urls

FORMAT_1 = Path(__file__).parent / "format-1"
FORMAT_2 = Path(__file__).parent / "format-2"


@pytest.fixture
def shop(shop):
    """Items 1 to 3 were published and then 2 to 4, and IndexNow accepted none of them."""
    shutil.copytree(FORMAT_1, shop.out, symlinks=True)
    shop.configure(files=HASHED)
    shop.stock([2, 3, 4])
    shop.wait(hours=1)
    return shop


def shape(folder):
    """The keys and columns of each kind of stored file."""
    shapes = {}
    for file in folder.glob("store/*/*.json"):
        fields = json.loads(file.read_bytes())
        shapes[file.parent.name] = fields["format"], set(fields), {key for s in fields.get("shards", ()) for key in s}
    for file in folder.glob("store/lists/*"):
        shapes["lists"] = [(column.name, column.physical_type) for column in pq.ParquetFile(file).schema]
    return shapes


def test_it_can_be_listed_compared_and_rolled_back(shop):
    assert [(kept.urls, kept.live) for kept in shop.releases().kept()] == [(3, True), (3, False)]
    assert list(shop.releases().changes()) == [("items", "added", *urls([4])), ("items", "removed", *urls([1]))]
    shop.releases().rollback()
    assert shop.listed() == urls([1, 2, 3])


def test_a_build_carries_on_from_it(shop):
    served = files(shop.public)
    assert shop.build().outcome == "unchanged"
    assert files(shop.public) == served


def test_its_queue_is_sent(shop, engine):
    turn_on(shop, "indexnow", engine.server_port)
    shop.releases().notify()
    assert engine.taken == urls([1, 4]) + urls([2, 3])


@pytest.mark.parametrize("folder", ["states", "releases"])
def test_a_later_format_is_refused_untouched(shop, folder):
    for file in (shop.out / "store" / folder).iterdir():
        file.write_text(file.read_text().replace('"format": 1', '"format": 3'))
    before = files(shop.out)
    assert "Upgrade sitecanon" in shop.refused().error
    assert files(shop.out).items() >= before.items()


def test_it_is_upgraded_in_place_and_its_releases_can_still_be_restored(shop):
    (shop.public / "key.txt").write_text("mine")
    shop.build([2, 3, 4, 5])
    assert files(shop.out / "hosts/www.example.com") == files(shop.public)
    assert shop.releases().rollback(shop.releases().kept()[-1].release).urls == 3
    assert on_every_host(shop.stored, ["https://www.example.com"]) == [["/item/1", "/item/2", "/item/3"]]
    assert (shop.listed(), shop.read("/key.txt")) == (urls([1, 2, 3]), b"mine")
    assert not list(shop.out.glob("store/roots/0000000[12]-*"))


@pytest.mark.parametrize(
    ("old", "new"),
    [('"/sitemap.xml": "', '"/sitemap.xml": "0'), ("store/lists/5", "store/lists/6"), ('d19efb"', 'd19efc"')],
)
def test_a_state_without_a_digest_is_checked_against_its_manifests(shop, old, new):
    state = max(shop.out.glob("store/states/*"))
    state.write_text(state.read_text().replace(old, new))
    before = files(shop.out)
    assert "disagrees with its manifests" in shop.refused([5, 2, 3]).error
    assert files(shop.out).items() >= before.items()


def test_a_bucket_of_format_1_is_upgraded_and_rolled_back(shop, request):
    folder, bucket = shop.out, request.getfixturevalue("bucket")
    state = json.loads(max(folder.glob("store/states/*")).read_bytes())
    served = {f"public{path}": (folder / "public" / path[1:]).read_bytes() for path in state["served"]}
    records = {key: (folder / key).read_bytes() for key in state["stored"] if not key.startswith("store/files")}
    state["stored"] = {key: sha256(data).hexdigest() for key, data in (served | records).items()}
    for key, data in (served | records | {f"store/states/{state['name']}.json": json.dumps(state).encode()}).items():
        marks = {"sitecanon-state": state["name"]} if key == "public/sitemap.xml" else {}
        marks["sitecanon-sha256"] = sha256(data).hexdigest()
        bucket.client.put_object(Bucket=bucket.name, Key=f"www/{key}", Body=data, Metadata=marks)

    assert shop.build().outcome == "unchanged"
    assert on_every_host(bucket.stored, ["https://www.example.com"]) == [["/item/2", "/item/3", "/item/4"]]
    shop.releases().rollback()
    assert on_every_host(bucket.stored, ["https://www.example.com"]) == [["/item/1", "/item/2", "/item/3"]]
    assert crawl(bucket.read) == urls([1, 2, 3])


def test_format_2_is_read_and_still_written(tmp_path):
    """Items 1 to 3 were published on three hosts, and then 2 to 4."""
    shop = Shop(tmp_path)
    shutil.copytree(FORMAT_2, shop.out, symlinks=True)
    shop.configure(more=THREE_HOSTS)
    shop.wait(hours=1)
    assert shop.build([2, 3, 4]).outcome == "unchanged"
    shop.releases().rollback()
    assert on_every_host(shop.stored) == [["/item/1", "/item/2", "/item/3"]] * 3

    shop.out = tmp_path / "new"
    shop.build()
    assert shape(shop.out) == shape(FORMAT_2)
