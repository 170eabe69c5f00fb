"""Quoting text for DuckDB SQL."""


def literal(text: str) -> str:
    """Quote `text` as an SQL string, for the places where DuckDB takes no parameter."""
    return "'" + text.replace("'", "''").replace("\0", "' || chr(0) || '") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
