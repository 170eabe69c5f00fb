"""`sitecanon serve`, over real HTTP."""

import http.client
import os
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import sitecanon as library
from tests.running import sitecanon
from tests.servers.service import serving
from tests.sites import example, expected, live_files, run_sql


@pytest.fixture(scope="module")
def rules(tmp_path_factory):
    path = example("short-drama", tmp_path_factory.mktemp("site"))
    with library.load(path) as site:
        site.build(gzip=True)
    return path


@pytest.fixture(scope="module")
def service(rules):
    with serving(rules) as client:
        yield client


def test_every_decision_of_the_example(service):
    for line in expected("short-drama", "decisions.jsonl"):
        answer = service.get("/resolve", params={"url": line["url"]})
        assert answer.status_code == 200
        decision = answer.json()
        assert decision | {key: value for key, value in line.items() if key in decision} == decision


def test_tags_and_headers_come_rendered(service):
    decision = service.get("/resolve", params={"url": "/theme/7/"}).json()
    assert decision["head"] == '<link rel="canonical" href="https://www.example.com/topics/city-collection/" />'
    canonical = "https://www.example.com/topics/city-collection/"
    assert decision["tags"] == {"robots": None, "canonical": canonical, "alternates": {}}
    assert decision["headers"] == {"Link": '<https://www.example.com/topics/city-collection/>; rel="canonical"'}


def test_a_decision_says_how_long_it_may_be_cached(service):
    def control(url):
        return service.get("/resolve", params={"url": url}).headers["cache-control"]

    assert control("/theme/7/") == "max-age=5, stale-if-error=86400"
    assert control("/detail/no-such-work/") == "max-age=5"


def test_a_decision_leads_to_the_published_file_that_its_url_names(service, rules):
    def file(url):
        return service.get("/resolve", params={"url": url}).json()["file"]

    for path, stored in live_files(rules.parent / "sitemaps").items():
        assert service.get(file(f"https://www.example.com/{path}?x=1")).content == stored
    for url in ("/", "/robots.txt", "/sitemaps", "/../../../site.toml", "https://../sitemaps", "/%00", "http://[/"):
        assert file(url) is None


def test_workers_share_the_port_need_the_token_and_are_replaced(rules):
    def statuses(path, **headers):
        return {service.get(path, headers={"Connection": "close", **headers}).status_code for _ in range(4)}

    with serving(rules, "--workers", "2", "--max-age", "60", token="s3cret") as service:
        for path in ("/resolve?url=/", "/healthz", "/metrics"):
            assert statuses(path) == statuses(path, Authorization="s3cret") == {401}
            assert statuses(path, Authorization="Bearer s3cre") == statuses(path, Authorization=b"Bearer \xe9") == {401}
            assert statuses(path, Authorization="bearer s3cret") == {200}
        assert statuses("/sitemap.xml") == statuses("/readyz") == {200}
        workers = service.workers()
        assert len(workers) == 2
        for worker in workers:
            os.kill(worker, signal.SIGKILL)
        answer = service.get("/resolve?url=/", headers={"Authorization": "Bearer s3cret"})
        assert answer.headers["cache-control"].startswith("max-age=60,")
        replacements = service.workers()
    assert replacements and not any(Path(f"/proc/{worker}").exists() for worker in replacements)


def test_bad_requests(service):
    assert service.get("/resolve").status_code == 400
    assert service.post("/resolve?url=/").status_code == 405
    assert service.get("/resolve", params={"url": "/%ff/"}).json()["status"] == 400


def test_published_files_come_as_they_are_with_their_types(service, rules):
    files = live_files(rules.parent / "sitemaps")
    assert len(files) > 1
    for path, stored in files.items():
        answer = service.get(f"/{path}")
        assert answer.content == stored and "content-encoding" not in answer.headers
        assert answer.headers["content-type"] == ("application/gzip" if path.endswith(".gz") else "application/xml")
    head = service.head("/sitemap.xml")
    assert (head.content, int(head.headers["content-length"])) == (b"", len(files["sitemap.xml"]))


def test_nothing_outside_the_web_root_is_served(service, rules):
    (link := rules.parent / "sitemaps/public/link.xml").symlink_to(rules)
    climbs = [step * depth + "site.toml" for step in ("../", "%2e%2e/", "..%2f", "..\\") for depth in range(1, 6)]
    for path in [*climbs, "link.xml", str(rules), "../../lock", "", "sitemaps", "%00", "a" * 5000, "sitemap.xml/x"]:
        with closing(http.client.HTTPConnection(service.base_url.host, service.base_url.port)) as connection:
            connection.request("GET", f"/{path}")
            assert connection.getresponse().status == 404, path
    link.unlink()


def test_conditional_requests_follow_releases_and_rollbacks(tmp_path):
    def held(answer):
        conditions = {"If-None-Match": answer.headers["etag"], "If-Modified-Since": answer.headers["last-modified"]}
        return service.get("/sitemap.xml", headers=conditions).status_code == 304

    rules = example("short-drama", tmp_path)
    with serving(rules) as service, library.load(rules) as site:
        assert service.get("/sitemap.xml").status_code == 503
        site.build()
        first = service.get("/sitemap.xml")
        assert held(first)
        for date, status in ((first.headers["last-modified"], 304), ("Fri, 01 Jan 2100 00:00:00 GMT", 200)):
            assert service.get("/sitemap.xml", headers={"If-Modified-Since": date}).status_code == status
        run_sql(tmp_path / "demo.db", "UPDATE works SET slug = 'city-storm' WHERE id = 9")
        site.build()
        second = service.get("/sitemap.xml")
        assert held(second) and not held(first)
        site.releases().rollback()
        assert not held(second)


def test_health_follows_the_source(tmp_path):
    rules, file = example("short-drama", tmp_path), tmp_path / "demo.db"
    with library.load(rules) as site:
        site.build()
    away = file.rename(tmp_path / "away.db")
    with serving(rules) as service:
        assert service.get("/healthz").status_code == 503
        assert service.get("/readyz").status_code == 200
        answer = service.get("/resolve", params={"url": "/detail/9/"})
        assert (answer.status_code, answer.json()["status"]) == (200, 500)
        assert answer.headers["cache-control"] == "no-store"
        away.rename(file)
        assert service.get("/healthz").json() == {"status": "ok"}
        file.rename(away)
        assert service.get("/healthz").status_code == 503


def test_a_port_in_use_is_refused(service, rules):
    taken = sitecanon("serve", rules, "--port", service.base_url.port)
    assert taken.returncode == 2 and "--port" in taken.stderr


def test_a_token_that_no_header_can_carry_is_refused_and_not_shown(rules):
    done = sitecanon("serve", rules, "--port", 0, env={"SITECANON_TOKEN": "sécret"})
    assert done.returncode == 2 and "SITECANON_TOKEN" in done.stderr and "cret" not in done.stderr


def test_it_listens_beyond_loopback_only_with_a_token_or_the_flag(rules):
    def refusal(*flags, token=""):  # No machine has this address, so nothing listens whatever the guard does.
        done = sitecanon("serve", rules, "--host", "192.0.2.1", *flags, env={"SITECANON_TOKEN": token})
        assert done.returncode == 2
        return done.stderr

    assert "--no-token" in refusal()
    assert "Cannot listen" in refusal("--no-token") and "Cannot listen" in refusal(token="secret")


def test_the_missing_extra_is_named(rules):
    script = "import sys; sys.modules['uvicorn'] = None; from sitecanon.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", script, "serve", rules], capture_output=True, text=True)
    assert done.returncode == 2 and "sitecanon[serve]" in done.stderr
