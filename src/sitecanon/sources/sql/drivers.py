"""Which database a source reads."""

from collections.abc import Collection
from importlib.util import find_spec

from sitecanon.errors import RuleError
from sitecanon.rules.model import Rules
from sitecanon.sources.sql.database import Database
from sitecanon.sources.sql.mysql import MySQL
from sitecanon.sources.sql.postgresql import PostgreSQL
from sitecanon.sources.sql.sqlite import SQLite
from sitecanon.sources.sql.url import DatabaseUrl

_SQLITE_SCHEMES = ("sqlite", "sqlite3")
_FORMS = "sqlite:///file.db, postgresql://user:password@host/name or mysql://user:password@host/name"


def database_of(rules: Rules, name: str, objects: Collection[str]) -> Database | None:
    """Choose the database that a source reads, without opening it. Return None if no database serves the source.

    Raises RuleError if its URL is faulty, or its driver is not installed.
    """
    source = rules.sources[name]
    if name in objects or not source.in_database:
        return None
    place = f"{rules.name}: sources.{name}.url" if source.url else f"{rules.name}: database.url"
    database = _database_for_url(rules, source.url or rules.database.url or "", place)
    if not all(map(find_spec, database.drivers)):
        raise RuleError(f'{place}: the driver is not installed. Run: pip install "sitecanon[{database.extra}]"')
    try:
        return database.checked()
    except ValueError as error:
        raise RuleError(f"{place}: {error}") from None


def reads_a_file(rules: Rules, name: str, objects: Collection[str]) -> bool:
    """Tell whether a source's rows come from a file on this machine, which may be an SQLite database."""
    source = rules.sources[name]
    if name in objects:
        return False
    if not source.in_database:
        return bool(source.file)
    url = DatabaseUrl.parse(source.url or rules.database.url or "")
    return url is not None and url.scheme in _SQLITE_SCHEMES


def _database_for_url(rules: Rules, url: str, place: str) -> Database:
    """Choose the database by the URL's scheme. Raise RuleError if the URL is malformed, or the scheme unknown."""
    parsed = DatabaseUrl.parse(url)
    match parsed:
        case DatabaseUrl(scheme=scheme, host="", name=name) if name and scheme in _SQLITE_SCHEMES:
            return SQLite(DatabaseUrl("sqlite", str((rules.folder / name).absolute())), None)
        case DatabaseUrl(scheme="postgresql" | "postgres" | "postgis" | "pgsql"):
            return PostgreSQL(parsed, rules.site.timezone)
        case DatabaseUrl(scheme="mysql" | "mariadb" | "mysql2" | "mysqlgis"):
            return MySQL(parsed, rules.database.mysql_timezone)
    # The URL is not shown, because there is no telling where its password is.
    raise RuleError(f"{place}: not a database URL that sitecanon reads. Write {_FORMS}, with any options after a ?.")
