"""Choosing the site's origin. It is never guessed."""

import json

from sitecanon.errors import SourceError
from sitecanon.rules.schema.document import SiteRule
from sitecanon.urls.cells import Row, cell
from sitecanon.urls.origin import clean_origin


def choose_origin(site: SiteRule, row: Row | None = None, *, for_tags: bool = False, key: str = "site.origin") -> str:
    """Choose the first valid origin that the rules give. Raises SourceError if there is none.

    `row` is the first row of the origin's source. Only tags may use `//host`.
    """
    if isinstance(site.origin, str):
        candidates = {key: site.origin}
    else:
        candidates = {f"{path} of {site.origin.source}": _value_at(row or {}, path) for path in site.origin.first_of}
    faults = []
    for name, text in candidates.items():
        try:
            origin = clean_origin(text, site.deny_hosts)
        except ValueError as error:
            faults.append(f"{name}: {error}")
            continue
        if for_tags or not origin.startswith("//"):
            return origin
        faults.append(f"{name}: a sitemap needs the scheme too")
    raise SourceError(
        f"there is no valid origin ({'; '.join(faults)}). Give the site's public address, such as https://www.example.com."
    )


def request_origin(site: SiteRule, host: str) -> str | None:
    """Make an origin for tags from the request's host, where the rules opt in to that.

    The origin has no scheme, because the request's is not known to be preferred.
    """
    try:
        return clean_origin(f"//{host}", site.deny_hosts) if site.request_host and host else None
    except ValueError:
        return None


def _value_at(row: Row, path: str) -> str:
    """Read the text at a dotted path: a column, then keys within its JSON. It is empty where the path fails."""
    column, *steps = path.split(".")
    value = row.get(column)
    try:
        for step in steps:
            holder = json.loads(cell(value))
            value = holder[int(step) if isinstance(holder, list) else step]
    except (ValueError, LookupError, TypeError, RecursionError):
        return ""
    return cell(value)
