"""Noticing an API whose pages would never end."""

from collections.abc import Sequence

from sitecanon.sources.api.hints import ID_NAMES, Meaning
from sitecanon.sources.api.response import ApiResponse, paths_in, value_at

_MAX_EMPTY_PAGES = 100
"""An API may drop rows after it has cut its pages, so some empty ones in a row are normal."""
_PAGES_BETWEEN_COMPARISONS = 10

_Column = tuple[str, frozenset[object]]
"""A field's dotted path, and its values on one page."""


class EndlessPaging:
    def __init__(self) -> None:
        self._empty_pages = 0
        self._columns: set[_Column] = set()

    def detect(self, response: ApiResponse, first: ApiResponse, pages: int, rows: int) -> str | None:
        """Give the evidence that the paging has no end, if any. `pages` and `rows` include those of `response`."""
        self._empty_pages = 0 if response.rows else self._empty_pages + 1
        if self._empty_pages > _MAX_EMPTY_PAGES:
            return f"over {_MAX_EMPTY_PAGES} pages in a row are empty, and each says that there are more"
        # A key range also finds the rows that were added after its first page.
        if first.total is not None and rows > first.total and not response.api.keyset:
            return f"{rows:,} rows came, but the API's total is {first.total:,}"
        if response.api.whole:
            return None
        return _past_hinted_total(response, first, rows) or self._repetition(response, pages)

    def _repetition(self, response: ApiResponse, pages: int) -> str | None:
        """Find a page that has come before, although some of its fields, such as a view count, have changed."""
        if pages % _PAGES_BETWEEN_COMPARISONS != 1:
            return None
        earlier = self._columns
        self._columns = _identifying_columns(response.rows)
        repeated = sorted(name for name, _ in earlier & self._columns)
        if repeated:
            return f'it repeats page {pages - _PAGES_BETWEEN_COMPARISONS}, by its values of "{repeated[0]}"'
        return None


def _past_hinted_total(response: ApiResponse, first: ApiResponse, rows: int) -> str | None:
    """Give the evidence that far more rows came than a hinted total allows, if any."""
    total = response.hint(Meaning.TOTAL)
    # A count that changes, or that is no larger than a page, is not that of all the rows.
    if not (total and total == first.hint(Meaning.TOTAL) and total.number > len(first.rows)):
        return None
    # Rows may be replaced while they are read, so a few more than the total can be right.
    if rows > 2 * total.number:
        return f'{rows:,} rows came, but "{total.name}" says that there are {total.number:,}'
    return None


def _identifying_columns(rows: Sequence[object]) -> set[_Column]:
    """Find the ids and the texts that tell a page's rows apart. Another number may be a row's place on its page."""
    if not rows:
        return set()
    columns: set[_Column] = set()
    for path in paths_in(rows[0]):
        name = ".".join(path)
        is_id = path[-1] in ID_NAMES
        values = (value_at(row, name) for row in rows)
        distinct = frozenset(value for value in values if isinstance(value, str) or (is_id and isinstance(value, int)))
        if len(distinct) == len(rows) and (len(rows) > 1 or name in ID_NAMES):
            columns.add((name, distinct))
    return columns
