"""Read a redirect map, which is told by its content to be a table or a `_redirects` file."""

from pathlib import Path

from sitecanon.errors import RuleError
from sitecanon.formats.hosting import redirects
from sitecanon.formats.hosting.lines import SkippedLine, first_lines, read_lines
from sitecanon.formats.maps.columns import MAP_NAMES, has_map_names
from sitecanon.formats.maps.redirect_map import RedirectMap
from sitecanon.formats.maps.table import read_table
from sitecanon.formats.tables.dialect import MalformedRow, sniff


def is_map(path: Path) -> bool:
    """Tell a redirect map from a sitemap or a list of URLs."""
    lines = first_lines(path)
    return has_map_names(sniff(lines, MAP_NAMES).names) or redirects.are_redirect_rules(path, lines)


def read_map(path: Path) -> RedirectMap:
    """Read a map. Raises RuleError if it is unreadable, malformed or empty."""
    try:
        redirect_map = _parse_map(path, read_lines(path))
    except OSError as error:
        raise RuleError(f"The map {path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise RuleError(f"The map {path} is not UTF-8 text. Save it as CSV in UTF-8.") from None
    except MalformedRow as error:
        raise RuleError(f"The map {path} is not valid CSV ({error}). Look for a quote that is not closed.") from None
    if not (redirect_map.rows or redirect_map.rules or redirect_map.skipped):
        raise RuleError(f"The map {path} has no rows of redirects. Export it again, or leave it out.")
    return redirect_map


def _parse_map(path: Path, lines: list[str]) -> RedirectMap:
    if not redirects.are_redirect_rules(path, lines):
        return read_table(path, lines, sniff(lines, MAP_NAMES))
    rules, skipped = redirects.parse_redirects(lines)
    for rule in rules:
        if rule.conditions and rule.status != 200:
            skipped.append(SkippedLine(rule.line, f"it depends on the request's {min(rule.conditions)}"))
    return RedirectMap(path, (), [rule for rule in rules if not rule.conditions], skipped)
