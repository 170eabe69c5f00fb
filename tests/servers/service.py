"""`sitecanon serve` on loopback."""

import os
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import httpx

from tests.running import COMMAND
from tests.servers import free_port, wait_for_port


class Service(httpx.Client):
    """A client of the service, which also knows its process."""

    def __init__(self, process, port):
        self.process, self.url = process, f"http://127.0.0.1:{port}"
        self.log = ""
        """What it printed, once it has stopped."""
        super().__init__(base_url=self.url, trust_env=False, timeout=60)

    def workers(self):
        children = children_of(self.process.pid)
        return [child for child in children if b"spawn_main" in Path(f"/proc/{child}/cmdline").read_bytes()]

    def metrics(self):
        """Each sample's value by its name and labels, from whichever worker takes a new connection."""
        lines = self.get("/metrics", headers={"Connection": "close"}).text.splitlines()
        samples = (line.split() for line in lines if not line.startswith("#"))
        return {name.removeprefix("sitecanon_"): float(value) for name, value in samples}


def children_of(pid):
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def until(holds, seconds=60):
    deadline = time.monotonic() + seconds
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextmanager
def serving(rules, *options, port=None, token="", open_files=None, env=None, program=COMMAND):
    port = port or free_port()
    command = [*program, "serve", rules, "--port", str(port), *options]
    if open_files:
        command = ["sh", "-c", f'ulimit -n {open_files} && exec "$@"', "sh", *command]
    with tempfile.TemporaryFile("w+") as log:
        environment = {**os.environ, **(env or {}), "SITECANON_TOKEN": token}
        with subprocess.Popen(command, stderr=log, env=environment) as process:
            try:
                wait_for_port(port, process)
                with Service(process, port) as service:
                    yield service
            finally:
                process.send_signal(signal.SIGINT)
        log.seek(0)
        printed = log.read()
    service.log = printed
    assert f"Serving on {service.url}" in printed.splitlines(), printed
    assert process.returncode == 0 and "Traceback" not in printed, printed
