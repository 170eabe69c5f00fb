"""`--baseline` and the fingerprints that it compares."""

import json

import pytest

from sitecanon import RuleError
from sitecanon.audit import check_sitemaps
from tests.audit.test_crawl import MISSING, listing, page
from tests.audit.writing import SITE, checked, url, urlset, write
from tests.net.serving import serving
from tests.running import sitecanon

OLD = [url(f"/{n}") for n in range(150)]


def saved(tmp_path, *entries, **options):
    (tmp_path / "before.json").write_text(
        json.dumps(checked(tmp_path / "before", urlset(*entries), **options).as_dict())
    )
    return tmp_path / "before.json"


def test_known_findings_pass_past_the_cap_and_wherever_they_move(tmp_path):
    baseline = saved(tmp_path, *OLD)
    assert len(set(json.loads(baseline.read_text())["fingerprints"])) == 150
    write(tmp_path, {"sitemap.xml": urlset(url(f"{SITE}/"), *reversed(OLD[2:]))})
    done = sitecanon("check", "sitemap.xml", "--baseline", baseline, cwd=tmp_path)
    assert done.returncode == 0
    assert "148 errors, 0 warnings\nSince the baseline: 0 new errors, 0 new warnings, 2 fixed" in done.stdout


def test_a_new_error_fails_and_is_shown_first(tmp_path):
    baseline = saved(tmp_path, *OLD)
    write(tmp_path, {"sitemap.xml": urlset(*OLD[1:], url("/new"))})
    done = sitecanon("check", "sitemap.xml", "--baseline", baseline, "--json", cwd=tmp_path)
    assert (done.returncode, done.json["errors"]) == (1, 150)
    counts = {"loc-not-absolute": 1}
    assert done.json["baseline"] == {
        "new": 1,
        "fixed": 1,
        "unseen": 0,
        "lost_pages": None,
        "new_errors": 1,
        "new_counts": counts,
        "fixed_counts": counts,
        "unseen_counts": {},
    }
    assert [(finding["url"], finding["new"]) for finding in done.json["findings"][:2]] == [
        ("/new", True),
        ("/1", False),
    ]


def test_another_target_or_one_more_of_a_kind_is_new(tmp_path):
    def page(target, images):
        return url(f"{SITE}/", "<image:image/>" * images, {"en": f"{SITE}/", "de": f"{SITE}/{target}"})

    report = checked(tmp_path, urlset(page("b", 2)), baseline=saved(tmp_path, page("a", 1)))
    assert report.baseline.new == {"hreflang-unlisted-target": 1, "image-invalid": 1}
    assert report.baseline.fixed == {"hreflang-unlisted-target": 1}


def test_a_file_keeps_its_fingerprint_in_another_folder_and_ignoring_fixes_nothing(tmp_path):
    baseline = saved(tmp_path)
    assert checked(tmp_path, urlset(), baseline=baseline).new_errors == 0
    assert checked(tmp_path, urlset(), baseline=baseline, ignore=["empty-sitemap"]).baseline.fixed == {}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "cannot be read"),
        ("", "not a whole JSON report"),
        ("[]", "not a whole JSON report"),
        ('{"counts": {}, "findings": []}', "no fingerprints"),
        ('{"counts": {"a": 1}, "findings": [], "fingerprints": [1]}', "not a whole JSON report"),
        ('{"counts": {}, "findings": [{"code": "a"}], "fingerprints": []}', "not a whole JSON report"),
    ],
)
def test_a_baseline_that_is_no_report_is_refused(tmp_path, content, message):
    if content is not None:
        write(tmp_path, {"before.json": content})
    with pytest.raises(RuleError, match=message):
        checked(tmp_path, urlset(), baseline=tmp_path / "before.json")


@pytest.mark.parametrize(
    ("robots", "options", "was_rendered", "unseen"),
    [
        ("", {}, False, None),
        ("User-agent: *\nDisallow: /", {}, False, "the site is closed"),
        ("", {"exclude": ["/gone"]}, False, "--exclude leaves out more than it did for the baseline"),
        ("", {}, True, "the baseline was made with --render"),
    ],
)
@pytest.mark.heavy
def test_what_a_check_could_not_see_is_not_fixed(tmp_path, robots, options, was_rendered, unseen):
    pages = listing("/") | {"/": page("/", "/gone")}
    with serving(lambda request: pages.get(request.path, MISSING)) as server:
        before = check_sitemaps(SITE, crawl=True, via=server.url, rate=0).as_dict()
        before["coverage"]["rendered"] = was_rendered
        baseline = tmp_path / "before.json"
        baseline.write_text(json.dumps(before))
        pages["/"] = page("/")
        pages["/robots.txt"] = (200, {}, f"Sitemap: {SITE}/sitemap.xml\n{robots}")
        changes = check_sitemaps(SITE, crawl=True, via=server.url, rate=0, baseline=baseline, **options).baseline
    assert (changes.limitation, changes.fixed) == (unseen, {} if unseen else {"link-broken": 1})
