"""Every route's rows, and the policy's look-up over them."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import pyarrow as pa

from sitecanon.build.rows import ROW_NUMBER, Feed
from sitecanon.build.workspace import Workspace
from sitecanon.policy.locating import selectivity
from sitecanon.rules.model import Route
from sitecanon.sources.snapshot import Snapshot
from sitecanon.urls.cells import Row, cell
from sitecanon.urls.columns import Column, Probe

Item = TypeVar("Item")
Result = TypeVar("Result")


class Feeds:
    """The look-up fetches rows for many URLs at once."""

    def __init__(self, workspace: Workspace, snapshot: Snapshot) -> None:
        self._workspace, self._snapshot = workspace, snapshot
        self._feeds: dict[str, Feed] = {}
        self._found: dict[tuple[Feed, Column | None], dict[str, list[Row]]] = {}
        self._missed: dict[tuple[Feed, Column | None], set[str]] = {}
        self._misses = 0

    def source(self, name: str) -> Feed:
        if name not in self._feeds:
            snapshot = self._snapshot
            self._feeds[name] = Feed(
                self._workspace, f'source "{name}"', snapshot.columns(name), snapshot.batches(name)
            )
        return self._feeds[name]

    def of(self, route: Route) -> Feed:
        if route.source:
            return self.source(route.source)
        name = f"routes.{route.name}.values"
        if name not in self._feeds:
            rows = route.rows or ()
            names = list(route.rule.values or [""])
            batch = pa.record_batch({n: pa.array([cell(row.get(n)) for row in rows], pa.string()) for n in names})
            self._feeds[name] = Feed(self._workspace, name, names, [batch])
        return self._feeds[name]

    def lookup(self, route: Route, wanted: Sequence[Sequence[Probe]]) -> Sequence[Row]:
        """The policy's `Lookup`. It is right only within `settle`."""
        rows: dict[object, Row] = {}
        probes = max(reversed(wanted), key=lambda each: min(selectivity(c) for c, _ in each), default=())
        asked: Sequence[tuple[Column | None, str]] = probes or [(None, "")]
        for column, key in asked:
            place = self.of(route), column
            if key in self._found.get(place, ()):
                rows |= {row[ROW_NUMBER]: row for row in self._found[place][key]}
            else:
                self._missed.setdefault(place, set()).add(key)
                self._misses += 1
        return list(rows.values())

    def settle(self, function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[tuple[Item, Result]]:
        """Call `function` on each item until every look-up that it makes has been fetched, in bulk."""
        while items:
            unsettled = []
            for item in items:
                misses = self._misses
                result = function(item)
                if misses == self._misses:
                    yield item, result
                else:
                    unsettled.append(item)
            for (feed, column), wanted in self._missed.items():
                found = self._found.setdefault((feed, column), {})
                found |= {key: [] for key in wanted}
                for key, row in feed.find(column, list(wanted)):
                    found[key].append(row)
            items, self._missed = unsettled, {}
        self._found = {}
