"""`build --into`."""

import gzip
import shutil

import pytest

from sitecanon import NotPublishedError, RuleError, check_sitemaps, load
from tests.audit.writing import index
from tests.publish.shop import HASHED, ORIGIN, STABLE, crawl, files, urls
from tests.running import sitecanon

OWN = {"/index.html": b"<html>", "/sitemap-notes-1.xml": b"<urlset/>", "/sitemap.xml.gz": gzip.compress(b"<urlset/>")}


@pytest.fixture
def site(shop):
    (folder := shop.folder / "site").mkdir()
    for name, data in OWN.items():
        (folder / name[1:]).write_bytes(data)
    return folder


def build(shop, site, ids=None, **options):
    if ids is not None:
        shop.stock(ids)
    shop.wait(minutes=1)
    try:
        return shop.site().build(into=site, **options)
    except NotPublishedError as error:
        return error.result


def listed(site):
    return crawl(lambda path: (site / path[1:]).read_bytes())


def urlset(locs):
    entries = "".join(f"<url><loc>\n{loc}\n</loc></url>" for loc in locs)
    return f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'


@pytest.mark.parametrize("names", [STABLE, HASHED])
@pytest.mark.parametrize("packed", [False, True])
def test_it_writes_plain_files_and_a_second_run_changes_no_byte(shop, site, names, packed):
    shop.configure(files=names)
    first = build(shop, site, gzip=packed)
    assert (first.outcome, first.release, first.location, first.added) == ("published", None, str(site), 100)
    assert listed(site) == urls(range(1, 101))
    written = files(site)
    assert len(written) == len(OWN) + 4 and written.items() >= OWN.items()
    assert not any(path.is_symlink() or path.stat().st_nlink > 1 for path in site.rglob("*.xml*"))
    assert not (shop.folder / "sitemaps").exists()

    shop.wait(days=1)
    assert build(shop, site, gzip=packed).outcome == "unchanged"
    assert files(site) == written

    shop.stock(range(1, 81), updated=[5])
    smaller = build(shop, site, gzip=packed)
    assert (smaller.outcome, smaller.added, smaller.removed, smaller.changed) == ("published", 0, 20, 1)
    assert listed(site) == urls(range(1, 81))
    if names == HASHED:
        assert crawl((files(site) | {"/sitemap.xml": written["/sitemap.xml"]}).get) == urls(range(1, 101))
        assert "not-in-index" not in check_sitemaps(site).counts
        shop.wait(hours=48)
        assert build(shop, site, gzip=packed).outcome == "unchanged"
    assert len(files(site)) == len(OWN) + smaller.files + 1 and files(site).items() >= OWN.items()


def test_the_guards_compare_with_the_files_that_are_there(shop, site):
    build(shop, site)
    before = files(site)
    assert '90 of 100 in section "items"' in build(shop, site, range(1, 11)).error
    assert build(shop, site, range(2, 101), dry_run=True).removed == 1
    shop.configure(origin="https://example.org")
    assert "--accept-origin https://example.org" in build(shop, site).error
    assert files(site) == before
    assert build(shop, site, accept_origin=["https://example.org"]).outcome == "published"


def test_one_locale_is_guarded_alone(shop, site):
    locales = '[locales]\ndefault = "en"\nlist = ["en", "fr", "es", "it"{}]'
    shop.configure(more=locales.format(', "de"'))
    build(shop, site)
    shop.configure(more=locales.format(""))
    assert '100 of 100 in section "items" (de)' in build(shop, site).error


@pytest.mark.parametrize("origin", [ORIGIN, ""], ids=["absolute", "relative"])
def test_a_generators_own_sitemap_is_compared_with_and_replaced(shop, site, origin):
    (site / "sitemap.xml").write_text(urlset(urls(range(1, 201), origin)))
    error = build(shop, site).error
    assert '100 of 200 in section "sitemap.xml"' in error and "switch that off" in error
    assert build(shop, site, range(1, 191)).removed == 10
    assert listed(site) == urls(range(1, 191))


def test_only_files_that_the_index_named_and_that_match_the_pattern_are_removed(shop, site):
    names = ["en/sitemap.xml", "sitemap-old-1.xml", "../sitemap-outside-1.xml", "%2e%2e/sitemap-outside-1.xml"]
    (site / "en").mkdir()
    for name in names[:3]:
        (site / name).write_text(urlset(urls([1])))
    entries = "".join(f"<sitemap><loc>{ORIGIN}/{name}</loc></sitemap>" for name in [*names, "missing.xml"])
    (site / "sitemap.xml").write_text(f"<sitemapindex>{entries}</sitemapindex>")
    assert build(shop, site).outcome == "published"
    assert [(site / name).exists() for name in names[:3]] == [True, False, True]


@pytest.mark.parametrize("name", ["sitemap.xml", "sitemap-items-2.xml"])
def test_a_file_of_the_sites_own_is_not_overwritten(shop, site, name):
    (site / name).write_text("<rss/>")
    before = files(site)
    assert f"{site / name} " in build(shop, site).error
    assert files(site) == before


@pytest.mark.parametrize("name", ["sitemap.xml", "sitemap-items-2.xml"])
def test_a_truncated_file_is_replaced_with_a_warning(shop, site, name):
    build(shop, site)
    (site / name).write_bytes((site / name).read_bytes()[:200])
    assert "is damaged" in build(shop, site).warnings[-1]
    assert listed(site) == urls(range(1, 101))


def test_with_out_it_copies_that_release_and_the_guards_remember(shop, site):
    shop.build()
    assert shop.build(into=site).outcome == "unchanged"
    assert files(site) == OWN | files(shop.public)
    shutil.rmtree(site)
    site.mkdir()
    assert (shop.refused([1], into=site).outcome, files(site)) == ("held", {})
    shop.build(range(2, 101), into=site)
    assert files(site) == files(shop.public)


def test_folders_that_cannot_be_meant_are_refused(shop, site):
    for options in ({"into": site / "missing"}, {"into": ""}, {"into": site, "out": site / "releases"}):
        with pytest.raises(RuleError, match="--into"):
            shop.site().build(**options)
    assert files(site) == OWN


@pytest.mark.parametrize(
    "table",
    [
        '[publish]\ncheck_via = "http://127.0.0.1:1"',
        '[notify]\nindexnow_key = "01234567"',
        '[notify]\nbaidu_token = "x"',
    ],
)
def test_a_setting_that_needs_a_kept_release_is_refused(shop, site, table):
    shop.configure(more=table)
    with pytest.raises(RuleError, match="Add --out"):
        build(shop, site)
    assert files(site) == OWN


def test_a_robots_txt_that_would_contradict_the_rules_stops_the_build(shop, site):
    shop.configure(more="[robots]\nclosed = true")
    build(shop, site)
    shop.configure(more="")
    assert "still closes the site" in build(shop, site).error
    (site / "robots.txt").write_text("User-agent: *\nDisallow:\n")
    before = files(site)
    shop.configure(more='[robots]\ndisallow = ["/cart"]')
    assert "Delete it, or take [robots] out" in build(shop, site).error
    with pytest.raises(RuleError, match=r"cannot write /robots\.txt"):
        load(shop.rules, base_path="/shop/").build(into=site)
    assert files(site) == before


@pytest.mark.parametrize(("rule", "named"), [("/item/7$", "listed URLs such as"), ("/*.xml$", "the sitemap")])
def test_the_folders_own_robots_txt_may_not_forbid_what_is_listed(shop, site, rule, named):
    (site / "robots.txt").write_text(f"User-agent: *\nDisallow: {rule}\n")
    error = build(shop, site).error
    assert named in error and f"Narrow that rule in {site / 'robots.txt'}" in error


def test_a_new_release_folder_does_not_switch_the_guards_off(shop, site):
    build(shop, site)
    before = files(site)
    assert ("97 of 100" in shop.refused([1, 2, 3], into=site).error, files(site)) == (True, before)
    assert shop.build(range(2, 101), into=site).removed == 1
    assert (shop.listed(), listed(site)) == (urls(range(2, 101)), urls(range(2, 101)))


def test_a_loss_over_several_builds_is_held_with_no_private_file(shop, site):
    shop.configure(section="all--items")
    assert [build(shop, site, range(1, size + 1)).outcome for size in (100, 71, 71, 50)] == [
        *("published", "published", "unchanged", "held")
    ]
    assert listed(site) == urls(range(1, 72)) and len(files(site)) == len(OWN) + 3
    assert build(shop, site, allow_shrink=True).outcome == "published"
    assert build(shop, site, range(1, 46)).outcome == "published"


def test_the_command_writes_a_list_of_urls(site):
    run = sitecanon("build", "-", "--origin", ORIGIN, "--into", site, "--json", stdin="/a\n/b\n", cwd=site)
    assert run.json["origins"] == {ORIGIN: {"urls": 2, "location": str(site), "index_url": f"{ORIGIN}/sitemap.xml"}}
    assert set(files(site)) == {*OWN, "/sitemap.xml", "/sitemap-pages-1.xml"}


def test_a_generators_file_that_the_index_no_longer_names_is_reported(shop, site):
    (site / "en").mkdir()
    (site / "en/sitemap.xml").write_text(urlset(urls(range(1, 101))))
    (site / "sitemap.xml").write_text(index(f"{ORIGIN}/en/sitemap.xml"))
    [warning] = build(shop, site).warnings
    assert "en/sitemap.xml stays, but the index no longer names it" in warning
    assert build(shop, site).warnings == []


def test_an_included_file_and_an_index_that_match_the_pattern_stay(shop, site):
    shop.configure(files="/{section}{n}.xml", index="/index1.xml")
    shop.rules.write_text(shop.rules.read_text().replace("max_urls", f'include = ["{ORIGIN}/news1.xml"], max_urls'))
    (site / "news1.xml").write_text(urlset([f"{ORIGIN}/news"]))
    for ids in (range(1, 101), range(2, 101)):
        assert build(shop, site, ids).error is None
        assert crawl(files(site).get, "/index1.xml") == [f"\n{ORIGIN}/news\n", *urls(ids)]


def test_a_replaced_file_is_dated_later_than_the_one_before(shop, site):
    times = []
    for updated in range(1, 4):
        shop.stock(range(1, 101), [updated])
        build(shop, site)
        times.append(int((site / "sitemap-items-1.xml").stat().st_mtime))
    assert times[0] < times[1] < times[2]


@pytest.mark.parametrize("journal", ['{"index.html": "2020-01-01", "../items.csv": "2020-01-01"}', "[1]", "{"])
def test_a_wrong_journal_deletes_nothing(shop, site, journal):
    (site / ".sitecanon-expires.json").write_text(journal)
    assert build(shop, site).error is None
    assert files(site).items() >= OWN.items() and (shop.folder / "items.csv").exists()
    assert not list(site.glob(".*"))


@pytest.mark.parametrize("with_out", [False, True])
def test_a_second_build_into_the_folder_ends_as_locked(shop, site, with_out):
    rivals = []

    def start_rival(stage, done, total):
        if not rivals:
            out = ["--out", shop.folder / "other"] * with_out
            rivals.extend(
                sitecanon("build", shop.rules, "--into", site, *out, *more) for more in (["--json"], ["--dry-run"])
            )

    assert build(shop, site, progress=start_rival).outcome == "published"
    assert (rivals[0].returncode, rivals[0].json["outcome"], rivals[1].returncode) == (3, "locked", 0)
    assert build(shop, site).outcome == "unchanged"


@pytest.mark.parametrize("names", [STABLE, HASHED])
def test_a_rollback_restores_the_folder_too(shop, site, names):
    shop.configure(files=names, more="[publish]\ngrace_hours = 0")
    shop.build(into=site)
    good = files(site)
    shop.build(range(10, 200), into=site)
    shop.build()
    assert shop.run("rollback").returncode == 0
    assert files(site) == good
    assert (shop.refused(into=site).outcome, files(site)) == ("held", good)


def test_a_rollback_that_cannot_restore_the_folder_changes_nothing(shop, site):
    shop.build(into=site)
    bad = shop.build(range(10, 200), into=site).release
    moved = site.rename(shop.folder / "moved")
    missing = shop.run("rollback")
    assert (missing.returncode, f"copied into {site}" in missing.stderr) == (3, True)

    shutil.copytree(shop.out, shop.folder / "backup", symlinks=True)
    shutil.copytree(moved, site)
    assert "--no-into" in sitecanon("rollback", "--out", shop.folder / "backup").stderr
    assert sitecanon("rollback", "--out", shop.folder / "backup", "--no-into").returncode == 0
    assert (listed(site), shop.releases().live().id) == (urls(range(10, 200)), bad)

    assert sitecanon("rollback", "--out", shop.out, "--into", moved).returncode == 0
    assert listed(moved) == shop.listed() == urls(range(1, 101))


def test_a_file_that_leaves_include_is_neither_deleted_nor_lost(shop, site):
    plain = shop.rules.read_text()
    shop.rules.write_text(plain.replace("max_urls", f'include = ["{ORIGIN}/sitemap-blog-1.xml"], max_urls'))
    (site / "sitemap-blog-1.xml").write_text(urlset(urls(range(500, 540))))
    build(shop, site)
    shop.rules.write_text(plain)
    result = build(shop, site)
    assert (result.outcome, result.removed, (site / "sitemap-blog-1.xml").exists()) == ("published", 0, True)


def test_without_a_section_in_their_names_the_files_are_guarded_together(shop, site):
    shop.configure(files="/s-{n}.xml", max_urls=10)
    build(shop, site)
    assert build(shop, site, range(1, 93)).outcome == "published"
    assert '52 of 92 in section "items"' in build(shop, site, range(1, 41)).error


def test_a_rollback_removes_the_robots_txt_and_the_index_that_the_release_brought(shop, site):
    shop.build(into=site)
    good = files(site)
    shop.configure(index="/index.xml", more="[robots]\nclosed = true")
    shop.build(into=site, allow_shrink=True)
    shop.releases().rollback()
    assert files(site) == good


def test_a_rollback_follows_a_deployments_link_and_spares_another_site(shop, site):
    (link := shop.folder / "current").symlink_to(site)
    shop.build(into=link)
    shop.build(range(2, 101), into=link)
    link.unlink()
    link.symlink_to(site.rename(shop.folder / "next"))
    (other := shop.folder / "other").mkdir()
    sitecanon("build", "-", "--origin", "https://example.org", "--into", other, stdin="/a")
    assert "another site's sitemap" in shop.run("rollback", "--into", other).stderr
    shop.releases().rollback()
    assert (listed(link), listed(other)) == (urls(range(1, 101)), ["https://example.org/a"])


def test_the_sitemaps_of_a_nested_index_are_not_pages_that_could_be_lost(shop, site):
    (site / "sitemap.xml").write_text(index(f"{ORIGIN}/inner.xml"))
    (site / "inner.xml").write_text(index(*(f"{ORIGIN}/part-{n}.xml" for n in range(200))))
    assert build(shop, site).outcome == "published"


def test_a_sitemap_that_is_not_xml_is_replaced_with_a_warning_that_says_so(shop, site):
    (site / "sitemap.xml").write_text(f"{ORIGIN}/a\n")
    assert "is damaged (it is not XML)" in build(shop, site).warnings[0]
