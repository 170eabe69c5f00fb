"""A loss that takes several builds is held against the recent peak."""

import pytest

from tests.publish.shop import files


@pytest.fixture
def shop(shop):
    shop.configure(max_urls=500)
    return shop


def first(count):
    return range(1, count + 1)


@pytest.mark.parametrize("wait", [{"minutes": 0}, {"days": 7}])
@pytest.mark.parametrize("keep", [1, 5])
def test_a_site_that_bleeds_away_is_held_until_its_size_is_accepted(shop, keep, wait):
    shop.configure(more=f"[publish]\nkeep = {keep}")
    for size in (1000, 710, 710):
        shop.build(first(size))
        shop.wait(**wait)
    before = files(shop.out)
    held = shop.refused(first(505))
    assert '495 of the 1,000 that section "items" had within 14 days' in held.error and "--allow-shrink" in held.error
    assert files(shop.out) == before

    assert shop.build(allow_shrink=True).outcome == "published"
    assert [shop.build(first(size)).outcome for size in (505, 500, 360)] == ["unchanged", "published", "published"]
    assert "of the 505" in shop.refused(first(300)).error


def test_many_small_losses_add_up(shop):
    for size in range(200, 139, -10):
        shop.build(first(size))
    assert "70 of the 200" in shop.refused(first(130)).error


def test_growth_and_steady_churn_pass_and_leave_no_record(shop):
    for start in range(1, 700, 100):
        assert shop.build(range(start, start + 500)).outcome == "published"
    assert shop.build(range(601, 2000)).outcome == "published"
    assert not (shop.out / "store/peaks.json").exists()


def test_a_peak_is_forgotten_after_its_days(shop):
    shop.configure(more="[publish]\npeak_days = 2")
    shop.build(first(100))
    shop.build(first(71))
    shop.wait(days=2)
    assert shop.refused(first(60)).outcome == "held"
    shop.wait(days=1)
    assert shop.build().outcome == "published"


def test_urls_that_moved_to_another_section_are_not_missed_later(shop):
    shop.build(first(100))
    shop.build(first(99))
    rest = f'[routes.rest]\npaths = ["/item/{{id}}"]\nvalues.id = {list(range(41, 100))}'
    shop.configure(more=rest)
    assert shop.build(first(40)).removed == 0
    assert shop.build(first(39)).outcome == "published"


def test_a_size_that_was_rolled_back_is_no_peak(shop):
    good = shop.build(first(100)).release
    shop.build(first(1000))
    shop.build(first(990))
    shop.releases().rollback(good)
    assert shop.build(first(99), resume=True).outcome == "published"
    assert shop.build(first(98)).outcome == "published"


@pytest.mark.parametrize("damage", [b"\xff", b"{}", b"[1]", b'[{"day": 1}]'])
def test_with_a_damaged_record_the_live_release_is_the_peak(shop, damage):
    shop.build(first(100))
    (shop.out / "store/peaks.json").write_bytes(damage)
    assert shop.build(first(71)).outcome == "published"
    assert shop.refused(first(50)).outcome == "held"


def test_a_bucket_remembers_too(shop, bucket):
    shop.build(first(100))
    shop.build(first(71))
    assert "50 of the 100" in shop.refused(first(50)).error
