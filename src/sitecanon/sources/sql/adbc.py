"""Bulk reading through ADBC, whose drivers fill Arrow batches without a Python object for each value."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa
from adbc_driver_manager import AdbcConnection, AdbcDatabase, AdbcStatement


class ArrowConnection:
    def __init__(self, database: AdbcDatabase, options: Mapping[str, str]) -> None:
        """Connect to `database`. `options` are set on every statement."""
        self._database = database
        self._options = options
        self._connection = AdbcConnection(database)

    def execute(self, sql: str) -> None:
        with AdbcStatement(self._connection) as statement:
            statement.set_sql_query(sql)
            statement.execute_update()

    def fields(self, sql: str) -> list[tuple[str, Any]]:
        with AdbcStatement(self._connection) as statement, self._read(statement, sql) as reader:
            return [(field.name, field.type) for field in reader.read_all().schema]

    def rows(self, sql: str, parameters: Sequence[object] = ()) -> Iterator[tuple[Any, ...]]:
        assert not parameters, "only look-ups have parameters"
        for batch in self.batches(sql):
            yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)

    def batches(self, sql: str) -> Iterator[pa.RecordBatch]:
        with AdbcStatement(self._connection) as statement, self._read(statement, sql) as reader:
            yield from reader

    def close(self) -> None:
        self._connection.close()
        self._database.close()

    def _read(self, statement: AdbcStatement, sql: str) -> pa.RecordBatchReader:
        statement.set_options(**self._options)
        statement.set_sql_query(sql)
        return pa.RecordBatchReader.from_stream(statement.execute_query()[0])
