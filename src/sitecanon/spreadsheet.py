"""Keeping a CSV cell as text: one that a spreadsheet would run as a formula gets an apostrophe before it."""

import re

from sitecanon.quoting import literal

# OWASP's list for CSV injection. It is written so that Python and DuckDB read it alike.
_FORMULA_START = r"^( *[-=+@\t\r\n＝＋－＠])"
_FORMULA = re.compile(_FORMULA_START)


def csv_cell(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def csv_cell_sql(expression: str) -> str:
    """Write the DuckDB SQL that does to a text expression what `csv_cell` does to a value."""
    return rf"regexp_replace({expression}, {literal(_FORMULA_START)}, '''\1')"
