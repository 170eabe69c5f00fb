import pytest

from tests.publish.bucket import Bucket
from tests.publish.engines import stand_in
from tests.publish.shop import HASHED, Shop
from tests.servers import open_folder
from tests.servers.s3 import s3_server


@pytest.fixture
def shop():
    with open_folder() as folder:
        yield Shop(folder)


@pytest.fixture
def engine():
    with stand_in() as server:
        yield server


@pytest.fixture(scope="session")
def server():
    with s3_server() as started:
        yield started


@pytest.fixture
def bucket(server, shop, monkeypatch):
    for name, value in server.env.items():
        monkeypatch.setenv(name, value)
    bucket = Bucket(server)
    shop.out = bucket.out
    shop.configure(files=HASHED)
    return bucket
