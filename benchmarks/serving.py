"""`sitecanon serve` under wrk, beside the decisions alone."""

import json
import re
import tempfile
import time
from functools import partial
from pathlib import Path
from urllib.parse import quote

import sitecanon
from benchmarks.installing import BASELINE, baseline_command, current_command
from benchmarks.measuring import Measure, in_turns, measure
from tests.servers.service import serving
from tests.sites import example, expected

_SECONDS = 4
_IN_TURN = """
targets = {%s}
sent = 0
function request()
  sent = sent + 1
  return wrk.format("GET", targets[sent %% #targets + 1])
end
"""


def serve():
    """One request to one worker, for each URL of the short-drama example in turn"""
    urls = [case["url"] for case in expected("short-drama", "decisions.jsonl")]
    with tempfile.TemporaryDirectory() as folder:
        rules = example("short-drama", Path(folder))
        script = Path(folder, "requests.lua")
        script.write_text(_IN_TURN % ", ".join(json.dumps(f"/resolve?url={quote(url, safe='')}") for url in urls))
        runs = {}
        for connections in (16, 1):
            for name, command in (("sitecanon", current_command()), (f"commit {BASELINE}", baseline_command())):
                runs[f"{name}, wrk -c {connections}"] = partial(_under_load, command, rules, script, connections)
        runs["Site.resolve alone"] = partial(_resolving, rules, urls)
        return in_turns(runs)


def _under_load(command, rules, script, connections):
    with serving(rules, program=command) as service:
        report = measure(["wrk", "-t", 1, "-c", connections, "-d", _SECONDS, "-s", script, service.url]).stdout
    assert "Non-2xx" not in report and "Socket errors" not in report, report
    return Measure(1 / float(re.search(r"Requests/sec: +(\S+)", report)[1]))


def _resolving(rules, urls, rounds=20):
    with sitecanon.load(rules) as site:
        started = time.perf_counter()
        for url in urls * rounds:
            assert site.resolve(url).status < 500
        return Measure((time.perf_counter() - started) / (len(urls) * rounds))
