"""Canonicals in a folder of HTML files that come from a wrong setting, and not from a choice."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from sitecanon.sources.folder.files import INDEX, folder_form, without_suffix
from sitecanon.sources.listing import Rejection
from sitecanon.urls.origin import host_of, is_local_host, path_of

_ELSEWHERE = (
    "have a canonical that is not under {root}: in {file} it is {target}. Correct --origin, or build the site with its"
    " public address (such as Hugo's baseURL, MkDocs' site_url or Sphinx's html_baseurl)."
)
_LACKS_SUFFIX = "have a canonical that lacks .html: in {file} it is {target}. Add --clean-urls."
_HAS_SUFFIX = "have a canonical that ends in .html: in {file} it is {target}. Leave --clean-urls out."
_DEEPER = "have a canonical in another folder of the host: in {file} it is {target}. Pass --origin {folder}."
_MISSING = (
    "have a canonical that names no file of the folder: in {file} it is {target}."
    " Correct the template, or upgrade the generator, so that it is the page's own URL, {url}."
)
_SHARED = (
    "all have the same canonical: in {file} it is {target}."
    " Make the site's template write the page's own URL there, which is {url}."
)
_MIN_SHARED = 5


class Canonical(NamedTuple):
    """A page's canonical, where that is another URL than the page's own."""

    file: str
    url: str
    target: str


class CanonicalFaults:
    def __init__(self, folder: Path, root: str, urls: Collection[str], is_confirmed: bool) -> None:
        """Prepare to judge the canonicals of a folder whose own URL is `root`, and whose HTML files have `urls`.

        `is_confirmed` says that some page names itself as its canonical, which shows that `root` is right.
        """
        self._folder = folder
        self._root = root
        self._urls = {folder_form(url) for url in urls}
        self._is_confirmed = is_confirmed

    def rejections(self, canonicals: Sequence[Canonical], listed: int) -> list[Rejection]:
        """Count the faulty canonicals by their cause. `listed` pages are their own canonical."""
        target_counts = Counter(canonical.target for canonical in canonicals)
        shared_threshold = max(_MIN_SHARED, (listed + len(canonicals)) // 2 + 1)
        by_cause: dict[str, list[Canonical]] = defaultdict(list)
        for canonical in canonicals:
            cause = self._cause(canonical)
            if cause:
                by_cause[cause].append(canonical)
            elif target_counts[canonical.target] >= shared_threshold:
                by_cause[_SHARED].append(canonical)
        return [Rejection(len(faulty), self._fill_in(cause, faulty[0])) for cause, faulty in by_cause.items()]

    def home_page_holds(self, canonicals: Sequence[Canonical]) -> Iterator[str]:
        """Give a reason not to publish if the home page is lost to a canonical that leads nowhere."""
        for canonical in canonicals:
            if canonical.url != self._root:
                continue
            fix = self._home_page_fix(canonical)
            if fix:
                yield (
                    f"{self._folder}: the home page cannot be listed, because its canonical is no page of the site:"
                    f" in {canonical.file} it is {canonical.target}. {fix}"
                )

    def _home_page_fix(self, canonical: Canonical) -> str | None:
        cause = self._cause(canonical)
        if cause == _DEEPER:
            return f"Pass --origin {self._implied_root(canonical)}."
        leads_nowhere = cause == _MISSING or is_local_host(host_of(canonical.target))
        return f"Make it {self._root}." if leads_nowhere else None

    def _cause(self, canonical: Canonical) -> str | None:
        """Choose the message template for a faulty canonical. Return None if the canonical may be intended."""
        target = canonical.target
        if not f"{target}/".startswith(self._root):
            return None if self._is_syndicated(canonical) else _ELSEWHERE
        if folder_form(target) == without_suffix(canonical.url):
            return _LACKS_SUFFIX
        if without_suffix(target) == canonical.url:
            return _HAS_SUFFIX
        if self._exists(target):
            return None
        return _DEEPER if self._implied_root(canonical) else _MISSING

    def _is_syndicated(self, canonical: Canonical) -> bool:
        """Tell whether the canonical is a page of another public site, and not this page under a wrong origin."""
        host = host_of(canonical.target).removeprefix("www.")
        if not (self._is_confirmed and canonical.target.startswith("http")) or is_local_host(host):
            return False
        is_other_host = host != host_of(self._root).removeprefix("www.")
        return is_other_host and path_of(folder_form(canonical.target)) != path_of(folder_form(canonical.url))

    def _implied_root(self, canonical: Canonical) -> str | None:
        """Give the folder in which the canonical would be the page's own URL, unless `root` is known to be right."""
        relative_path = canonical.url.removeprefix(self._root)
        target = INDEX.sub("", canonical.target)
        if self._is_confirmed or not target.endswith(f"/{relative_path}"):
            return None
        return target.removesuffix(relative_path)

    def _exists(self, url: str) -> bool:
        """Tell whether the folder serves `url`: as a page, or as another file such as a PDF."""
        without_query = url.partition("?")[0]
        file = unquote(without_query.removeprefix(self._root)).lstrip("/")
        # Path.is_file raises where a name is too long.
        return folder_form(without_query) in self._urls or os.path.isfile(self._folder / file)  # noqa: PTH113

    def _fill_in(self, cause: str, example: Canonical) -> str:
        return cause.format(root=self._root, folder=self._implied_root(example), **example._asdict())
