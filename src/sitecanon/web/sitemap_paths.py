"""The paths at which a build of the rules would publish, which are known before any release is."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

from sitecanon.manifest import ROBOTS_PATH, shard_regex
from sitecanon.rules.model import Rules, Settings
from sitecanon.site.options import with_build_options


class SitemapPaths:
    """The index, the shards and robots.txt. Only the rules' own sections and locales fit, so that no page does."""

    def __init__(self, rules: Rules, out: str) -> None:
        sitemap = with_build_options(Settings(folder=rules.folder, sitemap=rules.sitemap), {}, out).sitemap
        self.index = _decoded(rules.base_path + sitemap.index)
        """The index's path, decoded and without its leading slash."""
        shards = shard_regex(
            _decoded(rules.base_path + sitemap.files),
            section=_any_of(route.section for route in rules.routes.values()),
            locale=_any_of(["all", *(locale.code.lower() for locale in rules.locales if locale.code)]),
        )
        patterns = [re.escape(self.index), shards]
        if rules.robots:
            patterns.append(re.escape(_decoded(ROBOTS_PATH)))
        self._pattern = re.compile("|".join(patterns))

    def __contains__(self, path: str) -> bool:
        """Tell whether a decoded path, without its leading slash, is one of them."""
        return self._pattern.fullmatch(path) is not None


def _decoded(path: str) -> str:
    return unquote(path).removeprefix("/")


def _any_of(names: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(set(names))))
