"""A rule file guessed from the names of a database's tables and columns."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from sitecanon.errors import SourceError
from sitecanon.starter.catalogue import Catalogue, DatabaseTable, open_catalogue
from sitecanon.starter.files import RULE_FILE, Starter, rule_file
from sitecanon.urls.cells import FALSE_WORDS, TRUE_WORDS

# Patterns for whole names, once `_snake` has spelled them.
_SLUG = r"((url|seo|name|title)_)?slug|permalink|handle|url_key"
_LASTMOD = r"(date_|last_)?(updated?|modified|changed)(_at|_on|_date|_time)?|lastmod"
_HIDING = r"(is_)?(draft|hidden|private|deleted|no_?index)"
_SHOWING = r"(is_)?(published|public|visible|active|enabled|live|indexable)"
_DELETED = r"deleted_(at|on)"
_STATUS = r"(post_)?(status|state)"
_PUBLISHED = r"publish(ed)?|public|active|live|online"
_UNPUBLISHED = r"draft|pending|private|hidden|deleted|trash(ed)?|unpublished|inactive"
_PRIVATE_COLUMN = r"(\w+_)?(e_?mail|password|passwd|token|secret|api_key|phone)(_\w+)?"
_PRIVATE_TABLE = (
    r"(auth|django|wp|alembic|flyway|ar_internal)_\w+|(\w+_)?(user|account|customer|employee|session|order|invoice"
    r"|payment|cart|log|migration|setting|config|job|token|key|secret|credential|permission|role|address|subscription"
    r"|comment)(e?s)?(_(line|item|detail)s?)?"
)

# Patterns for declared types. An opaque value has no text for a URL, and some cannot even be compared.
_INTEGER = r"(unsigned )?(tiny|small|medium|big ?)?int(eger|\d)?\b.*"
_OPAQUE = r"jsonb?|xml|bytea|\w*blob|\w*binary.*|.*\[\]"
_TIME = r"(date|time).*"
_FLAG = r"bool.*|tinyint.*|bit"


@dataclass(frozen=True)
class _Route:
    name: str
    table: str
    path: str
    sql: str
    lastmod: bool
    noindex_if: list[str]
    noindex_unless: list[str]
    private: bool


def draft(url: str, origin: str | None, folder: Path) -> Starter:
    """Draft a rule file with a route for each table of the database at `url`."""
    routes: dict[str, _Route] = {}
    keyless = []
    with open_catalogue(url, "--database", folder) as catalogue:
        tables = catalogue.tables()
        if not tables:
            raise SourceError(f"--database: {catalogue.database.url} has no table to read. Check the URL.")
        for table in tables:
            route = _route(catalogue, table, _free_name(table, {"home", *routes}))
            if route:
                routes[route.name] = route
            else:
                keyless.append(table.name)
    notes = [f"The paths in {RULE_FILE} are guesses. Make them your site's, and remove the routes that have no pages."]
    if any(table.name.endswith("postmeta") for table in tables):
        notes.append("This looks like WordPress's database. `sitecanon init --wordpress URL` knows its real paths.")
    return rule_file(
        "database.toml.jinja",
        origin,
        notes + catalogue.notes,
        url=catalogue.url,
        routes=routes.values(),
        keyless=keyless,
    )


def _snake(name: str) -> str:
    """Spell a name in snake_case."""
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name)
    return re.sub(r"\W+", "_", words).strip("_").lower()


def _free_name(table: DatabaseTable, taken: Collection[str]) -> str:
    """Name a table's route, with a number after it if the name is taken."""
    stem = re.sub("[^a-z0-9_]", "", _snake(table.name))[:60] or "table"
    name = stem
    number = 1
    while name in taken:
        number += 1
        name = f"{stem}_{number}"
    return name


def _route(catalogue: Catalogue, table: DatabaseTable, name: str) -> _Route | None:
    """Guess the route for a table. Return None if no column can identify a row in a URL."""
    path_columns = _path_columns(catalogue, table)
    if not path_columns:
        return None
    hiding = _flag_columns(catalogue, table, _HIDING)
    showing = _flag_columns(catalogue, table, _SHOWING)
    times = _columns_named(table, _LASTMOD, unless_of_type=_FLAG)
    lastmod_column = {"updated_at": times[0]} if times else {}
    folder = _snake(table.name).replace("_", "-") or name
    placeholder = "{" + "|".join(path_columns) + "}"
    return _Route(
        name=name,
        table=table.name,
        path=f"/{folder}/{placeholder}/",
        sql=_select_sql(catalogue, table, path_columns | lastmod_column | hiding | showing),
        lastmod=bool(times),
        noindex_if=list(hiding),
        noindex_unless=list(showing),
        private=_looks_private(table),
    )


def _path_columns(catalogue: Catalogue, table: DatabaseTable) -> dict[str, str]:
    """Choose the columns that identify a row in a URL, under the aliases `slug` and `id`."""
    keys = table.key if len(table.key) == 1 else _columns_named(table, "id")
    key = next((column for column in keys if not re.fullmatch(_OPAQUE, table.types[column])), None)
    number = key if key and re.fullmatch(_INTEGER, table.types[key]) else None
    slug = _slug_column(catalogue, table)
    if not slug and not number:
        slug = key
    return {alias: column for alias, column in (("slug", slug), ("id", number)) if column}


def _slug_column(catalogue: Catalogue, table: DatabaseTable) -> str | None:
    """Find a column that is named like a slug, and whose values are single path segments."""
    # In a table of products, product_slug is the row's own and category_slug is another's.
    last_word = _snake(table.name).rpartition("_")[2]
    stem = re.sub("(ies|y|e?s|e)$", "", last_word)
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
            flags[_snake(column)] = column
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

    conditions = [f"{catalogue.quoted(column)} IS NULL" for column in _columns_named(table, _DELETED)]
    for column in _columns_named(table, _STATUS):
        status = catalogue.quoted(column)
        published = literals(column, _PUBLISHED)
        if published:
            conditions.append(f"{status} IN ({published})")
            continue
        unpublished = literals(column, _UNPUBLISHED)
        if unpublished:
            conditions.append(f"({status} IS NULL OR {status} NOT IN ({unpublished}))")
    return conditions


def _looks_private(table: DatabaseTable) -> bool:
    if re.fullmatch(_PRIVATE_TABLE, _snake(table.name)):
        return True
    return any(re.fullmatch(_PRIVATE_COLUMN, _snake(column)) for column in table.types)


def _columns_named(table: DatabaseTable, pattern: str, unless_of_type: str = _OPAQUE) -> list[str]:
    """List the columns whose names match `pattern`, the shortest first. Opaque columns are always left out."""
    usable = (column for column, kind in table.types.items() if not re.fullmatch(f"{_OPAQUE}|{unless_of_type}", kind))
    return sorted((column for column in usable if re.fullmatch(pattern, _snake(column))), key=len)


def _sample_values(catalogue: Catalogue, table: DatabaseTable, column: str) -> list[str]:
    source = catalogue.quoted(table.schema, table.name)
    rows = catalogue.query_rows(f"SELECT DISTINCT {catalogue.quoted(column)} FROM {source} LIMIT 50")
    return [value for (value,) in rows]
