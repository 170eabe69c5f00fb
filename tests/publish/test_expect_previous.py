import shutil

import pytest

import sitecanon
from tests import running
from tests.publish.shop import ORIGIN, files
from tests.publish.test_metrics import gauges

OVERRIDES = {"allow_shrink": True, "resume": True, "accept_origin": ORIGIN}
GENERATED = (
    f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"><url><loc>{ORIGIN}/item/1</loc></url></urlset>'
)


def held(build, *args, **options):
    with pytest.raises(sitecanon.NotPublishedError) as refusal:
        build(*args, expect_previous=True, **options)
    assert refusal.value.result.outcome == "held"
    return refusal.value.result.error


def assert_needs_a_live_release(shop):
    (shop.folder / "items.csv").unlink()  # Reading the source would end as "failed".
    for options in ({}, {}, OVERRIDES, {"dry_run": True}):
        assert f"{shop.out} has no live release" in held(shop.build, **options)
    shop.build(range(1, 101))
    assert shop.build(range(1, 102), expect_previous=True).outcome == "published"
    assert shop.build(expect_previous=True, dry_run=True).outcome == "dry_run"


def test_a_release_folder_needs_a_live_release(shop):
    assert_needs_a_live_release(shop)


@pytest.mark.external
def test_a_bucket_needs_a_live_release(shop, bucket):
    held(shop.build)
    assert not bucket.keys()
    assert_needs_a_live_release(shop)


def test_a_lost_volume_is_held_and_shows_in_the_metrics(shop):
    shop.configure(more='[publish]\nmetrics = "site.prom"')
    shop.build()
    shutil.rmtree(shop.out)
    run = shop.run("build", "--expect-previous")
    assert (run.returncode, run.stdout) == (3, "")
    assert "build once without --expect-previous" in run.stderr
    run = shop.run("build", "--expect-previous", "--json")
    assert (run.returncode, run.json["outcome"], run.json["release"]) == (3, "held", None)
    metrics = gauges(shop.folder / "site.prom")
    assert metrics.items() >= {"held": 1, "last_success_timestamp_seconds": shop.now.timestamp()}.items()
    assert "items" not in metrics


def test_a_site_folder_needs_a_readable_sitemap_of_sitecanons(shop, tmp_path):
    build = shop.site().build
    assert str(tmp_path) in held(build, into=tmp_path)
    assert not files(tmp_path)
    (tmp_path / "sitemap.xml").write_text(GENERATED)
    held(build, into=tmp_path)
    build(into=tmp_path)
    assert build(into=tmp_path, expect_previous=True).outcome == "unchanged"
    for shard in tmp_path.glob("sitemap-*.xml"):
        shard.write_bytes(shard.read_bytes()[:-20])
    held(build, into=tmp_path)


def test_a_site_folder_does_not_stand_in_for_a_lost_release_folder(shop, tmp_path):
    shop.build(into=tmp_path)
    shutil.rmtree(shop.out)
    assert str(shop.out) in held(shop.build, into=tmp_path)


def test_a_list_takes_the_flag(tmp_path):
    (tmp_path / "urls.txt").write_text("/a\n")
    command = ("build", "urls.txt", "--origin", ORIGIN)
    assert running.sitecanon(*command, "--expect-previous", cwd=tmp_path).returncode == 3
    assert running.sitecanon(*command, cwd=tmp_path).returncode == 0
    assert running.sitecanon(*command, "--expect-previous", cwd=tmp_path).returncode == 0
