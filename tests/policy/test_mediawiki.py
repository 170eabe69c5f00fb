"""A hand-written rule file against real MediaWiki: namespaces, titles with punctuation, and redirects."""

import shutil
from pathlib import Path

import pytest

import sitecanon
from tests.servers.mediawiki import ORIGIN, mediawiki

PAGES = {
    **dict.fromkeys(("Help:Index", "C++", "Paris, Texas", "Rock 'n' roll (music)", "AT&T", "Why?", "AC/DC"), "Text"),
    **dict.fromkeys(("100% juice", "E=mc²", "Talk:茶", "A;b@c$d!e*f~", "Category:Tea", "User:Admin", "1984"), "Text"),
    "Help:Draft": "__NOINDEX__",
    "Cpp": "#REDIRECT [[C++]]",
    "Start here": "#REDIRECT [[Help:Index]]",
}


@pytest.mark.heavy
def test_verify_reports_no_false_error(tmp_path):
    rules = shutil.copy(Path(__file__).with_name("mediawiki.toml"), tmp_path)
    with mediawiki(tmp_path, PAGES, tmp_path / "www") as address, sitecanon.load(rules) as site:
        built = site.build(tmp_path / "out", into=tmp_path / "www")
        report = site.verify(tmp_path / "out", all=True, via=address, rate=0)
        assert site.resolve("/wiki/Cpp").canonical == f"{ORIGIN}/wiki/C%2B%2B"
    assert (built.urls, built.excluded, built.warnings, report.coverage.aliases) == (14, {"noindex": 2}, [], 2)
    # MediaWiki gives a canonical to its noindex pages and its 404s too.
    assert report.counts == {"canonical-unexpected": 5}, [(f.url, f.message) for f in report.findings]
