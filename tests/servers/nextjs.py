"""Real Next.js: installing an app with the client of this checkout, building it, and starting it on loopback."""

import os
import shutil
import subprocess
from contextlib import contextmanager

import httpx

from tests.running import ROOT, unavailable
from tests.servers import free_port, wait_for_port

OLDEST_NODE = (20, 9)
_BUILT = shutil.ignore_patterns("node_modules", ".next")


def need_node():
    version = shutil.which("npm") and subprocess.check_output(["node", "--version"], text=True)
    if not version or tuple(map(int, version[1:].split(".")[:2])) < OLDEST_NODE:
        unavailable("Node.js 20.9 or later, with npm, is not installed")


def _environment(**values):
    return {**os.environ, "NEXT_TELEMETRY_DISABLED": "1", "npm_config_update_notifier": "false", **values}


def run(app, *command):
    done = subprocess.run(command, cwd=app, env=_environment(), capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(app, *packages):
    run(app, "npm", "install", "--no-audit", "--no-fund", "--prefer-offline", *packages)


def install_shop(folder):
    """Copy the shop's front end and the client into `folder`, install them, and give the app's folder."""
    need_node()
    for part in ("clients/next", "examples/shop/web"):
        shutil.copytree(ROOT / part, folder / part, ignore=_BUILT, dirs_exist_ok=True)
    install(folder / "examples/shop/web")
    return folder / "examples/shop/web"


@contextmanager
def started(app, service_url, token=""):
    """Run `next start`. Yields a function that requests a public URL from it, with the server's own in `.address`."""
    port = free_port()
    command = ["node", "node_modules/next/dist/bin/next", "start", "--hostname", "127.0.0.1", "--port", str(port)]
    environment = _environment(SITECANON_URL=service_url, SITECANON_TOKEN=token)
    with subprocess.Popen(command, cwd=app, env=environment) as process, httpx.Client(trust_env=False) as client:

        def request(url, method="GET", **headers):
            public = httpx.URL(url)
            sent = {"Host": public.host, **{name.replace("_", "-"): value for name, value in headers.items()}}
            return client.request(method, request.address + public.raw_path.decode(), headers=sent, timeout=120)

        request.address = f"http://127.0.0.1:{port}"
        try:
            wait_for_port(port, process)
            yield request
        finally:
            process.kill()
