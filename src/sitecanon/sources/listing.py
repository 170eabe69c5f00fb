"""Finished URLs, whether they come from a table, an existing sitemap or a folder of HTML files."""

from collections.abc import Sequence
from dataclasses import dataclass

from sitecanon.formats.tables.reader import Reader

EXTENSIONS = "extensions"
"""The column for the XML that an entry holds after its `lastmod`."""
EXCLUSION_REASON = "reason"
"""The column that says why the URL is not to be listed, as a key of a build's `excluded` counts."""
EXCLUSION_DETAIL = "detail"


@dataclass(frozen=True)
class Rejection:
    """Rows that one fault keeps out of the sitemap."""

    rows: int
    cause: str
    """What follows "They" in a message: the fault, an example and the fix."""


@dataclass(frozen=True)
class Listing:
    reader: Reader
    """The rows, which have the column `url`."""
    generated_columns: tuple[str, ...] = ()
    """The columns named above that sitecanon itself filled. A user's column of such a name is never read."""
    namespaces: frozenset[str] = frozenset()
    """The prefixes that EXTENSIONS uses."""
    warnings: Sequence[str] = ()
    rejections: Sequence[Rejection] = ()
    """The rows that are left out by a fault, and not by choice."""
    holds: Sequence[str] = ()
    """Reasons not to publish."""
