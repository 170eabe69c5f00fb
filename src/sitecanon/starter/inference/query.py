"""Writing a source's SQL, with only the joins and quotes that it needs."""

from collections.abc import Collection, Mapping, Sequence

from sitecanon.starter.inference.conditions import RowCondition
from sitecanon.starter.inference.links import Link
from sitecanon.starter.inference.terms import Frame, Term
from sitecanon.starter.inference.times import standard_offset
from sitecanon.starter.names import free_name, last_word

Expression = tuple[str | Term, ...]
"""Terms and literal texts, which are joined into one value."""

_MAX_LINE = 100


def write_query(
    frame: Frame,
    columns: Mapping[str, Expression],
    conditions: Sequence[RowCondition],
    required: Collection[Term],
    is_distinct: bool,
    timezone: str,
) -> str:
    """Write the SELECT for named `columns`. A row that lacks a parent for one of the `required` terms is left out."""
    selected = [part for expression in columns.values() for part in expression if isinstance(part, Term)]
    query = _Query(frame, [*selected, *(condition.term for condition in conditions)], required)
    select = ", ".join(query.column(name, expression) for name, expression in columns.items())
    local_now = frame.schema.reader.dialect.now(standard_offset(timezone))
    tests = [condition.sql.format(query.term(condition.term), local_now=local_now) for condition in conditions]
    lines = [
        *query.trees(),
        f"SELECT {'DISTINCT ' if is_distinct else ''}{select}",
        f"FROM {query.source}",
        *query.joins,
        *(f"{'  AND' if number else 'WHERE'} {test}" for number, test in enumerate(tests)),
    ]
    one_line = " ".join(map(str.strip, lines))
    return one_line if len(one_line) <= _MAX_LINE else "\n".join(lines)


class _Query:
    """The tables of one query, each under an alias."""

    def __init__(self, frame: Frame, terms: Sequence[Term], required: Collection[Term]) -> None:
        self._reader = frame.schema.reader
        self._dialect = self._reader.dialect
        self._inner = {term.links[:end] for term in required for end in range(len(term.links) + 1)}
        self._taken: set[str] = set()
        self._aliases: dict[tuple[Link, ...], str] = {}
        self._trees: dict[tuple[Link, str], str] = {}
        self._tree_aliases: dict[tuple[tuple[Link, ...], Link, str], str] = {}
        self.joins: list[str] = []
        self.source = self._table(frame.table.schema, frame.table.name)
        if any(term.links or term.tree or term.children for term in terms):
            self._aliases[()] = self._new_alias(last_word(frame.table.name)[:1])
            self.source += f" {self._aliases[()]}"

    def column(self, name: str, expression: Expression) -> str:
        parts = [self._quoted_text(part) if isinstance(part, str) else self.term(part) for part in expression]
        sql = parts[0] if len(parts) == 1 else self._dialect.concat(parts)
        alias = self._reader.identifier(name)
        return sql if sql == alias or (len(parts) == 1 and sql.endswith(f".{alias}")) else f"{sql} AS {alias}"

    def term(self, term: Term) -> str:
        sql = self._tree_path(term, term.tree) if term.tree else self._column_of(term.links, term.column)
        if term.is_tail:
            return f"substr({sql}, {self._dialect.position_function}(substr({sql}, 2), '/') + 1)"
        if term.children:
            table = self._table(term.children.table.schema, term.children.table.name)
            return f"(SELECT count(*) FROM {table} child WHERE child.{self._name(term.children.column)} = {sql})"
        return sql

    def trees(self) -> list[str]:
        """Write the WITH clause for the trees whose paths the terms have used."""
        lines: list[str] = []
        for (link, column), name in self._trees.items():
            table = self._table(link.table.schema, link.table.name)
            key = self._name(link.key)
            slug = self._name(column)
            parent = f"c.{self._name(link.column)}"
            is_root = f"coalesce({parent}, 0) = 0" if link.table.is_integer(link.column) else f"{parent} IS NULL"
            if link.cut:
                is_root = f"length({parent}) = {link.cut}"
                parent = f"substr({parent}, 1, length({parent}) - {link.cut})"
            path = self._dialect.concat(["p.path", "'/'", f"c.{slug}"])
            lines += [
                f"{', ' if lines else 'WITH RECURSIVE '}{name}(id, path) AS (",
                f"    SELECT c.{key}, {self._dialect.text(f'c.{slug}')} FROM {table} c WHERE {is_root}",
                "    UNION ALL",
                f"    SELECT c.{key}, {path} FROM {table} c JOIN {name} p ON p.id = {parent})",
            ]
        return lines

    def _tree_path(self, term: Term, tree: Link) -> str:
        if (tree, term.column) not in self._trees:
            self._trees[tree, term.column] = self._new_alias("tree")
        place = (term.links, tree, term.column)
        if place not in self._tree_aliases:
            key = self._column_of(term.links, tree.key)
            alias = self._new_alias("t")
            self._tree_aliases[place] = alias
            self.joins.append(
                f"{self._join(term.links)} {self._trees[tree, term.column]} {alias} ON {alias}.id = {key}"
            )
        return f"{self._tree_aliases[place]}.path"

    def _column_of(self, links: tuple[Link, ...], column: str) -> str:
        """Name a column of the table that `links` lead to, and join that table if it is not joined yet."""
        if links and links not in self._aliases:
            link = links[-1]
            key = self._column_of(links[:-1], link.column)
            alias = self._new_alias(link.name)
            self._aliases[links] = alias
            table = self._table(link.parent.schema, link.parent.name)
            aliased = table if table == alias else f"{table} {alias}"
            self.joins.append(f"{self._join(links)} {aliased} ON {alias}.{self._name(link.key)} = {key}")
        return f"{self._aliases[links]}.{self._name(column)}" if self._aliases else self._name(column)

    def _join(self, links: tuple[Link, ...]) -> str:
        return "JOIN" if links in self._inner else "LEFT JOIN"

    def _new_alias(self, wanted: str) -> str:
        alias = free_name(wanted, {*self._taken, "child"}, "t")
        self._taken.add(alias)
        return self._name(alias)

    def _table(self, schema: str, name: str) -> str:
        return ".".join(map(self._name, filter(None, (schema, name))))

    def _name(self, name: str) -> str:
        return self._reader.identifier(name)

    def _quoted_text(self, text: str) -> str:
        """Quote a URL's text. A backslash, which MySQL alone would read as an escape, is written as the URL's `%5C`."""
        return "'{}'".format(text.replace("'", "''").replace("\\", "%5C"))
