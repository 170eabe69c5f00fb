import shutil
import subprocess
from itertools import count

import pytest

from tests.publish.killer import killed_builds
from tests.publish.shop import files, urls
from tests.servers.nginx import nginx

OLD, NEW = range(1, 4), range(2, 7)


def assert_nothing_is_left_over(shop):
    """Beside the live release, only the web root before it remains."""
    store = shop.out / "store"
    live = shop.releases().live()
    assert {file.name for file in (store / "lists").iterdir()} == {shard.url_list for shard in live.shards}
    assert len(files(store / "files")) == len(files(shop.public)) == len(live.shards) + 1
    assert len(files(store / "releases")) == 1
    assert len(files(store / "states")) == len(list((store / "roots").iterdir())) <= 3
    assert not (store / "sitecanon-work").exists()


@pytest.mark.heavy
def test_a_first_build_killed_at_any_step_leaves_nothing_or_all(shop):
    shop.stock(NEW)
    with killed_builds(shop) as build_until:
        for step in count(1):
            if not build_until(step):
                break
            assert not shop.public.exists() or shop.listed() == urls(NEW), step
            shop.build()
            assert shop.listed() == urls(NEW)
            assert_nothing_is_left_over(shop)
            shutil.rmtree(shop.out)
    assert step > 20


@pytest.mark.heavy
def test_a_build_killed_at_any_step_leaves_one_whole_release(shop):
    """One file is replaced and one is new, so both halves of `check_via` are on the way."""
    seen = []
    with nginx(shop.public) as server, killed_builds(shop) as build_until:
        shop.configure(max_urls=3, more=f'[publish]\nkeep = 1\ngrace_hours = 0\ncheck_via = "{server}"')
        shop.build(OLD)
        start = shop.out.rename(shop.folder / "start")
        shop.stock(NEW)
        for step in count(1):
            subprocess.run(["cp", "-a", start, shop.out], check=True)
            if not build_until(step):
                break
            seen.append(shop.listed())
            assert seen[-1] in (urls(OLD), urls(NEW)), step
            assert shop.build().outcome == ("unchanged" if seen[-1] == urls(NEW) else "published")
            assert shop.listed() == urls(NEW)
            assert_nothing_is_left_over(shop)
            shutil.rmtree(shop.out)
    assert seen == sorted(seen) and seen.count(urls(OLD)) > 20 and seen.count(urls(NEW)) > 5
