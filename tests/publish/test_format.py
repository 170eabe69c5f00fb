"""`format-1/` is a release folder as the first version wrote it. Never regenerate it: every version must read it."""

import json
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from tests.publish.engines import turn_on
from tests.publish.shop import HASHED, files, urls

FORMAT_1 = Path(__file__).parent / "format-1"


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
