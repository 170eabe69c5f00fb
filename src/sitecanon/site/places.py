"""From `--out` and `--into` to the place that a command works on."""

from os import PathLike, fspath
from pathlib import Path

from sitecanon.errors import RuleError
from sitecanon.publish.folder_publisher import FolderPublisher
from sitecanon.publish.publisher import Publisher
from sitecanon.publish.releases import Releases
from sitecanon.publish.run import Run
from sitecanon.publish.store_publisher import StorePublisher
from sitecanon.publish.stores.site_folder import SiteFolder, checked_folder
from sitecanon.publish.stores.store import store_location
from sitecanon.rules.model import Settings
from sitecanon.site.options import Clock, Out, system_clock


def choose_publisher(run: Run, out: Out, into: str | PathLike[str] | None) -> Publisher:
    """Publish to a store, unless `into` alone is given."""
    settings = run.settings
    if into is None:
        return StorePublisher(run, _store_location(settings, out), None)
    folder = SiteFolder(checked_folder(into, out), settings.base_path, settings.sitemap.index, [settings.sitemap.files])
    if out is not None:
        return StorePublisher(run, _store_location(settings, out), folder)
    needing_a_store = {
        "publish.check_via": settings.publish.check_via,
        "notify.indexnow_key": settings.notify.indexnow_key,
        "notify.baidu_token": settings.notify.baidu_token,
    }
    for key, value in needing_a_store.items():
        if value:
            raise RuleError(
                f"{key} needs a kept release, and --into alone keeps none. Add --out with a private folder."
            )
    return FolderPublisher(run, folder)


def open_releases(settings: Settings, out: Out, clock: Clock) -> Releases:
    return Releases(_store_location(settings, out), settings, clock)


def releases_without_rules(out: str) -> Releases:
    return Releases(store_location(out), Settings(folder=Path()), system_clock)


def _store_location(settings: Settings, out: Out) -> str:
    if out == "":
        raise RuleError("--out is empty, as an unset shell variable is. Name a folder, or leave the option out.")
    return store_location(fspath(settings.folder / "sitemaps" if out is None else out))
