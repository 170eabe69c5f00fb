"""The service's `/metrics`."""

import os
import signal
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from importlib.util import find_spec

import pytest

import sitecanon
from tests.running import unavailable
from tests.servers.service import serving, until

pytestmark = pytest.mark.heavy


def decide(service, url, times=1):
    for _ in range(times):
        assert service.get("/resolve", params={"url": url}, headers={"Connection": "close"}).status_code == 200


def test_prometheus_reads_the_decisions_the_faults_and_the_age(short_drama):
    if not find_spec("prometheus_client"):
        unavailable("prometheus-client is not installed")
    from prometheus_client.parser import text_string_to_metric_families

    with serving(short_drama) as service:
        before = service.metrics()
        assert (before["release_live"], before['decisions_total{status="500"}']) == (0, 0)
        assert "release_age_seconds" not in before
        sitecanon.load(short_drama, clock=lambda: datetime.now(UTC) - timedelta(hours=2)).build()
        decide(service, "/theme/7/", times=3)
        decide(service, "/detail/no-such-work/", times=2)
        decide(service, "/%ff/")
        short_drama.with_name("demo.db").unlink()
        decide(service, "/detail/9/")
        until(lambda: service.metrics()["failing_sources"] == 1)
        answer = service.get("/metrics")

    assert answer.headers["content-type"] == "text/plain; version=0.0.4; charset=utf-8"
    families = {family.name: family for family in text_string_to_metric_families(answer.text)}
    assert all(family.documentation and family.type != "unknown" for family in families.values())
    statuses = {sample.labels["status"]: sample.value for sample in families["sitecanon_decisions"].samples}
    assert statuses == {"200": 3, "301": 0, "400": 1, "404": 2, "410": 0, "500": 1}
    assert families["sitecanon_source_faults"].samples[0].value == 1
    assert 7200 <= families["sitecanon_release_age_seconds"].samples[0].value < 7800
    *buckets, total, count = families["sitecanon_decision_duration_seconds"].samples
    counts = [bucket.value for bucket in buckets]
    assert counts == sorted(counts) and buckets[-1].labels == {"le": "+Inf"}
    assert counts[-1] == count.value == 7 and total.value > 0


def test_every_worker_gives_the_total_even_of_those_that_died(short_drama):
    def totals():
        scrapes = [service.metrics() for _ in range(10)]
        return {(each['decisions_total{status="200"}'], each["decision_duration_seconds_count"]) for each in scrapes}

    with serving(short_drama, "--workers", "3") as service:
        decide(service, "/theme/7/", times=60)
        assert totals() == {(60, 60)}
        for worker in service.workers():
            os.kill(worker, signal.SIGKILL)
        decide(service, "/theme/7/", times=40)
        assert totals() == {(100, 100)}


def test_workers_without_a_temporary_folder_name_the_fix(short_drama):
    script = "import tempfile; tempfile.tempdir = '/dev/null'; from sitecanon.cli import main; main()"
    command = [sys.executable, "-c", script, "serve", short_drama, "--port", "0", "--workers", "2"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 2 and "TMPDIR" in done.stderr
