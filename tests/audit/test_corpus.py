"""Sitemaps that other generators wrote, whose faults are known."""

import pytest

from sitecanon.audit import check_sitemaps
from tests.running import corpus

SAMPLES = "crawler-commons/sitemaps"


@pytest.mark.parametrize(
    ("name", "urls"),
    [
        ("real/hugo-ykiko/sitemap.xml", 79),
        ("real/mkdocs-i18n", 34),
        ("real/mkdocs-i18n/sitemap.xml.gz", 34),
        ("real/docusaurus", 66),
        (f"{SAMPLES}/sitemap.ns.xml", 2),
        (f"{SAMPLES}/xmlSitemap.gz", 5),
        (f"{SAMPLES}/sitemap.txt.gz", 5),
        (f"{SAMPLES}/atom.xml", 1),
        (f"{SAMPLES}/sitemap-with-bom.txt", 2),
        (f"{SAMPLES}/extension/sitemap-images.xml", 1),
        (f"{SAMPLES}/extension/sitemap-links.xml", 3),
        (f"{SAMPLES}/extension/sitemap-videos.xml", 3),
        (f"{SAMPLES}/extension/sitemap-videos-tvshow.xml", 1),
        (f"{SAMPLES}/extension/sitemap-mobile.xml", 3),
        (f"{SAMPLES}/extension/pagemaps-sitemap.xml", 2),
        (f"{SAMPLES}/extension/shinpaideshou-news-sitemap.xml", 3),
        (f"{SAMPLES}/extension/hebdenbridgetimes-articles-sitemap.xml", 74),
    ],
)
def test_sound_files_give_no_error(name, urls):
    report = check_sitemaps(corpus(name))
    assert (report.urls, report.errors) == (urls, 0)


@pytest.mark.parametrize(
    ("name", "urls", "known"),
    [
        ("real/mkdocs-i18n/sitemap.xml", 34, {"lastmod-all-same": 1}),
        ("real/hugo-aegisub", 74, {"missing-sitemap": 4, "empty-sitemap": 1, "loc-not-absolute": 74 + 4}),
        ("real/astro-opencontext/sitemap-index.xml", 7, {"hreflang-conflict": 3}),
        (
            "real/jekyll-polyglot/sitemap.xml",
            784,
            {"hreflang-missing-self": 138, "hreflang-missing-return": 90, "hreflang-invalid-code": 0},
        ),
        (f"{SAMPLES}/sitemap.badns.xml", 2, {"wrong-namespace": 1}),
        (f"{SAMPLES}/extension/sitemap-news.xml", 2, {"news-invalid": 1}),
    ],
)
def test_known_faults_are_found(name, urls, known):
    report = check_sitemaps(corpus(name))
    assert (report.urls, {code: report.counts.get(code, 0) for code in known}) == (urls, known)


def test_half_of_a_split_site_is_not_clean():
    assert set(check_sitemaps(corpus("real/hugo-ykiko/en/sitemap.xml")).counts) == {"hreflang-unlisted-target"}
