"""`releases`, `diff` and `rollback`."""

import json
import random

import pytest

from sitecanon.errors import PublishError, RuleError
from tests.publish.shop import HASHED, STABLE, files, urls
from tests.running import sitecanon


def test_the_commands_work_while_the_source_is_down(shop):
    first = shop.build().release
    shop.stock([*range(2, 101), *range(200, 207)], updated=[50])
    second = shop.build().release
    (shop.folder / "items.csv").unlink()

    kept = shop.run("releases", "--json").json["releases"]
    assert [(each["release"], each["urls"], each["live"]) for each in kept] == [
        (second, 106, True),
        (first, 100, False),
    ]
    assert shop.run("diff").stdout.splitlines() == [
        "items: 7 added, 1 removed, 1 changed",
        *(f"  + {url}" for url in urls(range(200, 205))),
        "  + and 2 more",
        "  - https://www.example.com/item/1",
        "  ~ https://www.example.com/item/50",
    ]
    backwards = shop.run("diff", second, first, "--json").json
    assert (backwards["added"], backwards["sections"]["items"]["removed"]) == (1, 7)
    assert shop.run("diff", "--all").stdout.splitlines()[-1] == "items\tremoved\thttps://www.example.com/item/1"
    assert json.loads(shop.run("diff", "--all", "--json").stdout.splitlines()[0])["change"] == "added"

    assert shop.run("rollback", "--json").json["release"] == first
    assert shop.run("releases").stdout.splitlines()[1].endswith("live, pinned")


def test_the_diff_is_exact_however_the_files_are_cut(shop):
    draw, before = random.Random(6), {}
    for _ in range(8):
        after = {id: draw.random() < 0.2 for id in draw.sample(range(1, 200), draw.randrange(1, 190))}
        shop.configure(max_urls=draw.choice([9, 9, 9, 70]))
        shop.stock(after, updated=[id for id in after if after[id]])
        result = shop.build(allow_shrink=True)
        expected = {
            "added": urls(after.keys() - before.keys()),
            "changed": urls(id for id in after if before.get(id, after[id]) != after[id]),
            "removed": urls(before.keys() - after.keys()),
        }
        assert list(shop.releases().changes()) == [("items", kind, url) for kind in expected for url in expected[kind]]
        assert [result.added, result.changed, result.removed] == [len(each) for each in expected.values()]
        assert shop.releases().diff() == result.diff
        before = after


def test_new_alternates_are_a_change(shop):
    shop.configure(more='[locales]\ndefault = "en"\nlist = ["en", "de"]')
    shop.build()
    shop.configure(more='[locales]\ndefault = "en"\nlist = ["en", "de", "fr"]')
    result = shop.build()
    assert (result.added, result.changed) == (100, 200)


@pytest.mark.parametrize("names", [STABLE, HASHED])
def test_rollback_restores_every_byte_and_pins(shop, names):
    shop.configure(files=names, more="[publish]\ngrace_hours = 0")
    good = shop.build(gzip=True).release
    before = files(shop.public)
    shop.build(range(20, 150), gzip=True)
    assert shop.releases().rollback().release == good
    assert files(shop.public) == before

    held = shop.refused()
    assert (held.outcome, held.release, held.added, "--resume" in held.error) == ("held", good, 49, True)
    assert shop.refused([1], resume=True).outcome == "held"
    assert "--resume" in shop.refused(range(1, 101), gzip=True).error
    assert files(shop.public) == before

    assert shop.build(resume=True, gzip=True).outcome == "unchanged"
    assert shop.build(range(2, 101)).outcome == "published"


def test_rollback_does_not_lead_back_to_a_release_that_was_rolled_back(shop):
    good, bad = shop.build().release, shop.build(range(10, 101)).release
    shop.releases().rollback()
    assert shop.releases().rollback(bad).urls == 91
    shop.releases().rollback()
    shop.build(range(2, 101), resume=True)
    assert shop.releases().diff().removed == 1
    assert shop.releases().rollback().release == good
    with pytest.raises(PublishError, match="no release before"):
        shop.releases().rollback()


def test_rollback_refuses_what_it_cannot_restore(shop):
    run = shop.run("rollback")
    assert (run.returncode, "Nothing has been published" in run.stderr, shop.out.exists()) == (3, True, False)
    assert shop.releases().kept() == []

    first = shop.build().release
    damaged = shop.releases().live().shards[0].digest
    shop.build(range(2, 101))
    run = shop.run("rollback", "--to", first[:-1])
    assert (run.returncode, f'Did you mean "{first}"?' in run.stderr) == (2, True)

    (shop.out / "store/files" / damaged).write_text("")
    with pytest.raises(PublishError, match="damaged"):
        shop.releases().rollback()
    assert shop.listed() == urls(range(2, 101))


def test_releases_can_be_named_without_a_rule_file(shop):
    first, second, _ = (shop.build(range(1, last)).release for last in (101, 103, 107))
    assert sitecanon("diff", "--out", shop.out, "--json", first, second).json["added"] == 2
    assert sitecanon("diff", "--out", shop.out, "--json", first).json["added"] == 6
    slip = sitecanon("rollback", shop.out)
    assert (slip.returncode, "with --out" in slip.stderr) == (2, True)


@pytest.mark.parametrize("within", ["", "blog"])
def test_a_web_root_is_not_taken_for_a_release_folder(shop, within):
    shop.build()
    before = files(shop.public)
    with pytest.raises(RuleError, match=f"Give the folder itself: {shop.out}$"):
        shop.site().build(out=shop.public / within)
    assert files(shop.public) == before


def test_an_address_that_lost_a_slash_is_not_taken_for_a_folder(shop):
    run = sitecanon("build", shop.rules, "--out", "s3:/bucket/www", cwd=shop.folder)
    assert (run.returncode, "s3://bucket/prefix" in run.stderr, (shop.folder / "s3:").exists()) == (2, True, False)


def test_rollback_refuses_a_manifest_with_one_changed_character(shop):
    first = shop.build().release
    shop.build(range(2, 101))
    before, manifest = files(shop.public), shop.out / f"store/releases/{first}.json"
    manifest.write_text(manifest.read_text().replace("<sitemap>", "<sitemop>", 1))
    with pytest.raises(PublishError, match="is damaged"):
        shop.releases().rollback()
    assert files(shop.public) == before
