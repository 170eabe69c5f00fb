"""Canonicals in a folder of HTML files that come from a wrong setting, and not from a choice."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from sitecanon.sources.listing import Rejection

SUFFIX = re.compile(r"\.html?\Z", re.IGNORECASE)
INDEX = re.compile(r"(?<=/)index\.html?\Z")

_ELSEWHERE = (
    "have a canonical that is not under {root}: in {file} it is {target}. Correct --origin, or build the site with its"
    " public address (such as Hugo's baseURL, MkDocs' site_url or Sphinx's html_baseurl)."
)
_LACKS_SUFFIX = "have a canonical that lacks .html: in {file} it is {target}. Add --clean-urls."
_HAS_SUFFIX = "have a canonical that ends in .html: in {file} it is {target}. Leave --clean-urls out."
_MISSING = (
    "have a canonical that names no file of the folder: in {file} it is {target}."
    " Make the site's template write the page's own URL there, which is {url}."
)
_SHARED = (
    "all have the same canonical: in {file} it is {target}."
    " Make the site's template write the page's own URL there, which is {url}."
)
_FEWEST_SHARED = 5


class Canonical(NamedTuple):
    """A page's canonical, where that is another URL than the page's own."""

    file: str
    url: str
    target: str


def bare(url: str) -> str:
    """`url` without `index.html` or a trailing slash, which are spellings of one folder."""
    return INDEX.sub("", url).rstrip("/")


class CanonicalFaults:
    def __init__(self, folder: Path, root: str, urls: Collection[str]) -> None:
        """`root` is the folder's own URL, and `urls` are those of all its HTML files."""
        self._folder = folder
        self._root = root
        self._urls = {bare(url) for url in urls}

    def rejections(self, canonicals: Sequence[Canonical], listed: int) -> list[Rejection]:
        """Count the faulty canonicals by their cause. `listed` pages are their own canonical."""
        sharers = Counter(canonical.target for canonical in canonicals)
        most = max(_FEWEST_SHARED, (listed + len(canonicals)) // 2 + 1)
        by_cause: dict[str, list[Canonical]] = defaultdict(list)
        for canonical in canonicals:
            if cause := self._cause(canonical):
                by_cause[cause].append(canonical)
            elif sharers[canonical.target] >= most:
                by_cause[_SHARED].append(canonical)
        return [Rejection(len(found), self._filled(cause, found[0])) for cause, found in by_cause.items()]

    def home_page_holds(self, canonicals: Sequence[Canonical]) -> Iterator[str]:
        """Give a reason not to publish if the home page is lost to a canonical that leads nowhere."""
        for canonical in canonicals:
            if canonical.url == self._root and self._cause(canonical) == _MISSING:
                yield (
                    f"{self._folder}: the home page cannot be listed, because its canonical names no file of the"
                    f" folder: in {canonical.file} it is {canonical.target}. Make it {self._root}."
                )

    def _cause(self, canonical: Canonical) -> str | None:
        target = canonical.target
        if not f"{target}/".startswith(self._root):
            return _ELSEWHERE
        if bare(target) == SUFFIX.sub("", canonical.url):
            return _LACKS_SUFFIX
        if SUFFIX.sub("", target) == canonical.url:
            return _HAS_SUFFIX
        return None if self._exists(target) else _MISSING

    def _exists(self, url: str) -> bool:
        """Whether the folder serves `url`: as a page, or as another file such as a PDF."""
        without_query = url.partition("?")[0]
        file = unquote(without_query.removeprefix(self._root)).lstrip("/")
        # Path.is_file raises where a name is too long.
        return bare(without_query) in self._urls or os.path.isfile(self._folder / file)  # noqa: PTH113

    def _filled(self, cause: str, example: Canonical) -> str:
        return cause.format(root=self._root, **example._asdict())
