import pytest

from tests.publish.engines import stand_in
from tests.publish.shop import Shop
from tests.servers import open_folder


@pytest.fixture
def shop():
    with open_folder() as folder:
        yield Shop(folder)


@pytest.fixture
def engine():
    with stand_in() as server:
        yield server
