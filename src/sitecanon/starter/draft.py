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
    routes: dict[str, _Route] = {}
    keyless = []
    with open_catalogue(url, "--database", folder) as catalogue:
        if not (tables := catalogue.tables()):
            raise SourceError(f"--database: {catalogue.database.address} has no table to read. Check the URL.")
        for table in tables:
            if route := _route(catalogue, table, _free_name(table, {"home", *routes})):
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
    return re.sub(r"\W+", "_", re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name)).strip("_").lower()


def _free_name(table: DatabaseTable, taken: Collection[str]) -> str:
    stem = re.sub("[^a-z0-9_]", "", _snake(table.name))[:60] or "table"
    return next(name for name in (stem, *(f"{stem}_{n}" for n in range(2, len(taken) + 3))) if name not in taken)


def _route(catalogue: Catalogue, table: DatabaseTable, name: str) -> _Route | None:
    source = catalogue.quoted(table.schema, table.name)

    def called(pattern: str, unless_of_type: str = _OPAQUE) -> list[str]:
        usable = (
            column for column, kind in table.types.items() if not re.fullmatch(f"{_OPAQUE}|{unless_of_type}", kind)
        )
        return sorted((column for column in usable if re.fullmatch(pattern, _snake(column))), key=len)

    def values(column: str) -> list[str]:
        return [
            value for (value,) in catalogue.ask(f"SELECT DISTINCT {catalogue.quoted(column)} FROM {source} LIMIT 50")
        ]

    def flags(pattern: str) -> dict[str, str]:
        words = {*TRUE_WORDS, *FALSE_WORDS}
        named = called(pattern, _TIME)
        return {_snake(column): column for column in named if {value.lower() for value in values(column)} <= words}

    def spelled(column: str, pattern: str) -> str:
        return ", ".join(f"'{value}'" for value in sorted(values(column)) if re.fullmatch(pattern, value.lower()))

    keys = table.key if len(table.key) == 1 else called("id")
    key = next((column for column in keys if not re.fullmatch(_OPAQUE, table.types[column])), None)
    number = key if key and re.fullmatch(_INTEGER, table.types[key]) else None
    # In a table of products, product_slug is the row's own and category_slug is another's.
    stem = re.sub("(ies|y|e?s|e)$", "", _snake(table.name).rpartition("_")[2])
    slugs = called(rf"{_SLUG}|{stem}(y|e|s)?_slug")
    segments = (column for column in slugs if not any("/" in value for value in values(column)))
    slug = next(segments, None if number else key)
    address = {alias: column for alias, column in (("slug", slug), ("id", number)) if column}
    if not address:
        return None
    hiding, showing, times = flags(_HIDING), flags(_SHOWING), called(_LASTMOD, _FLAG)
    selected = address | ({"updated_at": times[0]} if times else {}) | hiding | showing
    conditions = [f"{catalogue.quoted(column)} IS NULL" for column in called(_DELETED)]
    for column in called(_STATUS):
        status = catalogue.quoted(column)
        if public := spelled(column, _PUBLISHED):
            conditions.append(f"{status} IN ({public})")
        elif unpublished := spelled(column, _UNPUBLISHED):
            conditions.append(f"({status} IS NULL OR {status} NOT IN ({unpublished}))")
    columns = (
        catalogue.quoted(column) + ("" if column == alias else f" AS {alias}") for alias, column in selected.items()
    )
    return _Route(
        name=name,
        table=table.name,
        path=f"/{_snake(table.name).replace('_', '-') or name}/{{{'|'.join(address)}}}/",
        sql=f"SELECT {', '.join(columns)} FROM {source}" + (f" WHERE {' AND '.join(conditions)}" if conditions else ""),
        lastmod=bool(times),
        noindex_if=list(hiding),
        noindex_unless=list(showing),
        private=bool(re.fullmatch(_PRIVATE_TABLE, _snake(table.name)))
        or any(re.fullmatch(_PRIVATE_COLUMN, _snake(column)) for column in table.types),
    )
