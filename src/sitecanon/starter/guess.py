"""Routes guessed from the names of a database's tables and columns. None is active: any table may be private."""

import re
from dataclasses import dataclass
from pathlib import Path

from sitecanon.errors import SourceError
from sitecanon.starter import names
from sitecanon.starter.catalogue import Catalogue, DatabaseTable, open_catalogue
from sitecanon.starter.files import RULE_FILE, Starter, rule_file
from sitecanon.urls.cells import FALSE_WORDS, TRUE_WORDS

# Patterns for whole names, in snake case.
_SLUG = r"((url|seo|name|title)_)?slug|permalink|handle|url_key"
_PRIVATE_TABLE = (
    r"(auth|django|wp|alembic|flyway|ar_internal)_\w+|(\w+_)?(user|account|customer|employee|session|order|invoice"
    r"|payment|cart|log|migration|setting|config|job|token|key|secret|credential|permission|role|address|subscription"
    r"|comment)(e?s)?(_(line|item|detail)s?)?"
)

# Patterns for declared types.
_TIME = r"(date|time).*"
_FLAG = r"bool.*|tinyint.*|bit"


@dataclass(frozen=True)
class _Route:
    name: str
    path: str
    sql: str
    lastmod: bool
    noindex_if: list[str]
    noindex_unless: list[str]


def guess(url: str, origin: str | None, folder: Path) -> Starter:
    """Suggest a route for each table of the database at `url` that looks as if its rows were pages."""
    routes: dict[str, _Route] = {}
    with open_catalogue(url, "--database", folder) as catalogue:
        tables = catalogue.tables()
        if not tables:
            raise SourceError(f"--database: {catalogue.database.url} has no table to read. Check the URL.")
        for table, path_columns in _likely_pages(catalogue, tables).items():
            name = names.free_name(table.name, {"home", *routes}, "table")
            routes[name] = _route(catalogue, table, name, path_columns)
    notes = [
        f"A database does not know which of its tables are public, so the routes in {RULE_FILE} are commented out."
        " Uncomment yours, and correct their paths. If the site has a sitemap, --sitemap finds them for you."
    ]
    if any(table.name.endswith("postmeta") for table in tables):
        notes.append("This looks like WordPress's database. `sitecanon init --wordpress URL` knows its real paths.")
    return rule_file("database.toml.jinja", origin, notes + catalogue.notes, url=catalogue.url, routes=routes.values())


def _likely_pages(catalogue: Catalogue, tables: list[DatabaseTable]) -> dict[DatabaseTable, dict[str, str]]:
    """Give the tables that have a slug or, if none has, those that have a key. Each comes with its path's columns."""
    public = [table for table in tables if not names.is_named(table.name, _PRIVATE_TABLE)]
    slugs = {table: _slug_column(catalogue, table) for table in public}
    chosen = [table for table in public if slugs[table]]
    chosen = chosen or [table for table in public if table.single_key and not _columns_named(table, names.PRIVATE)]
    return {table: _path_columns(table, slugs[table]) for table in chosen}


def _route(catalogue: Catalogue, table: DatabaseTable, name: str, path_columns: dict[str, str]) -> _Route:
    hiding = _flag_columns(catalogue, table, names.HIDING)
    showing = _flag_columns(catalogue, table, names.SHOWING)
    times = _columns_named(table, names.LASTMOD, unless_of_type=_FLAG)
    lastmod_column = {"updated_at": times[0]} if times else {}
    folder = names.snake_case(table.name).replace("_", "-") or name
    placeholder = "{" + "|".join(path_columns) + "}"
    return _Route(
        name=name,
        path=f"/{folder}/{placeholder}/",
        sql=_select_sql(catalogue, table, path_columns | lastmod_column | hiding | showing),
        lastmod=bool(times),
        noindex_if=list(hiding),
        noindex_unless=list(showing),
    )


def _path_columns(table: DatabaseTable, slug: str | None) -> dict[str, str]:
    """Choose the columns that identify a row in a URL, under the aliases `slug` and `id`."""
    key = table.single_key
    if key and table.is_integer(key):
        return {"slug": slug, "id": key} if slug else {"id": key}
    return {"slug": slug or str(key)}


def _slug_column(catalogue: Catalogue, table: DatabaseTable) -> str | None:
    """Find a column that is named like a slug, and whose values are single path segments."""
    # In a table of products, product_slug is the row's own and category_slug is another's.
    stem = names.stem(names.last_word(table.name))
    for column in _columns_named(table, rf"{_SLUG}|{stem}(y|e|s)?_slug"):
        if not any("/" in value for value in _sample_values(catalogue, table, column)):
            return column
    return None


def _flag_columns(catalogue: Catalogue, table: DatabaseTable, pattern: str) -> dict[str, str]:
    """Find the columns named by `pattern` that hold only true and false, under their snake_case aliases."""
    words = {*TRUE_WORDS, *FALSE_WORDS}
    flags = {}
    for column in _columns_named(table, pattern, unless_of_type=_TIME):
        if all(value.lower() in words for value in _sample_values(catalogue, table, column)):
            flags[names.snake_case(column)] = column
    return flags


def _select_sql(catalogue: Catalogue, table: DatabaseTable, columns: dict[str, str]) -> str:
    """Write the query for a table's public rows. `columns` maps each alias to its column."""
    selected = []
    for alias, column in columns.items():
        quoted = catalogue.quoted(column)
        selected.append(quoted if column == alias else f"{quoted} AS {alias}")
    sql = f"SELECT {', '.join(selected)} FROM {catalogue.quoted(table.schema, table.name)}"
    conditions = _public_conditions_sql(catalogue, table)
    return f"{sql} WHERE {' AND '.join(conditions)}" if conditions else sql


def _public_conditions_sql(catalogue: Catalogue, table: DatabaseTable) -> list[str]:
    """Write the SQL conditions that leave out deleted and unpublished rows."""

    def literals(column: str, pattern: str) -> str:
        values = sorted(_sample_values(catalogue, table, column))
        return ", ".join(f"'{value}'" for value in values if re.fullmatch(pattern, value.lower()))

    conditions = [f"{catalogue.quoted(column)} IS NULL" for column in _columns_named(table, names.DELETED)]
    for column in _columns_named(table, names.STATUS):
        status = catalogue.quoted(column)
        published = literals(column, names.PUBLISHED)
        if published:
            conditions.append(f"{status} IN ({published})")
            continue
        unpublished = literals(column, names.UNPUBLISHED)
        if unpublished:
            conditions.append(f"({status} IS NULL OR {status} NOT IN ({unpublished}))")
    return conditions


def _columns_named(table: DatabaseTable, pattern: str, unless_of_type: str | None = None) -> list[str]:
    """List the columns whose names match `pattern`, the shortest first."""
    named = [column for column in table.columns if names.is_named(column, pattern)]
    if unless_of_type:
        named = [column for column in named if not re.fullmatch(unless_of_type, table.types[column])]
    return sorted(named, key=len)


def _sample_values(catalogue: Catalogue, table: DatabaseTable, column: str) -> list[str]:
    source = catalogue.quoted(table.schema, table.name)
    rows = catalogue.query_rows(f"SELECT DISTINCT {catalogue.quoted(column)} FROM {source} LIMIT 50")
    return [value for (value,) in rows]
