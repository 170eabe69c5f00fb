"""`build --exclude`, for a list and for a folder."""

import sitecanon
from tests import running
from tests.audit.writing import alternates, write
from tests.sites import ORIGIN


def test_a_list_loses_the_paths_that_match(tmp_path):
    write(tmp_path, {"urls.txt": "/\n/tag/a\n/tags\n/a.pdf\n/a.pdf?x\n/旧/b\n/it's\n"})
    patterns = [option for pattern in ("/tag/", "*.pdf$", "/旧", "/it's") for option in ("--exclude", pattern)]
    done = running.sitecanon("build", "urls.txt", "--origin", ORIGIN, *patterns, "--json", cwd=tmp_path)
    assert (done.returncode, done.json["urls"], done.json["excluded"]) == (0, 3, {"excluded": 4})


def test_an_excluded_page_of_a_folder_leaves_its_hreflang_set_too(tmp_path):
    head = alternates({code: f"{ORIGIN}/{code}/" for code in ("en", "de", "fr")})
    folder = write(tmp_path / "site", {f"{code}/index.html": head for code in ("en", "de", "fr")})
    result = sitecanon.build_urls(folder, origin=ORIGIN, out=tmp_path / "out", exclude=["/fr/"])
    assert (result.urls, result.excluded) == (2, {"excluded": 1})
    assert sitecanon.check_sitemaps(tmp_path / "out" / "public").counts == {}
