"""How rows name their parents: by declared foreign keys, by names such as `author_id`, and by materialized paths."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sitecanon.starter.catalogue import DatabaseTable
from sitecanon.starter.inference.tables import SampledValue, TableReader
from sitecanon.starter.names import link_subject, snake_case, stem


@dataclass(frozen=True)
class Link:
    table: DatabaseTable
    column: str
    parent: DatabaseTable
    key: str
    cut: int = 0
    """In a materialized path such as `00010002`, the parent's key is the row's without this many last characters."""

    @property
    def name(self) -> str:
        return link_subject(self.column) or self.column

    def parent_key(self, value: SampledValue) -> SampledValue:
        return value[: -self.cut] if value and self.cut else value


def find_links(reader: TableReader, tables: Sequence[DatabaseTable]) -> list[Link]:
    declared = list(_declared_links(reader, tables))
    taken = {(link.table, link.column) for link in declared}
    named = [link for link in _named_links(tables) if (link.table, link.column) not in taken]
    paths = [link for table in tables for link in _materialized_paths(reader, table)]
    return [*declared, *named, *paths]


def _declared_links(reader: TableReader, tables: Sequence[DatabaseTable]) -> Iterator[Link]:
    by_name = {(table.schema, table.name.lower()): table for table in tables}
    for schema, name, column, parent_schema, parent_name, key in reader.catalogue.query_rows(
        reader.dialect.foreign_keys
    ):
        table = by_name.get((schema, name.lower()))
        parent = by_name.get((parent_schema, parent_name.lower()))
        if not (table and parent):
            continue
        parent_key = key or parent.single_key
        if column in table.columns and parent_key and parent_key in parent.columns:
            yield Link(table, column, parent, parent_key)


def _named_links(tables: Sequence[DatabaseTable]) -> Iterator[Link]:
    """Link `main_category_id` or `id_category` to the table whose name ends most alike, and `parent_id` to its own."""
    by_ending: dict[str, DatabaseTable] = {}
    for table in sorted(tables, key=lambda table: len(table.name)):
        if table.single_key:
            for ending in _endings(table.name):
                by_ending.setdefault(ending, table)
    for table in tables:
        for column in table.columns:
            subject = link_subject(column)
            if not subject or column == table.single_key:
                continue
            known = by_ending | {"parent": table}
            parent = next((known[ending] for ending in _endings(subject) if ending in known), None)
            if parent and parent.single_key and parent.is_integer(parent.single_key) == table.is_integer(column):
                yield Link(table, column, parent, parent.single_key)


def _endings(name: str) -> list[str]:
    """List the last words of a name, the most first, so that a singular and its plural give the same."""
    words = stem(snake_case(name)).split("_")
    return ["_".join(words[start:]) for start in range(len(words))]


def _materialized_paths(reader: TableReader, table: DatabaseTable) -> Iterator[Link]:
    """Find the columns whose values are distinct, and each a root or another's value with one more step."""
    sample = reader.sample(table)
    for position, column in enumerate(table.columns):
        values = {row[position] or "" for row in sample.rows}
        step = min(map(len, values), default=0)
        if table.is_integer(column) or step < 2 or len(values) < len(sample.rows):
            continue
        parents = {value[:-step] for value in values if len(value) > step}
        if not parents or any(len(value) % step for value in values):
            continue
        if len(reader.find(table, column, parents)) == len(parents):
            yield Link(table, column, table, column, cut=step)
