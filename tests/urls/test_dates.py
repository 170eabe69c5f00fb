"""Dates within a path: their formats and their zone."""

import pytest

import sitecanon
from tests.policy.routes import canonical, route
from tests.sites import paths

NEVER = 'trailing_slash = "never"\ncase = "lower"'


@pytest.mark.parametrize(
    ("form", "stored", "written"),
    [
        ("%Y", "2006-01-01", "2006"),
        ("%Y-%m-%d", "2012-08-22", "2012-08-22"),
        ("%Y/%m/%d", "2019-01-30T23:00:00-00:30", "2019/01/30"),
        ("date/%m-%d-%Y", "2018-01-20", "date/01-20-2018"),
        ("date/%d-%m-%Y", "2018-05-22", "date/22-05-2018"),
        ("time/%s", "2019-07-03 10:25:36", "time/1562149536"),
        ("%d-%b-%y", "2018-05-22", "22-may-18"),
        ("%B/%-d", "2018-06-02", "june/2"),
    ],
)
def test_date_formats(make_site, out, form, stored, written):
    site = make_site(route(f"/{{day:{form}}}/post-name"), NEVER, rows=[{"day": stored}])
    site.build()
    assert paths(out) == {f"/{written}/post-name"} == {canonical(site, f"/{written.upper()}/post-name")}


@pytest.mark.parametrize("asked", ["2018/05/22", "2018-05-22", "20180522", "180522", "1526947200"])
@pytest.mark.parametrize("source", ['source = "rows"', ""])
def test_of_several_date_formats_the_first_is_canonical(make_site, asked, source):
    rules = f'[routes.r]\npaths = ["/{{day}}"]\n{source}\n[sources.rows]\n[columns.day]\ntype = "date"\n'
    site = make_site(rules + 'also = ["%Y-%m-%d", "%Y%m%d", "%y%m%d", "%s"]', NEVER, rows=[{"day": "2018-05-22"}])
    assert canonical(site, f"/{asked}") == "/2018/05/22"
    assert site.resolve("/2018/02/30").status == 404


def test_a_date_in_a_path_is_in_the_sites_zone(make_site):
    site = make_site(route("/{day:%Y/%m/%d}/"), 'timezone = "Asia/Shanghai"', rows=[{"day": "2018-05-22T20:00:00Z"}])
    assert site.resolve("/2018/05/23/").status == 200


def test_an_archives_row_may_hold_only_what_its_path_shows(make_site, out):
    rows = [{"at": 2024}, {"at": "2025-03"}]
    make_site(route("/{at:%Y/%m}/", "/{at:%Y}/"), rows=rows).build()
    assert paths(out) == {"/2024/", "/2025/03/"}
    with pytest.raises(
        sitecanon.NotPublishedError, match=r"routes\.r: 2 of 2 .* no path, such as the row with at=2024"
    ):
        make_site(route("/{at:%Y/%m/%d}/", more='[routes.a]\npaths = ["/"]'), rows=rows).build()
