"""Opening what was published, with a rule file or without."""

from pathlib import Path

from sitecanon.publish.releases import Releases
from sitecanon.publish.stores.store import store_location
from sitecanon.rules.model import Settings
from sitecanon.site.options import Clock, Out, system_clock
from sitecanon.site.places import store_of


def open_releases(settings: Settings, out: Out, clock: Clock) -> Releases:
    return Releases(store_of(settings, out), settings, clock)


def releases_without_rules(out: str) -> Releases:
    return Releases(store_location(out), Settings(folder=Path()), system_clock)
