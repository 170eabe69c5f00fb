"""Finding where a table starts among the first rows of a text file or a sheet."""

import re
from collections.abc import Collection, Sequence

from sitecanon.sources.naming import folded

HEAD_ROWS = 100

Rows = Sequence[Sequence[str]]

_ADDRESS = re.compile(r"https?://.*|/.*|[^\s,;]*[/.]\S*", re.IGNORECASE)


def filled(row: Sequence[str]) -> int:
    return sum(1 for text in row if text.strip())


def named(row: Sequence[str], wanted: Collection[str]) -> int:
    """How many of the `wanted` names the row holds. A URL such as `/search?fields=id,url` holds none."""
    if any(text.lstrip().startswith(("http://", "https://", "/")) for text in row):
        return 0
    return len({folded(text) for text in row}.intersection(wanted))


def header_row(rows: Rows, wanted: Collection[str]) -> int:
    """The first row with the most wanted names; or, with none anywhere, the first that is too wide for a title."""
    widest = max(map(filled, rows))

    def merit(index: int) -> tuple[int, bool]:
        return named(rows[index], wanted), filled(rows[index]) * 2 > widest

    return max(range(len(rows)), key=merit)


def is_address(text: str) -> bool:
    return bool(_ADDRESS.fullmatch(text.strip().strip('"')))


def list_start(lines: Sequence[str]) -> int | None:
    """Where a list of URLs starts, below any heading. None if the lines are no such list."""
    start = next((index for index, line in enumerate(lines) if is_address(line)), None)
    if start is None:
        return None
    above, below = ([line for line in part if line.strip()] for part in (lines[:start], lines[start:]))
    # Bare words above may be relative paths, if the list holds others.
    headed = all(" " in line.strip() for line in above) or (len(above) <= 3 and all(map(is_address, below)))
    return start if headed else 0
