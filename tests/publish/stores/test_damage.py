"""Any one file of a release folder is damaged, and then each command runs."""

import random
import subprocess
from contextlib import suppress

import pytest
from click.testing import CliRunner

from sitecanon.cli import main
from sitecanon.errors import SitecanonError
from tests.publish.bucket import Bucket
from tests.publish.engines import turn_on
from tests.publish.shop import FRENCH, GERMAN, HASHED, ORIGIN, THREE_HOSTS, shard_paths, urls

STOCKS = ([1, 2, 3], [1, 2, 4], [1, 2, 5])
ROOTS = ("public", "hosts/www.example.com", "hosts/de.example.com", "hosts/example.fr")


class Folder:
    def __init__(self, out):
        self.out = out

    def keys(self):
        found = (file for file in self.out.glob("store/**/*") if file.is_file())
        return {"public", "hosts", *(str(file.relative_to(self.out)) for file in found)}

    def stored(self, key):
        return (self.out / key).read_bytes() if key not in ("public", "hosts") else b""

    def write(self, key, data, keep_metadata):
        if data is None or key in ("public", "hosts"):
            (self.out / key).unlink()
        else:
            (self.out / key).write_bytes(data)


def served(place):
    """What a crawler finds on every host. A file that is missing or unreadable is None."""
    found = {}

    def read(key):
        found[key] = None
        with suppress(Exception):
            found[key] = place.stored(key)
        return found[key]

    for root in ROOTS:
        read(f"{root}/robots.txt")
        with suppress(Exception):
            for path in shard_paths(read(f"{root}/sitemap.xml")):
                read(root + path)
    return found


def damage(place, rng):
    key = rng.choice(sorted(place.keys()))
    data = bytearray(place.stored(key))
    how = rng.choice(["change", "change", "truncate", "delete"]) if data else "delete"
    at = rng.randrange(len(data) or 1)
    if how == "change":
        data[at] ^= 1 << rng.randrange(7)
    place.write(key, None if how == "delete" else bytes(data[:at] if how == "truncate" else data), rng.random() < 0.5)
    return key


def publish_three(shop, place, engine):
    """The files of each release, by its id. The engine takes nothing yet, so that there is a queue."""
    turn_on(shop, "indexnow", engine.server_port, THREE_HOSTS)
    shop.configure(files=HASHED, max_urls=2)
    engine.reply = 429, {}
    releases = {shop.build(stock).release: served(place) for stock in STOCKS}
    engine.reply = None
    return releases


def survive(shop, place, releases, engine, rng):
    key = damage(place, rng)
    commands = [["releases"], ["diff"], ["notify"], ["build", "--dry-run"], ["rollback"], ["build", "--resume"]]
    rng.shuffle(commands)
    for command in [*commands, ["build", "--resume"]]:
        before = served(place)
        run = CliRunner().invoke(main, [*command, str(shop.rules), "--out", str(shop.out)], catch_exceptions=False)
        assert run.exit_code in (0, 3) and "nexpected" not in run.output, (key, command, run.output)
        after = served(place)
        is_built = command == ["build", "--resume"] and run.exit_code == 0
        assert after in releases.values() or is_built or after == before, (key, command)
        if is_built:  # Only the dates in its indexes may differ.
            latest = [*releases.values()][-1]
            assert after.keys() == latest.keys() and None not in after.values(), key
            assert all(after[name] == data for name, data in latest.items() if "/sitemap.xml" not in name), key
    assert set(engine.taken) <= {url for origin in (ORIGIN, GERMAN, FRENCH) for url in urls(range(1, 6), origin)}

    if run.exit_code:  # Only the records of what is live can stop a build.
        assert key.startswith(("store/states/", "store/releases/")), (key, run.output)
        assert {f"store/releases/{release}.json" for release in releases} - {key} <= place.keys()
        return key, []
    first, failures = next(iter(releases)), []
    try:
        shop.releases().rollback(first)
    except SitecanonError as error:
        failures.append(error)
    assert failures or served(place) == releases[first]
    return key, failures


def check(shop, place, releases, engine, seed):
    first = next(iter(releases))
    manifest = place.stored(f"store/releases/{first}.json")
    key, failures = survive(shop, place, releases, engine, random.Random(seed))
    assert not failures or key.rpartition("/")[2].removesuffix(".json").encode() in manifest, (key, failures)


@pytest.mark.parametrize("seeds", [range(3), pytest.param(range(3, 120), marks=pytest.mark.heavy)], ids=str)
def test_on_disk(shop, engine, seeds):
    releases = publish_three(shop, Folder(shop.out), engine)
    start = shop.out
    for seed in seeds:
        shop.out = shop.folder / f"copy-{seed}"
        subprocess.run(["cp", "-a", start, shop.out], check=True)
        check(shop, Folder(shop.out), releases, engine, seed)


@pytest.mark.heavy
def test_in_a_bucket(shop, bucket, server, engine):
    releases = publish_three(shop, bucket, engine)
    for seed in range(30):
        copy = Bucket(server)
        for key in sorted(bucket.keys()):
            copy.client.copy_object(Bucket=copy.name, Key=f"www/{key}", CopySource=f"{bucket.name}/www/{key}")
        shop.out = copy.out
        check(shop, copy, releases, engine, seed)
