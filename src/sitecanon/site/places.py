"""From `--out` and `--into` to the place that a command works on."""

from os import PathLike, fspath

from sitecanon.errors import RuleError
from sitecanon.publish.publisher import Publisher
from sitecanon.publish.run import Run
from sitecanon.publish.store_publisher import StorePublisher
from sitecanon.publish.stores.store import store_location
from sitecanon.rules.model import Settings
from sitecanon.site.options import Out


def choose_publisher(run: Run, out: Out, into: str | PathLike[str] | None) -> Publisher:
    """Publish to a store, unless `into` alone is given."""
    settings = run.settings
    if into is None:
        return StorePublisher(run, store_of(settings, out), None)
    # Only now, because these import the readers of sitemaps.
    from sitecanon.publish.folder_publisher import FolderPublisher
    from sitecanon.publish.stores.site_folder import SiteFolder, checked_folder

    folder = SiteFolder(checked_folder(into, out), settings.base_path, settings.sitemap.index, [settings.sitemap.files])
    if out is not None:
        return StorePublisher(run, store_of(settings, out), folder)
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


def store_of(settings: Settings, out: Out) -> str:
    """Give the release folder or the bucket that `out` names. The default is `sitemaps` beside the rule file."""
    if out == "":
        raise RuleError("--out is empty, as an unset shell variable is. Name a folder, or leave the option out.")
    return store_location(fspath(settings.folder / "sitemaps" if out is None else out))
