"""The SQL in which the three databases differ, as far as a draft needs it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from sitecanon.sources.sql.database import Database
from sitecanon.sources.sql.mysql import MySQL
from sitecanon.sources.sql.postgresql import PostgreSQL
from sitecanon.sources.sql.sqlite import SQLite


@dataclass(frozen=True)
class SqlDialect:
    foreign_keys: str
    """A query for the keys of one column: schema, table and column, and then the same for the parent."""
    as_text: str
    position_function: str
    unix_now: str
    local_now: str
    """The time on a clock that is `{}` minutes ahead of UTC."""
    utc_local_now: str
    """The same where that clock is UTC."""
    as_time: str = "{}"
    concat_function: str = ""
    """Empty where the operator `||` joins texts."""
    has_booleans: bool = False
    readable: Mapping[str, str] = field(default_factory=dict)
    """By type, what a value needs before its text can be read."""

    @property
    def has_text_times(self) -> bool:
        return self.as_time != "{}"

    def text(self, sql: str, declared_type: str = "") -> str:
        """Write the SQL for a value of any type as text."""
        return self.as_text.format(self.readable.get(declared_type, "{}").format(sql))

    def now(self, minutes_ahead: int) -> str:
        """Write the present as a column with no zone holds it."""
        return self.local_now.format(minutes_ahead) if minutes_ahead else self.utc_local_now

    def concat(self, parts: Sequence[str]) -> str:
        return f"{self.concat_function}({', '.join(parts)})" if self.concat_function else " || ".join(parts)

    def literal(self, text: str, declared_type: str) -> str:
        """Write a value as a column of that type holds it. The text has no quote or backslash."""
        if self.has_booleans and declared_type == "boolean":
            return text.upper()
        is_number = re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", text) and not re.search("char|text|enum", declared_type)
        return text if is_number else f"'{text}'"


_DIALECTS: dict[type[Database], SqlDialect] = {
    # A key that names no column of its parent means the primary key.
    SQLite: SqlDialect(
        foreign_keys="""
            SELECT '', t.name, k."from", '', k."table", k."to" FROM sqlite_master t, pragma_foreign_key_list(t.name) k
            WHERE t.type = 'table' AND t.sql NOT LIKE 'CREATE VIRTUAL%' GROUP BY t.name, k.id HAVING count(*) = 1""",
        as_text="CAST({} AS TEXT)",
        position_function="instr",
        unix_now="CAST(strftime('%s', 'now') AS INTEGER)",
        local_now="datetime('now', '{:+} minutes')",
        utc_local_now="CURRENT_TIMESTAMP",
        as_time="datetime({})",  # Times are compared as text, so they need one spelling.
    ),
    PostgreSQL: SqlDialect(
        foreign_keys="""
            WITH named AS (
                SELECT t.oid, a.attnum, t.relname::text, a.attname::text,
                       CASE WHEN pg_table_is_visible(t.oid) THEN '' ELSE n.nspname::text END AS nspname
                FROM pg_class t JOIN pg_namespace n ON n.oid = t.relnamespace JOIN pg_attribute a ON a.attrelid = t.oid)
            SELECT c.nspname, c.relname, c.attname, p.nspname, p.relname, p.attname FROM pg_constraint k
            JOIN named c ON c.oid = k.conrelid AND c.attnum = k.conkey[1]
            JOIN named p ON p.oid = k.confrelid AND p.attnum = k.confkey[1]
            WHERE k.contype = 'f' AND cardinality(k.conkey) = 1""",
        as_text="{}::text",
        position_function="strpos",
        unix_now="extract(epoch FROM CURRENT_TIMESTAMP)",
        local_now="CURRENT_TIMESTAMP",  # A build's session is in the site's zone.
        utc_local_now="CURRENT_TIMESTAMP",
        has_booleans=True,
    ),
    MySQL: SqlDialect(
        foreign_keys="""
            SELECT '', table_name, min(column_name), '', min(referenced_table_name), min(referenced_column_name)
            FROM information_schema.key_column_usage
            WHERE table_schema = DATABASE() AND referenced_table_schema = DATABASE()
            GROUP BY table_name, constraint_name HAVING count(*) = 1""",
        as_text="CAST({} AS CHAR(2000))",  # The first step of a recursive query sets the width of its columns.
        position_function="instr",
        unix_now="UNIX_TIMESTAMP()",
        local_now="UTC_TIMESTAMP() + INTERVAL {} MINUTE",  # A zone's name needs tables that many servers lack.
        utc_local_now="UTC_TIMESTAMP()",
        concat_function="concat",
        readable={"bit": "{} + 0", "timestamp": "concat(convert_tz({}, @@time_zone, '+00:00'), 'Z')"},
    ),
}


def dialect_of(database: Database) -> SqlDialect:
    return _DIALECTS[type(database)]
