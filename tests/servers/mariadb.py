"""MariaDB on loopback."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass, replace

import pymysql

from tests.running import unavailable
from tests.servers import free_port, open_folder, wait_for_port


@dataclass(frozen=True)
class MariaDB:
    port: int
    name: str = "site"
    user: str = "site"
    password: str = "my-s3cret"

    @property
    def url(self):
        return f"mysql://{self.user}:{self.password}@127.0.0.1:{self.port}/{self.name}"

    def connect(self):
        login = {"user": self.user, "password": self.password, "database": self.name}
        several = pymysql.constants.CLIENT.MULTI_STATEMENTS
        return pymysql.connect(host="127.0.0.1", port=self.port, autocommit=True, client_flag=several, **login)

    def run(self, sql):
        """Run one or more statements, and return the rows of the last."""
        with self.connect() as connection, connection.cursor() as cursor:
            cursor.execute(sql.strip())
            rows = cursor.fetchall()
            while cursor.nextset():
                rows = cursor.fetchall()
            return list(rows)

    def create(self, name, options="CHARACTER SET utf8mb4"):
        """A new, empty database on the same server."""
        self.run(f"CREATE DATABASE `{name}` {options}")
        return replace(self, name=name)


@contextmanager
def mariadb(*settings):
    """Yields an empty utf8mb4 database whose user may do anything. A setting is such as `default-time-zone=-07:00`."""
    path = f"{os.environ.get('PATH', '')}:/usr/sbin:/usr/local/sbin"
    install, daemon = (shutil.which(program, path=path) for program in ("mariadb-install-db", "mariadbd"))
    if not (install and daemon):
        unavailable("MariaDB is not installed")
    server = MariaDB(free_port())
    with open_folder() as folder:
        common = ["--no-defaults", f"--datadir={folder}/data", f"--tmpdir={folder}", "--skip-name-resolve"]
        common += ["--innodb-log-file-size=8M", "--innodb-flush-log-at-trx-commit=0"]
        if os.geteuid() == 0:
            shutil.chown(folder, "mysql")
            common.append("--user=mysql")
        subprocess.run([install, *common, "--skip-test-db"], check=True, capture_output=True)
        (folder / "init.sql").write_text(
            f"CREATE DATABASE {server.name} CHARACTER SET utf8mb4;\n"
            f"GRANT ALL ON *.* TO {server.user}@'127.0.0.1' IDENTIFIED BY '{server.password}' WITH GRANT OPTION;\n"
        )
        command = [daemon, *common, f"--socket={folder}/socket", f"--init-file={folder}/init.sql"]
        command += ["--bind-address=127.0.0.1", f"--port={server.port}", *(f"--{setting}" for setting in settings)]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            try:
                wait_for_port(server.port, process)
                server.run("SELECT 1")
                yield server
            finally:
                process.kill()
