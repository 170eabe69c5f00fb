"""SIGTERM, as a container's runtime, a job's deadline and systemd send it."""

import json
import os
import shutil
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest

from tests.publish.bucket import Bucket
from tests.running import COMMAND, sitecanon, unavailable
from tests.servers import free_port, wait_for_port
from tests.servers.s3 import s3_server
from tests.servers.service import children_of, until
from tests.sites import live_files, write_rules

pytestmark = pytest.mark.heavy

STOPPED = "Stopped by SIGTERM. The live release is whole."
AS_PID_1 = ["unshare", "--pid", "--fork", "--kill-child"]
RULES = """
[database]
lookup_timeout = 60
[routes.post]
paths = ["/{slug}/"]
source = "posts"
[sources.posts]
python = "rows:posts"
"""
# While the file `hold` exists, the source runs the code in it, and says so with the file `held`.
ROWS = """
import ctypes, pathlib, time, weakref, duckdb
hold = pathlib.Path("hold")
def wait():
    pathlib.Path("held").touch()
    while hold.exists():
        time.sleep(0.01)
def posts():
    if hold.exists():
        exec(hold.read_text())
    return [{"slug": "a"}]
"""
HOLDS = {
    "in Python": "wait()",
    "in a finalizer": "weakref.finalize(set(), wait); wait()",
    "in DuckDB": "pathlib.Path('held').touch(); duckdb.execute('SELECT sum(hash(n)) FROM range(1e15::BIGINT) t(n)')",
    "in C": "lock = ctypes.create_string_buffer(64); take = ctypes.CDLL(None).pthread_mutex_lock; take(lock)\n"
    "pathlib.Path('held').touch(); take(lock)",
}


@pytest.fixture
def site(tmp_path):
    write_rules(tmp_path, RULES)
    (tmp_path / "rows.py").write_text(ROWS)
    (tmp_path / "temp").mkdir()
    return tmp_path


@contextmanager
def running(site, *args, as_pid_1=False):
    """Start the command in a process group of its own, and see that nothing of it is left afterwards."""
    if as_pid_1 and (not shutil.which("unshare") or subprocess.run([*AS_PID_1, "true"]).returncode):
        unavailable("unshare cannot make a PID namespace")
    command = [*(AS_PID_1 if as_pid_1 else ()), *COMMAND, *map(str, args)]
    environment = {**os.environ, "TMPDIR": str(site / "temp"), "SITECANON_TOKEN": ""}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=site, env=environment, start_new_session=True, **pipes) as process:
        try:
            if as_pid_1:
                until(lambda: children_of(process.pid))
            process.own_pid = children_of(process.pid)[0] if as_pid_1 else process.pid
            yield process
            until(lambda: not members_of_group(process.pid))
        finally:
            for pid in members_of_group(process.pid):
                os.kill(pid, signal.SIGKILL)


def members_of_group(group):
    members = []
    for file in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, _, own_group, *_ = file.read_text().rpartition(")")[2].split()
            if int(own_group) == group and state != "Z":
                members.append(int(file.parent.name))
    return members


def hold(site, code="wait()"):
    (site / "hold").write_text(code)


def ending(process):
    """Give the exit status, and what was printed besides the service's address."""
    _, errors = process.communicate(timeout=25)  # Kubernetes would kill it soon after.
    return process.returncode, [line for line in errors.splitlines() if not line.startswith("Serving on")]


def is_refused(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) != 0


@contextmanager
def request_in_flight(site, port):
    """Make a request that waits for the source, beside a connection that is idle."""
    with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60) as client, ThreadPoolExecutor(1) as thread:
        assert client.get("/resolve?url=/a/").json()["status"] == 200
        hold(site)
        yield thread.submit(httpx.get, f"{client.base_url}/resolve?url=/held/", timeout=60)


@pytest.fixture
def slow_page(site):
    """Make the decision of /held/ wait while the file `hold` exists."""
    patch = (
        "import sitecanon\nresolve = sitecanon.Site.resolve\n"
        "sitecanon.Site.resolve = lambda site, url: (url == '/held/' and wait()) or resolve(site, url)\n"
    )
    (site / "rows.py").write_text(ROWS + patch)


@pytest.mark.parametrize("as_pid_1", [False, True])
@pytest.mark.parametrize("workers", [1, 2])
def test_the_service_finishes_its_requests(site, slow_page, workers, as_pid_1):
    port = free_port()
    with running(site, "serve", "site.toml", "--port", port, "--workers", workers, as_pid_1=as_pid_1) as process:
        wait_for_port(port, process)
        with request_in_flight(site, port) as request:
            until((site / "held").exists)
            os.kill(process.own_pid, signal.SIGTERM)
            until(lambda: is_refused(port))
            (site / "hold").unlink()
            assert request.result().json()["status"] == 404
            assert ending(process) == (0, [])
    assert not any((site / "temp").iterdir())


@pytest.mark.parametrize("workers", [1, 2])
def test_the_service_gives_up_on_a_request_that_never_ends(site, slow_page, workers):
    port = free_port()
    with running(site, "serve", "site.toml", "--port", port, "--workers", workers) as process:
        wait_for_port(port, process)
        with request_in_flight(site, port):
            until((site / "held").exists)
            process.terminate()
            status, printed = ending(process)
    assert status == 0 and len(printed) == 1 and "timeout graceful shutdown exceeded" in printed[0]


@pytest.mark.parametrize(("workers", "as_pid_1"), [(1, False), (1, True), (2, True)])
def test_the_service_stops_during_its_first_read(site, workers, as_pid_1):
    hold(site)
    with running(site, "serve", "site.toml", "--port", 0, "--workers", workers, as_pid_1=as_pid_1) as process:
        until((site / "held").exists)
        os.kill(process.own_pid, signal.SIGTERM)
        assert ending(process) == (0, [])


def test_the_service_stops_when_its_starting_workers_get_the_signal_too(site):
    with running(site, "serve", "site.toml", "--port", 0, "--workers", 4) as process:
        until(lambda: len(children_of(process.pid)) > 4)  # One more tracks their resources.
        os.killpg(process.pid, signal.SIGTERM)
        assert ending(process) == (0, [])


@pytest.mark.parametrize("where", HOLDS)
def test_a_build_leaves_the_live_release_and_frees_its_lock(site, where):
    sitecanon("build", "site.toml", cwd=site)
    live = live_files(site / "sitemaps")
    hold(site, HOLDS[where])
    with running(site, "build", "site.toml", as_pid_1=True) as process:
        until((site / "held").exists)
        os.kill(process.own_pid, signal.SIGTERM)
        assert ending(process) == (3, [f"error: {STOPPED}"])
    assert live_files(site / "sitemaps") == live != {}
    (site / "hold").unlink()
    assert sitecanon("build", "site.toml", "--json", cwd=site).json["outcome"] == "unchanged"


def test_a_build_that_has_finished_keeps_its_status(site, monkeypatch):
    hold(site, "")
    (site / "sitecustomize.py").write_text("import atexit, rows; atexit.register(rows.wait)")
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
    with running(site, "build", "site.toml") as process:
        until((site / "held").exists)
        process.terminate()
        (site / "hold").unlink()
        assert ending(process) == (0, [])


def test_a_build_leaves_a_bucket_ready_for_the_next(site, monkeypatch):
    with s3_server() as s3:
        for name, value in s3.env.items():
            monkeypatch.setenv(name, value)
        bucket = Bucket(s3)
        arguments = ("build", "site.toml", "--out", bucket.out, "--json")
        sitecanon(*arguments, cwd=site)
        live = bucket.live()
        hold(site)
        with running(site, *arguments) as process:
            until((site / "held").exists)
            process.terminate()
            printed, _ = process.communicate(timeout=25)
        assert (process.returncode, json.loads(printed)) == (3, {"outcome": "failed", "error": STOPPED})
        assert bucket.live() == live and not any((site / "temp").iterdir())
        (site / "hold").unlink()
        assert sitecanon(*arguments, cwd=site).json["outcome"] == "unchanged"


def test_a_build_that_has_published_exits_0(site):
    with socket.create_server(("127.0.0.1", 0)) as engine:
        endpoint = f"http://127.0.0.1:{engine.getsockname()[1]}/"
        notify = f'[notify]\nfirst_release = true\nindexnow_key = "0123abcd"\nindexnow_endpoint = "{endpoint}"'
        write_rules(site, RULES + notify)
        engine.settimeout(60)
        with running(site, "build", "site.toml") as process, engine.accept()[0]:
            process.terminate()
            status, printed = ending(process)
    assert (status, "sitemap.xml" in live_files(site / "sitemaps")) == (0, True), printed
    assert "the run was stopped" in printed[-1]
