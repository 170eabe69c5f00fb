import pytest

from tests.publish.shop import files, urls

NEW_ORIGIN = "https://shop.example.org"


@pytest.mark.parametrize(
    ("had", "left", "held"),
    [(100, 70, False), (100, 69, True), (30, 11, False), (30, 10, True)],
    ids=["30%", "over 30%", "19 URLs", "20 URLs"],
)
def test_a_loss_is_held_only_past_both_limits(shop, had, left, held):
    shop.build(range(1, had + 1))
    result = (shop.refused if held else shop.build)(range(1, left + 1))
    assert (result.outcome, result.removed) == ("held" if held else "published", had - left)
    assert shop.listed() == urls(range(1, (had if held else left) + 1))


@pytest.mark.parametrize(
    ("had", "left", "held"), [(20, 1, True), (8, 2, True), (8, 3, False), (3, 2, False), (5, 1, False)]
)
def test_a_small_section_may_not_nearly_vanish(shop, had, left, held):
    shop.build(range(1, had + 1))
    result = (shop.refused if held else shop.build)(range(1, left + 1))
    assert (result.outcome, len(shop.listed())) == (("held", had) if held else ("published", left))


@pytest.mark.parametrize(("had", "held"), [(4, False), (5, True)])
def test_a_small_section_may_not_vanish(shop, had, held):
    shop.configure(more=f'[routes.help]\npaths = ["/help/{{name}}"]\nvalues.name = {list("abcde"[:had])}')
    shop.build()
    shop.configure(more="")
    assert (shop.refused if held else shop.build)().outcome == ("held" if held else "published")


def test_one_locale_is_guarded_alone(shop):
    locales = '[locales]\ndefault = "en"\nlist = ["en", "fr", "es", "it"{}]'
    shop.configure(more=locales.format(', "de"'))
    shop.build()
    shop.configure(more=locales.format(""))
    assert '100 of 100 in section "items" (de)' in shop.refused().error


def test_a_mass_deletion_exits_3_with_the_diff_and_leaves_the_live_files(shop):
    shop.build()
    before = files(shop.public)
    shop.stock(range(1, 11))
    run = shop.run("build")
    assert run.returncode == 3
    assert run.stderr.count("error:") == 1
    assert '90 of 100 in section "items"' in run.stderr and "--allow-shrink" in run.stderr
    assert "- https://www.example.com/item/100" in run.stdout
    assert files(shop.public) == before

    assert shop.run("build", "--allow-shrink", "--json").json["outcome"] == "published"
    assert shop.listed() == urls(range(1, 11))


def test_the_limits_are_settings(shop):
    shop.configure(more='[publish]\nloss_percent = "1"\nloss_urls = 2')
    shop.build()
    assert shop.refused(range(3, 101)).outcome == "held"


def test_urls_that_change_address_are_lost(shop):
    shop.build()
    shop.configure(path="/product/{id}")
    result = shop.refused()
    assert (result.outcome, result.urls, result.added, result.removed) == ("held", 100, 100, 100)


def test_renaming_a_section_or_cutting_files_anew_loses_nothing(shop):
    shop.build()
    shop.configure(section="products", max_urls=7)
    result = shop.build()
    assert (result.outcome, result.sections, result.diff.sections) == ("published", {"products": 100}, {})


def test_a_new_origin_is_held_until_that_very_origin_is_accepted(shop):
    shop.build()
    shop.configure(origin=NEW_ORIGIN)
    assert f"--accept-origin {NEW_ORIGIN}" in shop.refused(allow_shrink=True).error
    assert shop.refused(accept_origin="https://other.example.org").outcome == "held"
    assert "--allow-shrink" in shop.refused(range(1, 11), accept_origin=NEW_ORIGIN).error

    result = shop.build(range(1, 101), accept_origin=f"{NEW_ORIGIN}/")
    assert (result.added, result.removed, result.index_url) == (100, 100, f"{NEW_ORIGIN}/sitemap.xml")
    assert shop.listed() == urls(range(1, 101), NEW_ORIGIN)


def test_an_empty_release_is_never_published(shop):
    assert shop.refused([], allow_shrink=True).outcome == "held"
    assert not shop.public.exists()
    shop.build([1, 2])
    assert shop.refused([], allow_shrink=True).outcome == "held"
    assert shop.listed() == urls([1, 2])


def test_the_guard_still_holds_when_the_url_lists_are_lost(shop):
    shop.build()
    for file in (shop.out / "store/lists").iterdir():
        file.write_bytes(b"PAR1")
    result = shop.refused(range(1, 11))
    assert (result.outcome, result.removed) == ("held", 90)
    assert "counts alone" in result.warnings[-1]
    assert shop.build(range(2, 101)).outcome == "published"
    assert shop.build(range(3, 101)).warnings == []


def test_a_dry_run_reports_and_writes_nothing(shop):
    assert shop.build(dry_run=True).added == 100
    assert not shop.out.exists()

    live = shop.build().release
    before = files(shop.out), {path: path.lstat().st_mtime_ns for path in shop.out.rglob("*")}
    result = shop.build(range(2, 103), dry_run=True)
    assert (result.outcome, result.release, result.added, result.removed) == ("dry_run", live, 2, 1)
    assert shop.refused([1], dry_run=True).outcome == "held"
    assert (files(shop.out), {path: path.lstat().st_mtime_ns for path in shop.out.rglob("*")}) == before
