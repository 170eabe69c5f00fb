"""A process that holds one database's snapshot and streams its rows.

ADBC's SQLite driver cannot be interrupted, and a silent server blocks the others, but a process can always be ended.
That driver also brings its own copy of SQLite, and two copies in one process cancel each other's file locks, which
could corrupt the database of an application that builds its own sitemap (sqlite.org/howtocorrupt.html, section 2.2).
"""

import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from sitecanon.errors import SourceError
from sitecanon.scratch import Scratch
from sitecanon.sources.sql.database import Database, Field

if TYPE_CHECKING:
    import pyarrow as pa

_SOCKET_BUFFER = 4 << 20
_START = "import sys; sys.path[:] = sys.argv[2:]; from sitecanon.sources.sql.worker import work; work(int(sys.argv[1]))"


class Worker:
    """The calling side. A wait past `deadline` raises TimeoutError; `place` starts the message of any other fault."""

    def __init__(self, database: Database, deadline: float, scratch: Scratch) -> None:
        """Start the worker process, which connects to `database` at once. `close` must be called to end it."""
        self._database = database
        self._deadline = deadline
        self._stderr = scratch.file()
        self._socket, child_socket = socket.socketpair()
        with child_socket:
            child_socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SOCKET_BUFFER)
            self._process = subprocess.Popen(
                [sys.executable, "-c", _START, str(child_socket.fileno()), *sys.path],
                pass_fds=[child_socket.fileno()],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=self._stderr,
            )
        self._responses = self._socket.makefile("rb")
        self._socket.sendall(pickle.dumps((database, deadline - time.monotonic())))

    def describe(self, place: str, query: str) -> dict[str, Field]:
        [fields] = self._request(place, query, None)
        return dict(fields)

    def batches(self, place: str, query: str, fields: Sequence[Field]) -> Iterator["pa.RecordBatch"]:
        return self._request(place, query, fields)

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()
        self._responses.close()
        self._socket.close()
        self._stderr.close()

    def _request(self, place: str, query: str, fields: Sequence[Field] | None) -> Iterator[Any]:
        """Send the worker a request, and yield its responses: batches of `fields` or, for None, the columns.

        Raises SourceError if the query fails or the process has ended.
        """
        try:
            self._socket.sendall(pickle.dumps((place, query, fields)))
            while (response := self._receive()) is not None:
                if isinstance(response, SourceError):
                    raise response
                yield response
        except TimeoutError:
            raise
        except (OSError, EOFError, pickle.UnpicklingError):
            raise self._database.fault(place, f"the process that was reading it ended: {self._exit_cause()}") from None

    def _exit_cause(self) -> str:
        """Say why the process ended: the signal that ended it, or else the last line of its error output."""
        with suppress(subprocess.TimeoutExpired):
            status = self._process.wait(1)
            if status < 0:
                guess = ", perhaps for want of memory" if status == -9 else ""
                return f"{signal.strsignal(-status)}{guess}"
        self._stderr.seek(0)
        lines = self._stderr.read().decode(errors="replace").strip().splitlines()
        return lines[-1] if lines else f"{sys.executable} gave no reason"

    def _receive(self) -> Any:
        seconds_left = max(self._deadline - time.monotonic(), 0.001)
        self._socket.settimeout(min(seconds_left, threading.TIMEOUT_MAX))
        return pickle.load(self._responses)


def work(descriptor: int) -> None:
    """Serve requests on the socket `descriptor`, as the worker process.

    The response to each request is any number of values or a SourceError, and then None.
    """
    threading.Thread(target=_end_with_parent, daemon=True).start()
    channel = socket.socket(fileno=descriptor).makefile("rwb")

    def send(response: object) -> None:
        pickle.dump(response, channel, pickle.HIGHEST_PROTOCOL)
        channel.flush()

    database: Database
    database, seconds = pickle.load(channel)
    connecting = ThreadPoolExecutor(1).submit(database.snapshot, seconds)  # A fault waits for a request to answer.
    while True:
        place, query, fields = pickle.load(channel)
        try:
            connection = connecting.result()
            if fields is None:
                send(database.describe(connection, query))
            else:
                for batch in connection.batches(database.select(query, fields)):
                    send(_plain_batch(batch))
        except Exception as error:
            send(database.fault(place, error))
        send(None)


def _end_with_parent() -> None:
    """End this process once the parent's end of standard input closes."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def _plain_batch(batch: "pa.RecordBatch") -> "pa.RecordBatch":
    """Convert a batch's columns to `int64` or to valid UTF-8."""
    import pyarrow as pa

    def plain(column: pa.Array) -> pa.Array:
        if pa.types.is_integer(column.type):
            return column if column.type == pa.int64() else column.cast(pa.int64())
        # SQLite stores any bytes as text, and its driver passes them on unchecked.
        with suppress(pa.ArrowInvalid):
            text = column.view(pa.string())
            text.validate(full=True)
            return text
        stored = column.view(pa.binary()).to_pylist()
        return pa.array([value and value.decode(errors="replace") for value in stored], pa.string())

    return pa.record_batch([plain(column) for column in batch.columns], names=batch.schema.names)
