"""A query over one chunk of a source's rows, built up a stage at a time."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from sitecanon.pages.workspace import Workspace
from sitecanon.quoting import literal


@dataclass
class RowQuery:
    """A query of the table `rows`: a `row_number`, then the source's `columns` as text, named `c0`, `c1` and so on."""

    workspace: Workspace
    columns: Sequence[str]
    _stages: list[str] = field(default_factory=lambda: ["FROM rows"])

    def cell(self, column: str) -> "Cell":
        """Give the expression for a column of the source. One that the source lacks is empty."""
        return Cell(self, column, f"c{self.columns.index(column)}" if column in self.columns else "''")

    def add(self, **columns: str) -> None:
        """Add a stage that computes these columns from those of the earlier stages."""
        if columns:
            self._stages.append(f"SELECT *, {_select_list_sql(columns)} FROM stage_{len(self._stages) - 1}")

    def let(self, expression: str) -> str:
        """Compute `expression` once for each row, and give the name of its column."""
        name = f"value_{len(self._stages)}"
        self.add(**{name: expression})
        return name

    def select(self, columns: Mapping[str, str], where: str = "true") -> str:
        """Write the whole query, which selects `columns` from the last stage."""
        stages = ",\n".join(f"stage_{number} AS ({stage})" for number, stage in enumerate(self._stages))
        return f"WITH {stages}\nSELECT {_select_list_sql(columns)} FROM stage_{len(self._stages) - 1} WHERE {where}"


@dataclass(frozen=True)
class Cell:
    """An expression for a column's text, which is never NULL."""

    query: RowQuery
    column: str
    sql: str

    def __str__(self) -> str:
        return self.sql

    def holding(self, sql: str) -> "Cell":
        """Give a cell for other text that stands for this column's, such as a member of its list."""
        return replace(self, sql=sql)

    def only_if(self, condition: str) -> "Cell":
        """Add a stage that keeps the text where `condition` holds, and give its cell.

        Elsewhere the cell is empty, so it costs nothing and raises nothing.
        """
        return self.holding(self.query.let(f"CASE WHEN {condition} THEN {self} ELSE '' END"))

    def matches(self, regex: str) -> str:
        """Write SQL for whether the whole text matches `regex`."""
        return f"regexp_full_match({self}, {literal(regex)})"

    def python(self, read: Callable[[str, str], object]) -> str:
        """Write SQL that calls `read` on the value and its column's name. The result is text, or NULL for None."""

        def as_text(text: str) -> str | None:
            result = read(text, self.column)
            return None if result is None else str(result)

        return self.query.workspace.python(as_text, self.sql)

    def python_list(self, read: Callable[[str, str], Sequence[str] | None]) -> str:
        """Write SQL that calls `read` as `python` does, for a result that is a list of texts."""
        return self.query.workspace.python(lambda text: read(text, self.column), self.sql, "list")


def first_case(cases: Iterable[tuple[str, str]], otherwise: str = "NULL") -> str:
    """Write SQL for the result of the first pair whose condition holds."""
    whens = " ".join(f"WHEN {condition} THEN {result}" for condition, result in cases)
    return f"CASE {whens} ELSE {otherwise} END" if whens else otherwise


def literals(texts: Iterable[str]) -> str:
    """Write the texts as SQL literals, separated by commas."""
    return ", ".join(map(literal, texts))


def _select_list_sql(columns: Mapping[str, str]) -> str:
    return ", ".join(f"{expression} AS {name}" for name, expression in columns.items())
