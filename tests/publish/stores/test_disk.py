import os
import pickle
import resource
import shutil
import subprocess

import pytest

from sitecanon.publish.result import NotPublishedError
from tests.publish.shop import HASHED, crawl, files, shard_paths, urls
from tests.running import COMMAND


def test_a_second_run_is_unchanged_and_touches_nothing(shop):
    first = shop.build()
    before = shop.public.readlink(), files(shop.out)
    second = shop.build()
    assert (first.outcome, first.urls, first.files, first.added) == ("published", 100, 3, 100)
    assert (second.outcome, second.release, second.added) == ("unchanged", first.release, 0)
    assert (shop.public.readlink(), files(shop.out)) == before
    assert first.as_dict()["location"] == str(shop.public)


def test_files_that_did_not_change_keep_their_date(shop):
    shop.build()
    dates = {file.name: file.stat().st_mtime for file in shop.public.iterdir()}
    shop.build(range(2, 101))
    later = {file.name for file in shop.public.iterdir() if file.stat().st_mtime != dates[file.name]}
    assert later == {"sitemap.xml", "sitemap-items-1.xml"}


def overwrite(file):
    file.write_bytes(b" " * file.stat().st_size)


def substitute(file):
    file.unlink()
    file.write_text("<urlset/>")


@pytest.mark.parametrize("name", ["sitemap.xml", "sitemap-items-2.xml"])
@pytest.mark.parametrize("damage", [overwrite, substitute, os.unlink])
def test_a_damaged_live_file_is_repaired(shop, name, damage):
    shop.build()
    before = files(shop.public)
    damage(shop.public / name)
    assert shop.build().outcome == "unchanged"
    assert files(shop.public) == before


@pytest.mark.parametrize("lost", ["public", "store/roots", "store/files", "store/lists"])
def test_deleting_part_of_the_folder_loses_neither_the_guard_nor_the_release(shop, lost):
    shop.build()
    before = files(shop.public)
    (os.unlink if lost == "public" else shutil.rmtree)(shop.out / lost)
    assert shop.refused([1]).outcome == "held"
    assert shop.build(range(1, 101)).outcome == "unchanged"
    assert files(shop.public) == before
    assert shop.build(range(2, 101)).diff.sections["items"].samples == {"removed": urls([1])}


@pytest.mark.parametrize("folder", ["states", "releases"])
def test_a_damaged_record_stops_the_build_and_deletes_nothing(shop, folder):
    shop.build()
    next((shop.out / "store" / folder).iterdir()).write_text('{"format": 1')
    before = files(shop.out)
    assert "is damaged" in shop.refused().error
    assert files(shop.out) == before


def test_superseded_names_are_served_for_the_grace_period(shop):
    shop.configure(files=HASHED, more="[publish]\nkeep = 1")
    shop.build()
    old_index = shop.read("/sitemap.xml")
    shop.build(range(2, 101))
    shop.wait(hours=47)
    shop.build(range(3, 101))
    assert crawl(lambda path: old_index if path == "/sitemap.xml" else shop.read(path)) == urls(range(1, 101))

    shop.wait(hours=2)
    assert shop.build().outcome == "unchanged"
    assert set(shard_paths(old_index)) - set(files(shop.public)) == {shard_paths(old_index)[0]}
    shop.wait(hours=48)
    shop.build()
    assert set(files(shop.public)) == {"/sitemap.xml", *shard_paths(shop.read("/sitemap.xml"))}


def test_an_index_that_moves_is_served_at_both_paths_for_a_while(shop):
    shop.build()
    shop.configure(index="/maps/index.xml")
    assert shop.build().outcome == "published"
    assert shop.listed() == crawl(shop.read) == urls(range(1, 101))


def test_the_folder_does_not_grow(shop):
    shop.configure(files=HASHED, more="[publish]\nkeep = 2\ngrace_hours = 0")
    sizes = []
    for first in range(1, 8):
        shop.build(range(first, 101))
        sizes.append(len(list(shop.out.rglob("*"))))
    assert len(set(sizes[2:])) == 1
    assert len(shop.releases().kept()) == 2


def test_an_empty_public_folder_is_taken_over(shop):
    shop.public.mkdir(parents=True)
    shop.build()
    assert shop.listed() == urls(range(1, 101))


@pytest.mark.parametrize("kind", ["folder", "link", "file"])
def test_someone_elses_public_is_refused(shop, kind):
    (theirs := shop.folder / "theirs").mkdir()
    (theirs / "sitemap.xml").write_text("mine")
    shop.out.mkdir()
    if kind == "link":
        shop.public.symlink_to(theirs)
    else:
        (theirs if kind == "folder" else theirs / "sitemap.xml").rename(shop.public)
    before = files(shop.folder)
    assert "did not write" in shop.refused().error
    assert files(shop.folder) == before


def test_files_that_others_add_are_never_deleted(shop):
    shop.configure(files=HASHED, more="[publish]\nkeep = 1\ngrace_hours = 0")
    shop.build()
    places = ["notes", "public/key.txt", "public/sitemaps/mine.xml", "store/files/a", "store/states/a.json"]
    for place in places:
        (shop.out / place).write_text(place)
    for first in (2, 3, 4):
        shop.build(range(first, 101))
    assert [(shop.out / place).read_text() for place in places] == places
    assert len(list((shop.out / "store/roots").iterdir())) == 2


def test_a_file_that_someone_added_is_not_overwritten(shop):
    shop.build()
    (shop.public / "sitemap-items-4.xml").write_text("mine")
    assert "sitemap-items-4.xml was not written by sitecanon" in shop.refused(range(1, 161)).error
    assert shop.read("/sitemap-items-4.xml") == b"mine"


def test_a_release_folder_may_have_any_name_and_be_moved(shop):
    shop.build()
    shop.out = shop.out.rename(shop.folder / "it's é=x")
    shop.build(range(2, 101))
    shop.out = shop.out.rename(shop.folder / "[1] *?")
    assert shop.releases().diff().sections["items"].samples == {"removed": urls([1])}
    shop.releases().rollback()
    assert shop.listed() == urls(range(1, 101))


def test_out_that_is_a_file_or_an_unknown_scheme_is_explained(shop):
    shop.out.write_text("")
    assert "Check the path" in shop.refused().error
    shop.out = "gs://bucket"
    run = shop.run("build")
    assert (run.returncode, "s3://bucket/prefix" in run.stderr) == (2, True)


def test_a_second_run_at_the_same_time_is_locked_out(shop):
    shop.build()
    shop.stock(range(2, 101))
    before, rivals = files(shop.public), []

    def run_rivals(stage, done, total):
        if not rivals:
            rivals.extend([shop.run("build", "--json"), shop.run("rollback"), shop.refused(), files(shop.public)])

    assert shop.build(progress=run_rivals).outcome == "published"
    build, rollback, in_process, seen = rivals
    assert (build.returncode, build.json["outcome"], in_process.outcome) == (3, "locked", "locked")
    assert (rollback.returncode, "Another run" in rollback.stderr) == (3, True)
    assert seen == before


def test_a_refusal_survives_a_worker_process(shop):
    error = NotPublishedError(shop.refused([]))
    assert pickle.loads(pickle.dumps(error)).result == error.result


def test_a_file_that_reads_back_wrong_is_not_published(shop):
    shop.build()
    before = files(shop.public)

    def corrupt(stage, done, total):
        if stage.startswith("Comparing"):
            overwrite(next(file for file in shop.out.glob("store/sitecanon-work/draft/*") if not file.suffix))

    assert "did not read back" in shop.refused(range(2, 101), progress=corrupt).error
    assert files(shop.public) == before


def test_a_file_size_limit_exits_3_with_one_message(shop):
    shop.build()
    before = files(shop.public)
    shop.stock(range(2, 101))
    run = subprocess.run(
        [*COMMAND, "build", shop.rules, "--out", shop.out],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
        env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
    )
    assert (run.returncode, len(run.stderr.splitlines())) == (3, 1), run.stderr
    assert files(shop.public) == before


@pytest.fixture
def small_disk(shop):
    shop.out.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=256k,nr_inodes=100", "tmpfs", shop.out]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("this user cannot mount a small disk")
    yield
    subprocess.run(["umount", shop.out], check=True)


@pytest.mark.usefixtures("small_disk")
@pytest.mark.parametrize("filling", [b"x" * 4096, b""], ids=["blocks", "inodes"])
def test_a_disk_that_fills_at_any_point_leaves_the_live_files(shop, filling):
    shop.build()
    before, fillers = files(shop.public), []
    with pytest.raises(OSError, match="No space"):
        while True:
            fillers.append(shop.out / f"filler-{len(fillers)}")
            fillers[-1].write_bytes(filling)

    failures = 0
    for filler in reversed(fillers):
        filler.unlink(missing_ok=True)
        try:
            shop.build(range(2, 101))
            break
        except NotPublishedError as error:
            failures += 1
            assert (error.result.outcome, "No space left" in str(error)) == ("failed", True), error
            assert files(shop.public) == before
    assert failures > 3
    assert shop.listed() == urls(range(2, 101))


def test_a_failed_build_deletes_nothing_where_no_state_is_known_to_be_live(shop):
    shop.build()
    shop.build(range(2, 101))
    shop.public.unlink()
    (shop.out / "store/live").write_text("")
    (shop.folder / "items.csv").unlink()
    before = files(shop.out / "store/releases"), files(shop.out / "store/files")
    assert shop.refused().outcome == "failed"
    assert (files(shop.out / "store/releases"), files(shop.out / "store/files")) == before


def test_releases_survive_the_loss_of_both_pointers_to_the_live_state(shop):
    kept = [shop.build(range(first, 101)).release for first in (1, 2)]
    shop.public.unlink()
    (shop.out / "store/live").write_text("")
    assert shop.refused([1]).outcome == "held"
    assert shop.build(range(2, 101)).outcome == "unchanged"
    assert [each.release for each in shop.releases().kept()] == kept[::-1]


def test_a_damaged_live_manifest_is_left_by_a_rollback(shop):
    good, bad = shop.build().release, shop.build(range(2, 101)).release
    (shop.out / f"store/releases/{bad}.json").write_text("{")
    assert "roll back and then build with --resume" in shop.refused().error
    assert [line.split()[1] for line in shop.run("releases").stdout.splitlines()] == ["damaged", "100"]
    assert shop.releases().rollback().release == good
    assert shop.build(resume=True).outcome == "published"


def test_no_date_stays_in_the_future(shop):
    shop.wait(days=3650)
    shop.build()
    shop.wait(days=-3650)
    shop.build()
    assert b"2036" not in shop.read("/sitemap.xml")


@pytest.mark.parametrize("home_page", ["index.html", "index.php"])
def test_a_sites_own_folder_is_refused_as_out(shop, home_page):
    shop.out.mkdir()
    (shop.out / home_page).write_text("")
    run = shop.run("build")
    assert (run.returncode, f"use --into {shop.out}" in run.stderr) == (2, True)
    assert [file.name for file in shop.out.iterdir()] == [home_page]
