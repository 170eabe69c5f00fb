"""Finding a table's header, and its column of URLs, among the first rows of a text file or a sheet."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from sitecanon.urls.encoding import trim

HEAD_ROWS = 100
URL_NAMES = ("url", "loc", "address", "page", "link", "path")
"""What exports call their column of URLs, the surest first."""

Rows = Sequence[Sequence[str]]

_URL_START = re.compile(r"\s*(?:https?://|/|www\.)", re.IGNORECASE)
_URL_OR_PATH = re.compile(r"https?://.*|/.*|[^\s,;]*[/.]\S*", re.IGNORECASE)


def folded(name: str) -> str:
    """Reduce a column's name to what counts when names are compared: no padding, and no letter case."""
    return trim(name).casefold()


def joined(name: str) -> str:
    """Fold a column's name, and drop the marks between its words. A leading mark stays, as in `_id`."""
    return re.sub(r"(?<=[^\W_])[\s_.-]+", "", folded(name)).rstrip("?")


def filled_cells(row: Sequence[str]) -> int:
    return sum(1 for text in row if text.strip())


def wanted_names_in(row: Sequence[str], wanted: Collection[str]) -> int:
    """Count the `wanted` names that a row holds. A row with a URL, such as `/search?fields=id,url`, holds none."""
    if any(text.lstrip().startswith(("http://", "https://", "/")) for text in row):
        return 0
    return len({folded(text) for text in row}.intersection(wanted))


def header_row(rows: Rows, wanted: Collection[str]) -> int:
    """Find the header: the first row with the most `wanted` names or, failing any, the first too wide for a title."""
    widest = max(map(filled_cells, rows))

    def score(index: int) -> tuple[int, bool]:
        return wanted_names_in(rows[index], wanted), filled_cells(rows[index]) * 2 > widest

    return max(range(len(rows)), key=score)


def url_columns(names: Sequence[str], rows: Rows, preferred: Sequence[str] = URL_NAMES) -> list[int]:
    """List the positions of the columns that hold URLs: those with a `preferred` name, and then the fullest first."""
    url_counts = Counter(position for row in rows for position, text in enumerate(row) if starts_like_url(text))
    rightmost_first = sorted(url_counts, reverse=True)  # Of two columns with one name, the left one then wins.
    by_name = {folded(names[position]): position for position in rightmost_first if position < len(names)}
    named = [by_name[name] for name in preferred if name in by_name]
    fullest_first = [position for position, _ in url_counts.most_common()]
    return list(dict.fromkeys(named + fullest_first))


def starts_like_url(text: str) -> bool:
    return bool(_URL_START.match(text))


def may_be_url(text: str) -> bool:
    """Tell whether a cell is a URL or a path, counting relative ones such as `docs/intro.html`."""
    return bool(_URL_OR_PATH.fullmatch(text.strip().strip('"')))


def list_start(lines: Sequence[str]) -> int | None:
    """Find the line at which a list of URLs starts, below any heading. None if the lines are no such list."""
    start = next((index for index, line in enumerate(lines) if may_be_url(line)), None)
    if start is None:
        return None
    above = [line.strip() for line in lines[:start] if line.strip()]
    below = [line for line in lines[start:] if line.strip()]
    # Bare words above may be relative paths, if the list holds others.
    has_heading = all(" " in line for line in above) or (len(above) <= 3 and all(map(may_be_url, below)))
    return start if has_heading else 0
