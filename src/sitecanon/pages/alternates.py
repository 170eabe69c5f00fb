"""hreflang sets. Excluded versions have already left, so every survivor gets the same set. Page n pairs with page n."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sitecanon.pages.table import Layout
from sitecanon.rules.schema.locales import Locale
from sitecanon.urls.hreflang import X_DEFAULT

COLUMNS = ("route", "locale", "host", "number", "group_key", "path", "first_path", "order_number", "order_text")
"""What `hreflang_sets` reads of the page table."""


@dataclass(frozen=True)
class HreflangSets:
    links: pa.RecordBatch
    """The `code`, `host` and `path` of every link, set after set."""
    offsets: np.ndarray
    """Where each set's links start, and where the last set's end."""
    set_of: pa.Array
    """For each page, the position of its set. Null where it has no alternates."""
    repeats: pa.Array
    """The paths of pages that are not the first of their group and locale."""


def hreflang_sets(pages: pa.RecordBatch, layout: Layout) -> HreflangSets:
    """`pages` holds all the listed versions of each of its groups."""
    locales = pages["locale"].to_numpy()
    groups = pages["group_key"].dictionary_encode().indices.fill_null(-1).to_numpy()
    lists = pages["route"].to_numpy().astype(np.int64) << 32 | pages["number"].to_numpy()

    joins = np.array([bool(locale.code) and locale.alternates for locale in layout.locales])

    def by_set(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The rows in the order of their sets; which of them start a set; and which repeat a locale."""
        rows = rows[np.lexsort((locales[rows], groups[rows], lists[rows]))]
        starts = (np.diff(groups[rows], prepend=-1) != 0) | (np.diff(lists[rows], prepend=-1) != 0)
        return rows, starts, ~starts & (np.diff(locales[rows], prepend=-1) == 0)

    rows, starts, repeats = by_set(np.flatnonzero((groups >= 0) & joins[locales]))
    if repeats.any():  # The sort is stable, so of two rows for one locale the first by precedence then stays first.
        rows, starts, repeats = by_set(rows[_by_precedence(pages.take(rows))])
    repeated, rows, starts = pages["path"].take(rows[repeats]), rows[~repeats], starts[~repeats]
    alone = starts & np.append(starts[1:], True)[: len(starts)]
    rows, sets = rows[~alone], np.cumsum(starts[~alone]) - 1
    set_of = np.full(len(pages), -1)
    set_of[rows] = sets
    links, owners = _links(pages.select(["locale", "host", "path"]).take(rows), sets, layout)
    offsets = owners.searchsorted(np.arange(sets.max(initial=-1) + 2))
    return HreflangSets(links, offsets, pa.array(set_of, mask=set_of < 0), repeated)


def _by_precedence(pages: pa.RecordBatch) -> np.ndarray:
    keys = pages.select(["order_number", "order_text"]).append_column(
        "path", pc.coalesce(pages["first_path"], pages["path"])
    )
    order: np.ndarray = pc.sort_indices(keys, [(name, "ascending") for name in keys.column_names]).to_numpy()
    return order


def _links(versions: pa.RecordBatch, sets: np.ndarray, layout: Layout) -> tuple[pa.RecordBatch, np.ndarray]:
    """A link for each code of each version, and one for `x-default` last. Also gives the set of each link."""
    codes = [(n, locale.code) for n, locale in enumerate(layout.locales)]
    codes += [(n, code) for n, locale in enumerate(layout.locales) for code in locale.extra_codes]
    if isinstance(layout.x_default, Locale):
        codes.append((layout.locales.index(layout.x_default), X_DEFAULT))
    locales = versions["locale"].to_numpy()
    holders = [np.flatnonzero(locales == locale) for locale, _ in codes]
    rows, named = np.concatenate(holders), np.repeat(np.arange(len(codes)), list(map(len, holders)))
    links = (
        versions.select(["host", "path"]).take(rows).append_column("code", pa.array([c for _, c in codes]).take(named))
    )
    owners = sets[rows]
    if isinstance(layout.x_default, str):
        chooser = {"host": [0], "path": [layout.x_default.removeprefix(layout.origins[0])], "code": [X_DEFAULT]}
        every = np.unique(sets)
        links = pa.concat_batches([links, pa.record_batch(chooser, links.schema).take(np.zeros_like(every))])
        owners = np.append(owners, every)
    order = np.argsort(owners, kind="stable")
    return links.take(order), owners[order]
