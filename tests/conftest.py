import gc
import os
import signal

import pytest

import sitecanon
from tests.sites import example, write_rules

pytest_plugins = ["tests.servers.databases"]

# A shell's background job ignores Ctrl-C, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Requests to the tests' own servers must not pass through the machine's proxy.
for name in [name for name in os.environ if name.lower() in ("http_proxy", "https_proxy", "all_proxy", "no_proxy")]:
    del os.environ[name]

_EXTERNAL_FIXTURES = {"postgres", "mysql", "postgresql_server", "mariadb_server", "bucket", "chromium", "browser"}


def pytest_itemcollected(item):
    """Mark as `external` each test that uses the fixture of a server or a browser, or names one in a parameter."""
    parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
    if _EXTERNAL_FIXTURES & {*item.fixturenames, *(value for value in parameters if isinstance(value, str))}:
        item.add_marker("external")


def pytest_collection_finish():
    """Spare the garbage collector the hundreds of imported modules, which each full collection would walk."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture
def out(tmp_path):
    """Where a rule file in `tmp_path` publishes by default."""
    return tmp_path / "sitemaps"


@pytest.fixture
def make_site(tmp_path):
    """A site from the text of its tables, further keys of `[site]`, and its sources' rows."""

    def make(text, site="", clock=None, **sources):
        return sitecanon.load(write_rules(tmp_path, text, site), sources=sources, **({"clock": clock} if clock else {}))

    return make


@pytest.fixture
def short_drama(tmp_path):
    return example("short-drama", tmp_path)
