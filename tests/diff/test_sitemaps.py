"""`compare` for two sitemaps."""

import shutil

import pytest

import sitecanon
from tests import running
from tests.audit.writing import index, urlset, write
from tests.net.serving import serving
from tests.sites import ORIGIN, write_rules


def dated(**dates):
    return urlset(*(f"<url><loc>{ORIGIN}/{name}</loc><lastmod>{date}</lastmod></url>" for name, date in dates.items()))


OLD = dated(same="2025-01-01T02:00:00+02:00", edited="2025-01-01", dropped="2025-01-01")
NEW = dated(same="2025-01-01T00:00:00Z", edited="2025-02-02", fresh="2025-01-01")


def test_added_removed_and_changed_urls(tmp_path):
    write(tmp_path, {"old.xml": "\n" + OLD, "new/sitemap.xml": index(f"{ORIGIN}/a.xml"), "new/a.xml": NEW})
    done = running.sitecanon("compare", "old.xml", "new", "--all", cwd=tmp_path)
    lines = [f"/\tadded\t{ORIGIN}/fresh", f"/\tchanged\t{ORIGIN}/edited", f"/\tremoved\t{ORIGIN}/dropped"]
    assert (done.returncode, done.stdout.splitlines()) == (0, lines)


def test_a_file_against_the_live_site(tmp_path):
    write(tmp_path, {"old.xml": OLD})
    with serving(lambda request: (200, {}, NEW) if request.path == "/sitemap.xml" else (404, {}, "")) as server:
        result = sitecanon.compare(tmp_path / "old.xml", f"{ORIGIN}/sitemap.xml", via=server.url).as_dict()
    assert (result["added"], result["removed"], result["changed"], result["breaking"]) == (1, 1, 1, False)


def test_the_server_may_be_asked_by_its_own_name(tmp_path):
    write(tmp_path, {"old.xml": OLD})
    with serving(lambda request: (200, {}, NEW)) as server:
        sitecanon.compare(tmp_path / "old.xml", f"{ORIGIN}/sitemap.xml", via=server.url, via_host="own")
    assert {f"http://{request.headers['Host']}" for request in server.requests} == {server.url}


@pytest.mark.parametrize("text", [NEW[:-30], index(f"{ORIGIN}/absent.xml"), "<html></html>"])
def test_a_part_of_a_sitemap_is_not_taken_for_the_whole(tmp_path, text):
    write(tmp_path, {"old.xml": OLD, "new.xml": text})
    with pytest.raises(sitecanon.SourceError, match=r"new\.xml"):
        sitecanon.compare(tmp_path / "old.xml", tmp_path / "new.xml")


def test_a_url_cannot_be_markup_in_the_comment(tmp_path):
    write(tmp_path, {"old.xml": OLD, "new.xml": urlset("<url><loc>`@team &lt;img&gt;\n# x</loc></url>")})
    assert "`%60@team <img> # x`" in sitecanon.compare(tmp_path / "old.xml", tmp_path / "new.xml").markdown()


def test_other_peoples_sitemaps():
    hugo, jekyll = running.corpus("real/hugo-ykiko"), running.corpus("real/jekyll-polyglot")
    assert sitecanon.compare(hugo, hugo).changes == ()
    result = sitecanon.compare(hugo, jekyll).as_dict()
    assert 0 < result["removed"] <= sitecanon.check_sitemaps(hugo).urls and result["added"] > 0


@pytest.mark.parametrize("with_images", [False, True], ids=["regular entries", "parsed entries"])
def test_compare_and_diff_agree_on_two_releases(tmp_path, out, with_images):
    def publish(zone, **edits):
        usual = {"updated": "2025-01-01T10:00:00Z", "image": "/a.jpg", "weight": "0.5", "often": "daily"}
        rows = [
            {"slug": slug, **usual, **edits.get(slug, {})} for slug in ("first", "date", "image", "weight", "often")
        ]
        route = 'paths = ["/{slug}"]\nsource = "posts"\nlastmod = "updated"\npriority = "weight"\nchangefreq = "often"'
        images = 'images = "image"' if with_images else ""
        rules = write_rules(tmp_path, f"[routes.post]\n{route}\n{images}", f'timezone = "{zone}"')
        site = sitecanon.load(rules, sources={"posts": rows})
        site.build()
        return site.releases()

    publish("UTC")
    shutil.copytree(out / "public", tmp_path / "earlier")
    edits = {"date": {"updated": "2025-02-02"}, "image": {"image": "/b.jpg"}, "weight": {"weight": "0.9"}}
    releases = publish("Asia/Tokyo", **edits, often={"often": "weekly"}, first={"updated": "2025-01-01T19:00:00+09:00"})
    compared = []
    sitecanon.compare(tmp_path / "earlier", out / "public", on_difference=lambda _, *change: compared.append(change))
    slugs = ["date", *(["image"] if with_images else []), "often", "weight"]
    assert compared == [change[1:] for change in releases.changes()] == [("changed", f"{ORIGIN}/{s}/") for s in slugs]
