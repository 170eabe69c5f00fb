"""What a release is to look like, and how its entries are divided into series of files."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from sitecanon.pages.table import PageLayout
from sitecanon.rules.schema.document import SitemapRule
from sitecanon.rules.schema.locales import Locale


@dataclass(frozen=True)
class Output:
    """The settings that rendering follows."""

    sitemap: SitemapRule
    base_path: str = ""
    namespaces: frozenset[str] = frozenset()

    @property
    def gzip(self) -> bool:
        return self.sitemap.gzip or self.sitemap.files.endswith(".gz")

    @property
    def index_path(self) -> str:
        return self.base_path + self.sitemap.index

    @property
    def signature(self) -> str:
        """The settings that decide how shards are cut."""
        return f"{self.sitemap.max_urls} URLs, {self.sitemap.max_bytes} bytes"

    def series_name(self, section: str, locale: Locale) -> str:
        """Fill the section and the locale into `sitemap.files`. `{n}` and `{hash}` stay, for `file_path`."""
        pattern = self.sitemap.files.removesuffix(".gz")
        return pattern.replace("{section}", section).replace("{locale}", locale.code.lower() or "all")

    def file_path(self, series: str, number: int, content: str) -> str:
        name = series.replace("{n}", str(number)).replace("{hash}", content[:12])
        return self.base_path + name + (".gz" if self.gzip else "")


@dataclass(frozen=True)
class Series:
    """Numbers the series: the files of one host whose names differ only in `{n}` and `{hash}`."""

    layout: PageLayout
    output: Output

    @cached_property
    def _names(self) -> tuple[list[str], np.ndarray]:
        """The sorted names, and the position among them for each route and locale."""
        locales = self.layout.locales
        named = [self.output.series_name(section, locale) for section in self.layout.sections for locale in locales]
        names, positions = np.unique(named, return_inverse=True)
        return names.tolist(), positions.reshape(-1, len(locales)).astype(np.int32)

    def numbered(self, pages: pa.RecordBatch) -> pa.RecordBatch:
        """Add the column `series` to `pages`."""
        names, positions = self._names
        route = pages["route"].to_numpy()
        locale = pages["locale"].to_numpy()
        host = pages["host"].to_numpy()
        return pages.append_column("series", pa.array(positions[route, locale] + host * np.int32(len(names))))

    def __getitem__(self, number: int) -> tuple[str, str]:
        """Give the origin and the name of a series."""
        names, _ = self._names
        host, position = divmod(number, len(names))
        return self.layout.origins[host], names[position]
