"""hreflang sets. Excluded versions have already left, so every survivor gets the same set. Page n pairs with page n."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sitecanon.pages.table import PageLayout
from sitecanon.rules.schema.locales import Locale
from sitecanon.urls.hreflang import X_DEFAULT, language_of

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


def hreflang_sets(pages: pa.RecordBatch, layout: PageLayout) -> HreflangSets:
    """Gather the versions of each page into an hreflang set.

    `pages` holds all the listed versions of each of its groups.
    """
    locales = pages["locale"].to_numpy()
    groups = pages["group_key"].dictionary_encode().indices.fill_null(-1).to_numpy()
    route_and_number = pages["route"].to_numpy().astype(np.int64) << 32 | pages["number"].to_numpy()
    has_alternates = np.array([bool(locale.code) and locale.alternates for locale in layout.locales])

    def sort_by_set(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Put rows in the order of their sets. Also tell which of them start a set, and which repeat a locale."""
        rows = rows[np.lexsort((locales[rows], groups[rows], route_and_number[rows]))]
        starts = (np.diff(groups[rows], prepend=-1) != 0) | (np.diff(route_and_number[rows], prepend=-1) != 0)
        repeats = ~starts & (np.diff(locales[rows], prepend=-1) == 0)
        return rows, starts, repeats

    rows, starts, repeats = sort_by_set(np.flatnonzero((groups >= 0) & has_alternates[locales]))
    if repeats.any():  # The sort is stable, so of two rows for one locale the first by precedence then stays first.
        rows, starts, repeats = sort_by_set(rows[_by_precedence(pages.take(rows))])
    repeated_paths = pages["path"].take(rows[repeats])
    rows = rows[~repeats]
    starts = starts[~repeats]

    ends = np.append(starts[1:], True)[: len(starts)]
    alone = starts & ends
    rows = rows[~alone]
    sets = np.cumsum(starts[~alone]) - 1
    set_of = np.full(len(pages), -1)
    set_of[rows] = sets

    links, link_sets = _links(pages.select(["locale", "host", "path"]).take(rows), sets, layout)
    offsets = link_sets.searchsorted(np.arange(sets.max(initial=-1) + 2))
    return HreflangSets(links, offsets, pa.array(set_of, mask=set_of < 0), repeated_paths)


def _by_precedence(pages: pa.RecordBatch) -> np.ndarray:
    first_paths = pc.coalesce(pages["first_path"], pages["path"])
    keys = pages.select(["order_number", "order_text"]).append_column("path", first_paths)
    order: np.ndarray = pc.sort_indices(keys, [(name, "ascending") for name in keys.column_names]).to_numpy()
    return order


def _links(versions: pa.RecordBatch, sets: np.ndarray, layout: PageLayout) -> tuple[pa.RecordBatch, np.ndarray]:
    """Make a link for each code of each version, and one for `x-default` last. Also give the set of each link."""
    codes = [(n, locale.code) for n, locale in enumerate(layout.locales)]
    codes += [(n, code) for n, locale in enumerate(layout.locales) for code in locale.extra_codes]
    if isinstance(layout.x_default, Locale):
        codes.append((layout.locales.index(layout.x_default), X_DEFAULT))
    locales = versions["locale"].to_numpy()
    rows_by_code = [np.flatnonzero(locales == locale) for locale, _ in codes]
    rows = np.concatenate(rows_by_code)
    code_positions = np.repeat(np.arange(len(codes)), list(map(len, rows_by_code)))
    link_codes = pa.array([code for _, code in codes]).take(code_positions)
    link_sets = sets[rows]
    if layout.short_codes:
        languages = pa.array([language_of(code) for _, code in codes]).take(code_positions)
        link_codes = pc.if_else(_is_alone_in_set(languages, link_sets), languages, link_codes)
    links = versions.select(["host", "path"]).take(rows).append_column("code", link_codes)
    if isinstance(layout.x_default, str):
        chooser = {"host": [0], "path": [layout.x_default.removeprefix(layout.origins[0])], "code": [X_DEFAULT]}
        all_sets = np.unique(sets)
        chooser_links = pa.record_batch(chooser, links.schema).take(np.zeros_like(all_sets))
        links = pa.concat_batches([links, chooser_links])
        link_sets = np.append(link_sets, all_sets)
    order = np.argsort(link_sets, kind="stable")
    return links.take(order), link_sets[order]


def _is_alone_in_set(languages: pa.Array, link_sets: np.ndarray) -> pa.Array:
    """Tell for each link whether no other link of its set has its language."""
    keys = link_sets.astype(np.int64) << 32 | languages.dictionary_encode().indices.to_numpy()
    _, positions, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return pa.array(counts[positions] == 1)
