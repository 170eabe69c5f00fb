from functools import partial

import pytest

from tests.audit.browser import chromium, tab
from tests.audit.demo_site import write_report


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """The demo shop's report, and its page."""
    return write_report(tmp_path_factory.mktemp("shop"))


@pytest.fixture
def open_shop(shop, browser):
    return partial(tab, browser, shop[1])
