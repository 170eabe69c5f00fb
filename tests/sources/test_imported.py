"""`python = "module:name"` as a source."""

import sys

import pytest

import sitecanon
from tests import running
from tests.sites import paths, write_rules

ROUTE = '[routes.post]\npaths = ["/{slug}"]\nsource = "posts"\n[sources.posts]\npython = "%s"\n'


@pytest.fixture
def site_with(tmp_path, monkeypatch):
    """Loads a site whose own folder holds the module `file`."""
    monkeypatch.setattr(sys, "path", list(sys.path))

    def make(slug, file):
        module = tmp_path / slug / file
        module.parent.mkdir(parents=True)
        module.write_text(f"posts = [{{'slug': {slug!r}}}]")
        name = file.removesuffix(".py").replace("/", ".")
        return sitecanon.load(write_rules(tmp_path / slug, ROUTE % f"{name}:posts"))

    return make


def test_the_command_lets_a_source_import_pandas(tmp_path, out):
    (tmp_path / "frames.py").write_text("import pandas\nposts = pandas.DataFrame({'slug': ['a', 'b']})")
    done = running.sitecanon("build", write_rules(tmp_path, ROUTE % "frames:posts"), stdin="")
    assert (done.returncode, done.stderr) == (0, "")
    assert paths(out) == {"/a/", "/b/"}


def test_two_sites_with_modules_of_one_name_each_get_their_own_rows(site_with, tmp_path):
    sites = {slug: site_with(slug, "namesake_rows.py") for slug in ("one", "two")}
    for slug in ("one", "two", "one"):
        sites[slug].build()
        assert paths(tmp_path / slug / "sitemaps") == {f"/{slug}/"}


def test_two_sites_with_packages_of_one_name_are_refused(site_with):
    site_with("one", "namesake_package/rows.py").build()
    with pytest.raises(sitecanon.RuleError, match='another module called "namesake_package" already'):
        site_with("two", "namesake_package/rows.py").build()
