"""Which count gives the length of a row's list, and how many items a page holds."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain

from sitecanon.starter.inference.terms import Frame, Term
from sitecanon.urls.cells import read_integer

_USUAL_SIZES = (10, 20, 24, 12, 25, 30, 50, 100, 15, 48, 40, 36, 60)


@dataclass(frozen=True)
class Paging:
    total: Term
    sizes: range
    """The page sizes that give every list its length."""
    lists_empty: bool

    @property
    def size(self) -> int:
        return next((size for size in _USUAL_SIZES if size in self.sizes), self.sizes[-1])


def find_paging(frame: Frame, last_pages: Mapping[int, int]) -> Paging | None:
    """Find the count and the page size by which each listed row has its number of pages."""
    if all(last_page == 1 for last_page in last_pages.values()):
        return None
    for term, values in chain(frame.own.items(), frame.counts.items()):
        if not term.is_integer or frame.schema.is_identifier(term):
            continue
        lists = [(read_integer(values[row] or "") or 0, pages) for row, pages in last_pages.items()]
        smallest = max(-(-total // pages) for total, pages in lists)
        largest = min((total - 1) // (pages - 1) for total, pages in lists if pages > 1)
        if 1 < smallest <= largest:
            return Paging(term, range(smallest, largest + 1), lists_empty=any(total <= 0 for total, _ in lists))
    return None
