"""Real Next.js: installing an app with the client of this checkout, building it, and starting it on loopback."""

import json
import os
import re
import shutil
import subprocess
from contextlib import contextmanager

import httpx

from tests.running import ROOT, unavailable
from tests.servers import free_port, wait_for_port

OLDEST_NODE = (20, 19)
CREATE_NEXT_APP = "create-next-app@16.4.3"
_BUILT = shutil.ignore_patterns("node_modules", ".next", "built")


def need_node():
    version = shutil.which("npm") and subprocess.check_output(["node", "--version"], text=True)
    if not version or tuple(map(int, version[1:].split(".")[:2])) < OLDEST_NODE:
        unavailable("Node.js 20.19 or later, with npm, is not installed")


def _environment(**values):
    return {**os.environ, "NEXT_TELEMETRY_DISABLED": "1", "npm_config_update_notifier": "false", **values}


def attempt(app, *command, **variables):
    environment = _environment(**variables)
    return subprocess.run(command, cwd=app, env=environment, capture_output=True, text=True, timeout=900)


def run(app, *command, **variables):
    done = attempt(app, *command, **variables)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def build(app, service_url, token=""):
    return run(app, "npm", "run", "build", SITECANON_URL=service_url, SITECANON_TOKEN=token)


def install(app, *packages):
    run(app, "npm", "install", "--no-audit", "--no-fund", "--prefer-offline", *packages)


def install_shop(folder):
    """Copy the shop's front end and the client into `folder`, install them, and give the app's folder."""
    need_node()
    for part in ("clients/next", "examples/shop/web"):
        shutil.copytree(ROOT / part, folder / part, ignore=_BUILT, dirs_exist_ok=True)
    install(folder / "examples/shop/web")
    return folder / "examples/shop/web"


def create_app(folder, *packages):
    """Run `create-next-app` with its defaults, install the client as the guide does, and give the app's folder."""
    need_node()
    run(folder, "npx", "--yes", CREATE_NEXT_APP, "app", "--yes", "--skip-install", XDG_CONFIG_HOME=str(folder))
    app = folder / "app"
    archive = run(app, "npm", "pack", "--silent", ROOT / "clients/next").strip()
    install(app, f"./{archive}", *packages)
    # A build would download these fonts from Google.
    layout = app / "app/layout.tsx"
    stand_in = 'const Geist = (_: object) => ({ variable: "" });\nconst Geist_Mono = Geist;'
    layout.write_text(re.sub(r'import .* from "next/font/google";', lambda _: stand_in, layout.read_text()))
    return app


def copy_app(app, folder):
    """Copy an app that is not built yet. Its packages are linked, not copied."""
    shutil.copytree(app, folder, ignore=_BUILT)
    shutil.copytree(app / "node_modules", folder / "node_modules", symlinks=True, copy_function=os.link)
    return folder


def draft_cookie(app):
    manifest = json.loads((app / ".next/prerender-manifest.json").read_text())
    return f"__prerender_bypass={manifest['preview']['previewModeId']}"


def head_of(response):
    """The robots value and the canonical in a page's head."""
    head = response.text.partition("</head>")[0]
    return re.findall('<meta name="robots" content="(.*?)"', head) + re.findall('rel="canonical" href="(.*?)"', head)


@contextmanager
def started(app, service_url, token="", *, script="start", **variables):
    """Run the app's server. Yields a function that requests a public URL from it, with its own in `.address`."""
    port = free_port()
    command = ["node", "node_modules/next/dist/bin/next", script, "--hostname", "127.0.0.1", "--port", str(port)]
    if (app / ".next/standalone").exists():
        shutil.copytree(app / "public", app / ".next/standalone/public", dirs_exist_ok=True)
        command = ["node", ".next/standalone/server.js"]
        variables |= {"HOSTNAME": "127.0.0.1", "PORT": str(port)}
    environment = _environment(SITECANON_URL=service_url, SITECANON_TOKEN=token, **variables)
    with subprocess.Popen(command, cwd=app, env=environment) as process, httpx.Client(trust_env=False) as client:

        def request(url, method="GET", **headers):
            public = httpx.URL(url)
            sent = {"Host": public.host, **{name.replace("_", "-"): value for name, value in headers.items()}}
            return client.request(method, request.address + public.raw_path.decode(), headers=sent, timeout=60)

        request.address = f"http://127.0.0.1:{port}"
        try:
            wait_for_port(port, process)
            yield request
        finally:
            process.terminate()  # `next dev` then ends the server that it forked.
