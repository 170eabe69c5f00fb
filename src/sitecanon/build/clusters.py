"""hreflang sets. Excluded versions have already left, so every survivor gets the same set. Page n pairs with page n."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sitecanon.build import xml
from sitecanon.policy.alternates import chooser_url
from sitecanon.rules.model import Route, Rules
from sitecanon.urls.hreflang import X_DEFAULT


@dataclass(frozen=True)
class Clusters:
    sets: pa.Array
    """Each set's packed links."""
    set_of: pa.Array
    """For each page, the position of its set. Null where it has no alternates."""
    rivals: pa.Array
    """The paths of pages that are not the first of their group and locale."""


def cluster(pages: pa.RecordBatch, rules: Rules, origin: str) -> Clusters:
    """`pages` is in key order, and holds all the listed versions of each of its groups."""
    locales = pages["locale"].to_numpy()
    groups = pages["version_of"].dictionary_encode().indices.fill_null(-1).to_numpy()
    lists = pages["route"].to_numpy().astype(np.int64) << 32 | pages["number"].to_numpy()
    rows = np.flatnonzero(groups >= 0)
    # The sort is stable, so of two rows for one locale the first by `order` stays first.
    rows = rows[np.lexsort((locales[rows], groups[rows], lists[rows]))]
    starts = (np.diff(groups[rows], prepend=-1) != 0) | (np.diff(lists[rows], prepend=-1) != 0)
    repeats = ~starts & (np.diff(locales[rows], prepend=-1) == 0)
    rivals, rows, starts = rows[repeats], rows[~repeats], starts[~repeats]
    alone = starts & np.append(starts[1:], True)[: len(starts)]
    rows, starts = rows[~alone], starts[~alone]

    set_numbers = np.cumsum(starts) - 1
    paths = pages["path"].take(rows)
    links = xml.pack_link(pa.array([locale.code for locale in rules.locales]).take(locales[rows]), paths)
    sets = pc.binary_join(pa.ListArray.from_arrays(np.append(np.flatnonzero(starts), len(rows)), links), "")
    if isinstance(rules.x_default, Route):
        default = pa.scalar((url := chooser_url(rules.x_default, origin)) and url.removeprefix(origin), pa.string())
    else:
        chosen = np.flatnonzero(locales[rows] == (rules.locales.index(rules.x_default) if rules.x_default else -1))
        default = paths.take(_scattered(chosen, set_numbers[chosen], len(sets)))
    sets = xml.joined(sets, xml.pack_link(X_DEFAULT, default))
    return Clusters(sets, _scattered(set_numbers, rows, len(pages)), pages["path"].take(rivals))


def _scattered(values: np.ndarray, positions: np.ndarray, length: int) -> pa.Array:
    """An array with `values` at `positions`, and null elsewhere."""
    result = np.full(length, -1)
    result[positions] = values
    return pa.array(result, mask=result < 0)
