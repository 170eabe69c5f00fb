import pytest

import sitecanon
from tests.audit.writing import write
from tests.sites import ORIGIN


@pytest.fixture
def build(tmp_path, out):
    def run(files, origin=ORIGIN, **options):
        write(tmp_path / "site", files)
        return sitecanon.build_urls(tmp_path / "site", origin=origin, out=out, **options)

    return run
