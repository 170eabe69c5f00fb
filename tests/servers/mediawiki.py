"""Real MediaWiki on SQLite and PHP's own web server, on loopback. It sends no request and no mail."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.running import unavailable
from tests.servers import free_port, wait_for_port

TREE = Path("/usr/share/mediawiki")
ORIGIN = "https://wiki.example.com"

SETTINGS = """
$wgArticlePath = '/wiki/$1'; $wgEnableCanonicalServerLink = true;
$wgNamespaceRobotPolicies = [NS_USER => 'noindex,follow'];
$wgPingback = false; $wgEnableEmail = false; $wgJobRunRate = 0; $wgUseInstantCommons = false;
"""
ROUTER = f"""<?php
$_SERVER['SCRIPT_NAME'] = '/index.php';
unset($_SERVER['PATH_INFO']);
if (str_starts_with($_SERVER['REQUEST_URI'], '/robots.txt') || str_starts_with($_SERVER['REQUEST_URI'], '/sitemap')) {{
    return false;
}}
require '{TREE}/index.php';
"""


@contextmanager
def mediawiki(folder, pages, web_root):
    """Yields the server's URL. The database is `folder/wiki.sqlite`, and `web_root` has robots.txt and the sitemaps."""
    if not (shutil.which("php") and TREE.is_dir()):
        unavailable("PHP or MediaWiki is not installed")
    settings, port = folder / "LocalSettings.php", free_port()
    environment = {**os.environ, "MW_CONFIG_FILE": str(settings)}

    def run(script, *args, text=None):
        command = ["php", TREE / "maintenance" / script, *args]
        done = subprocess.run(command, input=text, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    places = f"--dbpath={folder}", f"--confpath={folder}", f"--server={ORIGIN}", "--scriptpath="
    run("install.php", "--dbtype=sqlite", "--dbname=wiki", *places, "--pass=only-for-this-test", "Wiki", "Admin")
    settings.write_text(settings.read_text() + SETTINGS)
    for title, text in pages.items():
        run("edit.php", title, text=text)
    run("runJobs.php")
    (folder / "router.php").write_text(ROUTER)
    web_root.mkdir(exist_ok=True)
    command = ["php", "-S", f"127.0.0.1:{port}", "-t", web_root, folder / "router.php"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            wait_for_port(port, process)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()
