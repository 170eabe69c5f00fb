"""Runs the service's worker processes, and stops them within a deadline."""

import multiprocessing
import signal
import socket
import time

from uvicorn import Config
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from sitecanon.errors import RuleError


def run_workers(config: Config, listener: socket.socket, stop_seconds: float) -> None:
    """Run workers until a signal says to stop. One that still runs `stop_seconds` after SIGTERM is killed."""
    supervisor = _Supervisor(config, listener)
    try:
        supervisor.run()
    finally:
        listener.close()  # A new connection is then refused, instead of waiting for a worker that never comes.
        _stop_children(stop_seconds)
    if any(worker.exitcode == STARTUP_FAILURE for worker in supervisor.processes):
        raise RuleError("A worker could not start, so the service has stopped. Fix the error above.")


class _Supervisor(Multiprocess):
    """Leaves SIGTERM to the command's own handler, once the workers are launched.

    uvicorn only queues the signal, and reads that queue after each worker has answered its check. A worker that the
    same signal has ended, as systemd sends it to every process, keeps it waiting for the check's whole timeout.
    """

    def __init__(self, config: Config, listener: socket.socket) -> None:
        self._own_handler = signal.getsignal(signal.SIGTERM)
        super().__init__(config, [listener])

    def init_processes(self) -> None:
        super().init_processes()
        if callable(self._own_handler):
            signal.signal(signal.SIGTERM, self._own_handler)
        if signal.SIGTERM in self.signal_queue:
            signal.raise_signal(signal.SIGTERM)


def _stop_children(seconds: float) -> None:
    deadline = time.monotonic() + seconds
    children = multiprocessing.active_children()
    for child in children:
        child.terminate()
    for child in children:
        child.join(max(deadline - time.monotonic(), 0))
        child.kill()
        child.join()
