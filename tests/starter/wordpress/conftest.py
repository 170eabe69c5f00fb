import pytest

from tests.starter.wordpress.made_site import MadeSite


@pytest.fixture
def made(mysql, tmp_path, monkeypatch):
    """An empty site on made tables."""
    monkeypatch.setenv("DATABASE_URL", mysql.url)
    return MadeSite(mysql, tmp_path)
