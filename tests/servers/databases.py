"""Fixtures: an empty database of each kind. The servers have settings that nobody would choose for us."""

import itertools
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.servers.mariadb import mariadb
from tests.servers.postgresql import postgresql

_numbers = itertools.count()


@dataclass(frozen=True)
class SQLite:
    file: Path

    @property
    def url(self):
        return f"sqlite:///{self.file}"

    def run(self, sql):
        with closing(sqlite3.connect(self.file)) as connection:
            connection.executescript(f"BEGIN; {sql}; COMMIT")


@pytest.fixture(scope="session")
def postgresql_server():
    with postgresql("timezone=America/Denver", "datestyle=SQL,DMY") as server:
        yield server


@pytest.fixture(scope="session")
def mariadb_server():
    with mariadb(
        "default-time-zone=-07:00", "transaction-isolation=READ-COMMITTED", "group-concat-max-len=8"
    ) as server:
        yield server


@pytest.fixture
def sqlite(tmp_path):
    return SQLite(tmp_path / "site.db")


@pytest.fixture
def postgres(postgresql_server):
    postgresql_server.run("DROP SCHEMA public CASCADE; CREATE SCHEMA public; GRANT USAGE ON SCHEMA public TO PUBLIC")
    return postgresql_server


@pytest.fixture
def mysql(mariadb_server):
    return mariadb_server.create(f"site{next(_numbers)}")


@pytest.fixture(params=["sqlite", "postgres", "mysql"])
def database(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["postgres", "mysql"])
def server(request):
    return request.getfixturevalue(request.param)
