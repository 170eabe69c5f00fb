"""Find the URL column of a CSV file, such as an export from a spreadsheet, a crawler or Search Console."""

import csv
import re
from collections import Counter
from dataclasses import dataclass

_HEAD_LINES = 100
_NAMES = ("url", "loc", "address", "old", "page", "link", "path")
_ADDRESS = re.compile(r"\s*(?:https?://|/|www\.)", re.IGNORECASE)


@dataclass(frozen=True)
class UrlColumn:
    delimiter: str
    header_lines: int
    position: int


def find_url_column(start: bytes) -> UrlColumn | None:
    """The column of a file that starts so. None where no header stands above the first address."""
    lines = [line.decode(errors="replace") for line in start.splitlines()[:_HEAD_LINES]]
    readings = []
    for delimiter in "\t;,|":  # The tab wins a tie, as with a single column: a URL may hold any of the others.
        try:
            rows = [next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []) for line in lines]
        except csv.Error:
            continue
        first = next((number for number, row in enumerate(rows) if any(map(_ADDRESS.match, row))), 0)
        header = next((row for row in reversed(rows[:first]) if "".join(row).strip()), [])
        names = [name.strip().lower() for name in header]
        addresses = Counter(n for row in rows[first:] for n, cell in enumerate(row) if _ADDRESS.match(cell))
        # A column that is named for it comes first, and then the one with the most addresses.
        named = [names.index(name) for name in _NAMES if name in names and names.index(name) in addresses]
        if named or len(names) > 1 or any(name.endswith(("url", "urls", "pages")) for name in names):
            position = named[0] if named else addresses.most_common(1)[0][0]
            readings.append((len(names), UrlColumn(delimiter, first, position)))
    return max(readings, key=lambda reading: reading[0])[1] if readings else None
