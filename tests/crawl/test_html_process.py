"""A long crawl reads its pages in a second process, and must report what one process would."""

import os
import signal
import subprocess
import sys
from unittest import mock

import pytest

from sitecanon.crawl import html_process
from tests.audit.test_crawl import FAULTY, MISSING, crawl, page
from tests.audit.writing import SITE

# Both the large pages and their lists of links overfill a socket's buffer.
FAR = [f"https://other.example.org/{'far-' * 20}{n}" for n in range(8000)]
ALTERNATE = f'<link rel="alternate" hreflang="de" href="{SITE}/a">'
PAGES = FAULTY | {"/unlisted": page("/unlisted", *(f"/{n}" for n in range(40)))}
PAGES |= {f"/{n}": page(f"/{n}", *FAR * (n % 5 == 0), f"/gone-{n}", head=ALTERNATE * (n % 2)) for n in range(40)}
PAGES["/1"] = 200, {"Content-Type": "text/html; charset=gbk"}, '<title>x</title><a href="/目录">x</a>'.encode("gbk")


def found(report):
    return sorted((finding.code, finding.url, finding.message) for finding in report.findings)


@pytest.fixture(scope="module")
def expected():
    with mock.patch.object(subprocess, "Popen", side_effect=AssertionError("a short crawl started a process")):
        findings = found(crawl(PAGES)[0])
    assert all(target in str(findings) for target in ("/gone-35", "/%E7%9B%AE%E5%BD%95"))
    return findings


@pytest.fixture
def children(monkeypatch):
    """The processes that a crawl starts, which it now does for its first page."""
    started, start = [], subprocess.Popen
    monkeypatch.setattr(html_process, "PAGES_BEFORE_A_PROCESS", 0)
    monkeypatch.setattr(html_process, "thread_count", lambda: 2)
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **options: started.append(start(*a, **options)) or started[-1])
    return started


@pytest.mark.parametrize("concurrency", [1, 16])
def test_the_process_gives_the_same_findings_and_ends_with_the_crawl(expected, children, monkeypatch, concurrency):
    monkeypatch.setattr(html_process, "read_html", mock.Mock(side_effect=AssertionError("a page was read here")))
    assert found(crawl(PAGES, concurrency=concurrency)[0]) == expected
    assert [child.returncode is not None for child in children] == [True]


def test_no_page_is_lost_when_the_process_is_killed(expected, children):
    def killing(path):
        if path == "/20":
            os.kill(children[0].pid, signal.SIGKILL)
        return PAGES.get(path) or MISSING

    assert found(crawl({}, other=killing, concurrency=16)[0]) == expected


@pytest.mark.parametrize("executable", ["/no/such/python", "false", None])
def test_a_crawl_needs_no_interpreter_to_start(expected, children, monkeypatch, executable):
    monkeypatch.setattr(sys, "executable", executable)
    assert found(crawl(PAGES)[0]) == expected
