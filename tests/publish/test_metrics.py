import re

import pytest

import sitecanon
from tests.publish.shop import START


def gauges(file):
    lines = [line for line in file.read_text().splitlines() if not line.startswith("#")]
    samples = [re.fullmatch(r'sitecanon_(\w+)\{out="[^"]+"(?:,\w+="([^"]+)")?\} ([\d.]+)', line) for line in lines]
    return {sample[2] or sample[1]: float(sample[3]) for sample in samples}


def test_every_outcome_is_recorded_and_the_last_success_is_remembered(shop):
    shop.configure(more='[publish]\nmetrics = "metrics/site.prom"')
    file = shop.folder / "metrics/site.prom"
    shop.refused([])
    assert gauges(file).items() >= {"held": 1, "last_success_timestamp_seconds": 0}.items()

    shop.build(range(1, 101))
    assert gauges(file).items() >= {"published": 1, "held": 0, "items": 100}.items()
    assert gauges(file)["last_run_duration_seconds"] > 0

    during = []
    shop.build(progress=lambda *_: during or during.extend([shop.refused(), gauges(file)]))
    assert during[1].items() >= {"locked": 1, "items": 100}.items()
    success = {"last_success_timestamp_seconds": shop.now.timestamp(), "items": 100}
    assert gauges(file).items() >= {"unchanged": 1, **success}.items()

    shop.refused([1])
    shop.build(range(1, 101), dry_run=True)
    assert gauges(file).items() >= {"held": 1, **success}.items()

    (shop.folder / "items.csv").unlink()
    shop.refused()
    assert gauges(file).items() >= {"failed": 1, "last_run_timestamp_seconds": shop.now.timestamp(), **success}.items()
    assert list(file.parent.iterdir()) == [file]


def test_a_metrics_file_that_cannot_be_written_is_only_a_warning(shop):
    shop.configure(more='[publish]\nmetrics = "items.csv/site.prom"')
    result = shop.build()
    assert (result.outcome, "publish.metrics" in result.warnings[-1]) == ("published", True)


def test_a_held_build_into_a_folder_dates_the_last_success_by_the_folders_sitemap(shop, tmp_path):
    (tmp_path / "site").mkdir()
    sitecanon.load(shop.rules, clock=lambda: START).build(into=tmp_path / "site")
    shop.configure(more='[publish]\nmetrics = "site.prom"')
    shop.stock(range(1, 10))
    with pytest.raises(sitecanon.NotPublishedError):
        sitecanon.load(shop.rules).build(into=tmp_path / "site")
    expected = {"held": 1, "items": 100, "last_success_timestamp_seconds": START.timestamp()}
    assert gauges(shop.folder / "site.prom").items() >= expected.items()
