"""The values that a row can give a route: its own, its parents', its path in a tree, and its number of children."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from sitecanon.starter.catalogue import DatabaseTable
from sitecanon.starter.inference.links import Link
from sitecanon.starter.inference.tables import LONG_TEXT, SampledRow, SampledValue, TableReader
from sitecanon.starter.names import PRIVATE, is_named

_MAX_LINKS = 2
_MAX_TREE_DEPTH = 20
_MAX_JUNCTION_COLUMNS = 4
"""Two links, a key, and a position or a flag."""


@dataclass(frozen=True)
class Term:
    """An expression that has one value for each row of a route's table."""

    table: DatabaseTable
    column: str
    links: tuple[Link, ...] = ()
    """The way from the route's table to `table`."""
    tree: Link | None = None
    """With this, the value is the column's for each ancestor and then the row, joined by slashes."""
    is_tail: bool = False
    """Whether the value's first segment is cut off, as `/about/` from `/home/about/`."""
    children: Link | None = None
    """With this, the value is the number of rows that name this one as their parent."""

    @property
    def is_column(self) -> bool:
        return not (self.tree or self.is_tail or self.children)

    @property
    def is_integer(self) -> bool:
        return bool(self.children) or (self.is_column and self.table.is_integer(self.column))

    @property
    def is_key(self) -> bool:
        return self.is_column and self.column == self.table.single_key

    @property
    def is_private(self) -> bool:
        """Whether its values must not be written into a draft."""
        return is_named(self.column, PRIVATE)

    @property
    def complexity(self) -> int:
        return len(self.links) + bool(self.tree) + self.is_tail + 3 * bool(self.children)


TermValues = dict[Term, list[SampledValue]]
"""Each term's value for each of some rows."""


class Schema:
    """Works out terms, and reads the further rows that they need."""

    def __init__(self, reader: TableReader, links: Sequence[Link]) -> None:
        self.reader = reader
        self.to_parents: defaultdict[DatabaseTable, list[Link]] = defaultdict(list)
        self.from_children: defaultdict[DatabaseTable, list[Link]] = defaultdict(list)
        for link in links:
            self.to_parents[link.table].append(link)
            self.from_children[link.parent].append(link)

    def is_identifier(self, term: Term) -> bool:
        """Tell whether a term is a table's key, or names a parent by one."""
        is_link = any(link.column == term.column for link in self.to_parents[term.table])
        return term.is_key or (term.is_column and is_link)

    def own_terms(self, table: DatabaseTable, rows: Sequence[SampledRow]) -> TermValues:
        columns = {Term(table, column): [row[n] for row in rows] for n, column in enumerate(table.columns)}
        for link in self.to_parents[table]:
            if link.parent is table:
                columns |= self._tree_terms(link, rows)
        return columns | dict(_tails(columns))

    def parent_terms(self, table: DatabaseTable, rows: Sequence[SampledRow], max_links: int = _MAX_LINKS) -> TermValues:
        columns: TermValues = {}
        for link in self.to_parents[table] if max_links else ():
            if link.cut:
                continue
            position = table.columns.index(link.column)
            keys = [row[position] for row in rows]
            parents = self._find_parents(link, keys)
            if not parents:
                continue
            parent_rows = list(parents.values())
            numbers = {key: number for number, key in enumerate(parents)}
            parent_numbers = [numbers.get(key) for key in keys]
            found = self.own_terms(link.parent, parent_rows)
            found |= self.parent_terms(link.parent, parent_rows, max_links - 1)
            for term, values in found.items():
                if term != Term(link.parent, link.key):  # The row has that value itself.
                    linked = replace(term, links=(link, *term.links))
                    columns[linked] = [None if number is None else values[number] for number in parent_numbers]
        return columns

    def child_counts(self, table: DatabaseTable, rows: Sequence[SampledRow]) -> TermValues:
        columns: TermValues = {}
        for link in self.from_children[table]:
            position = table.columns.index(link.key)
            keys = [row[position] for row in rows]
            counts = None if link.cut else self.reader.count(link.table, link.column, set(filter(None, keys)))
            if counts is not None:
                columns[Term(table, link.key, children=link)] = [str(counts.get(key, 0)) for key in keys]
        return columns

    def _find_parents(self, link: Link, keys: Sequence[SampledValue]) -> dict[SampledValue, SampledRow]:
        position = link.parent.columns.index(link.key)
        return {row[position]: row for row in self.reader.find(link.parent, link.key, set(filter(None, keys)))}

    def _tree_terms(self, link: Link, rows: Sequence[SampledRow]) -> TermValues:
        """Make a term of each column that could be a slug, with the row's path in the tree that `link` forms."""
        table = link.table
        lineages = self._lineages(link, rows)
        if all(len(lineage) < 2 for lineage in lineages):
            return {}
        columns: TermValues = {}
        for position, column in enumerate(table.columns):
            is_path = any("/" in (row[position] or "") for row in rows)
            if not (table.is_integer(column) or is_path or column == link.column):
                columns[Term(table, column, tree=link)] = [_join_slugs(lineage, position) for lineage in lineages]
        return columns

    def _lineages(self, link: Link, rows: Sequence[SampledRow]) -> list[list[SampledRow]]:
        """List each row's ancestors and then the row. The list is empty where it leads to no root."""
        position = link.table.columns.index(link.column)

        def next_key(lineage: list[SampledRow]) -> SampledValue:
            key = link.parent_key(lineage[0][position]) if lineage else None
            return None if key in ("", "0") else key

        lineages = [[row] for row in rows]
        for _ in range(_MAX_TREE_DEPTH):
            unfinished = [lineage for lineage in lineages if next_key(lineage)]
            parents = self._find_parents(link, list(map(next_key, unfinished)))
            for lineage in unfinished:
                parent = parents.get(next_key(lineage))
                lineage[:] = [parent, *lineage] if parent and parent not in lineage else []
        return lineages


@dataclass(frozen=True, eq=False)
class Frame:
    """The rows of one table that are under study, as columns. A row is known by its position."""

    schema: Schema
    table: DatabaseTable
    rows: Sequence[SampledRow]
    is_whole: bool

    @property
    def is_junction(self) -> bool:
        """Whether the table only pairs two parents, as one of posts and their categories does."""
        links = self.schema.to_parents[self.table]
        return len(links) == 2 and len(self.table.columns) <= _MAX_JUNCTION_COLUMNS

    @cached_property
    def own(self) -> TermValues:
        return self.schema.own_terms(self.table, self.rows)

    @cached_property
    def columns(self) -> TermValues:
        """The row's own terms and its parents', the simplest first."""
        terms = self.own | self.schema.parent_terms(self.table, self.rows)
        return dict(sorted(terms.items(), key=lambda item: item[0].complexity))

    @cached_property
    def counts(self) -> TermValues:
        """The numbers of children. They are apart because each may take a scan of another table."""
        return self.schema.child_counts(self.table, self.rows)


def _join_slugs(lineage: Sequence[SampledRow], position: int) -> SampledValue:
    slugs = [row[position] for row in lineage]
    return "/".join(map(str, slugs)) if slugs and None not in slugs and LONG_TEXT not in slugs else None


def _tails(columns: TermValues) -> Iterator[tuple[Term, list[SampledValue]]]:
    """Give each term that holds paths again, without their first segments."""
    for term, values in columns.items():
        paths = [value for value in values if value and "/" in value[1:]]
        if 2 * len(paths) > len(values) and not any("//" in path for path in paths):
            tails = [value and value[max(value.find("/", 1), 0) :] for value in values]
            yield replace(term, is_tail=True), tails
