"""One WordPress site in a database: its tables, its options and its active plugins."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from sitecanon.errors import RuleError, suggest
from sitecanon.starter.catalogue import Catalogue
from sitecanon.starter.wordpress.settings import Settings


@dataclass(frozen=True)
class Installation:
    catalogue: Catalogue
    prefix: str
    network_prefix: str
    """The prefix of the tables that the sites of a network share, such as its users."""
    tables: Collection[str]

    def option(self, name: str, main_site: bool = False) -> str:
        """Read an option of the site, or of its network's main site. A missing one is empty."""
        prefix = self.network_prefix if main_site else self.prefix
        rows = self.catalogue.query_rows(f"SELECT option_value FROM {prefix}options WHERE option_name = '{name}'")
        return rows[0][0] if rows else ""

    def settings(self, name: str) -> Settings:
        """Read an option that holds an array."""
        return Settings.parse(self.option(name), f"the option {name} in {self.prefix}options")

    def number(self, name: str, default: int) -> int:
        """Read an option that holds a positive number."""
        text = self.option(name)
        return int(text) if re.fullmatch("[1-9][0-9]{0,8}", text) else default

    @cached_property
    def plugins(self) -> set[str]:
        """The folders of the active plugins."""
        return _folders(self.settings("active_plugins").texts()) | self.network_plugins

    @cached_property
    def network_plugins(self) -> set[str]:
        """The folders of the plugins that are active for the whole network."""
        table = f"{self.network_prefix}sitemeta"
        if table not in self.tables:
            return set()
        rows = self.catalogue.query_rows(f"SELECT meta_value FROM {table} WHERE meta_key = 'active_sitewide_plugins'")
        activated = [Settings.parse(text, f"active_sitewide_plugins in {table}") for (text,) in rows]
        return _folders([file for plugins in activated for file in plugins.values])


def find_installation(catalogue: Catalogue, requested: str | None) -> Installation:
    """Find the site whose tables have the `requested` prefix, or else the only one.

    Raises RuleError if there is no site, if `requested` names none, or if it is None and there are several.
    """
    tables = {table.name for table in catalogue.tables()}
    stems = sorted(name.removesuffix("postmeta") for name in tables if re.fullmatch(r"\w*postmeta", name, re.ASCII))
    sites = [stem for stem in stems if f"{stem}options" in tables]
    with_users = [stem for stem in sites if f"{stem}users" in tables]
    if not with_users:
        raise RuleError("--wordpress: this database has no WordPress tables. Check its name against wp-config.php.")
    if requested is None and len(with_users) > 1:
        raise RuleError(f"--wordpress: there are several sites. Add --table-prefix with one of: {', '.join(sites)}.")
    if requested is not None and requested not in sites:
        raise RuleError(f'--table-prefix: no site has the prefix "{requested}". {suggest(requested, sites)}')
    prefix = with_users[0] if requested is None else requested
    network_prefix = max(filter(prefix.startswith, with_users), key=len, default=with_users[0])
    return Installation(catalogue, prefix, network_prefix, tables)


def release_number(version: str) -> tuple[int, ...]:
    """Turn a plugin's version, such as `10.5.2`, into its major and minor numbers."""
    return tuple(map(int, re.findall("[0-9]{1,9}", version)[:2]))


def _folders(files: Collection[str]) -> set[str]:
    return {file.partition("/")[0] for file in files}
