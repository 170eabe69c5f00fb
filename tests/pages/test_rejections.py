"""A build that would throw most of a route's rows away is held, whatever fault throws them away."""

import pytest

import sitecanon
from tests import running
from tests.sites import ORIGIN, live_files

OTHERS = f'[routes.other]\npaths = ["/other/{{n}}/"]\nvalues.n = {list(range(1, 51))}\n'
POSTS = '[routes.post]\npaths = ["/p/{slug}/"]\nsource = "posts"\n'

FAULTS = {
    "no path": ('columns.slug = "id"', lambda n: {"slug": f"post-{n}"}, r"no path, such as .* slug=post-.*`columns`"),
    "no slug": ("", lambda n: {"slug": None}, "leave such rows out"),
    "locale": ('locale = "lang"\ngroup = "slug"\n[locales]\nlist = ["en"]', lambda n: {"lang": "eng"}, '"eng"'),
    "too long": ("", lambda n: {"slug": f"{n}{'x' * 2048}"}, "2,048 characters"),
    "slash": ("", lambda n: {"slug": f"tea/{n}"}, 'the type "path"'),
    "same URL": ("", lambda n: {"slug": "20"}, "same URL as a row with another id"),
    "without www": ('canonical = "own"', lambda n: {"own": f"https://example.com/p/{n}/"}, "is no listed page"),
    "canonical": ('canonical = "own"', lambda n: {"own": f"http://www.example.com/p/{n}/"}, "is no listed page"),
}


def rows(fault, faulty, sound):
    plain = [{"id": n, "slug": str(n), "lang": "en", "own": ""} for n in range(1, faulty + sound + 1)]
    return [row | fault(row["slug"]) for row in plain[:faulty]] + plain[faulty:]


@pytest.mark.parametrize(("keys", "fault", "cause"), FAULTS.values(), ids=FAULTS)
def test_most_rows_hold_a_first_release_and_a_few_do_not(make_site, out, keys, fault, cause):
    rules = OTHERS + POSTS + keys
    with pytest.raises(sitecanon.NotPublishedError, match=rf"routes\.post: 11 of 20 pages .*{cause}") as refusal:
        make_site(rules, posts=rows(fault, 11, 9)).build(allow_shrink=True)
    assert (refusal.value.result.outcome, (out / "public").exists()) == ("held", False)
    assert make_site(rules, posts=rows(fault, 10, 10)).build().outcome == "published"


def test_a_route_that_another_answers_for_is_held(make_site):
    search = '[routes.search]\npaths = ["/p/{words}/"]\n'
    with pytest.raises(sitecanon.NotPublishedError, match=r"9 of 9 .* another route answers"):
        make_site(OTHERS + search + POSTS, posts=[{"slug": n} for n in range(9)]).build()


@pytest.mark.parametrize(("slugs", "outcome"), [([None], "held"), ([None, None, "a"], "published")])
def test_a_small_route_of_a_sound_site_is_held_only_if_every_row_fails(make_site, slugs, outcome):
    try:
        result = make_site(OTHERS + POSTS, posts=[{"slug": slug} for slug in slugs]).build()
    except sitecanon.NotPublishedError as refusal:
        result = refusal.result
    assert result.outcome == outcome


@pytest.mark.parametrize(
    ("keys", "row"),
    [
        ('noindex_if = ["x"]', {"x": 1}),
        ('noindex_if = ["x"]', {"x": 1, "slug": None}),
        ('gone_if = ["x"]', {"x": 1}),
        ("", {"id": 1, "slug": "same"}),
        ('[routes.tag]\npaths = ["/tag/{x}/"]\nsource = "posts"', {"x": "tea"}),
        ('canonical = "x"', {"x": "https://example.org/original"}),
        ('canonical = "x"', {"x": f"{ORIGIN}/other/1/"}),
        ('localized.de = ["/b/{x}/"]\nlocalized.fr = ["/f/{x}/"]\n[locales]\nlist = ["en", "de", "fr"]', {}),
    ],
    ids=[
        "noindex",
        "drafts with no slug",
        "gone",
        "rows of a join",
        "an archive",
        "syndicated",
        "variants",
        "not yet translated",
    ],
)
def test_rows_that_are_meant_to_stay_out_hold_nothing(make_site, keys, row):
    posts = [{"id": n, "slug": f"p{n}", "x": None} | (row if n else {}) for n in range(30)]
    assert make_site(OTHERS + POSTS + keys, posts=posts).build().outcome == "published"


def test_a_list_on_another_host_names_the_likely_origin(tmp_path, out):
    def build(origin, *flags):
        return running.sitecanon("build", "urls.txt", "--origin", origin, *flags, cwd=tmp_path)

    (tmp_path / "urls.txt").write_text(f"{ORIGIN}/\n")
    build(ORIGIN)
    before = live_files(out)
    others = [f"https://example.com/{n}" for n in range(998)]
    (tmp_path / "urls.txt").write_text("\n".join([f"{ORIGIN}/", "https://cdn.example.com/a.png", *others]))
    held = build(ORIGIN)
    assert (held.returncode, live_files(out)) == (3, before)
    assert "999 of 1,000" in held.stderr and "pass --origin https://example.com." in held.stderr
    assert build("https://example.com", "--out", "first").returncode == 0


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["/docs/", "/a", "/b"], "2 of 3 .* the base path"),
        (["/docs/", "example.com/a", "example.com/b"], r"pass --origin https://example\.com\."),
        (["/docs/", "Tea", "Cups", "/a"], '3 of 4 .* 2 of them hold no URL, such as "Cups"'),
    ],
)
def test_faults_of_several_kinds_add_up(out, lines, cause):
    with pytest.raises(sitecanon.NotPublishedError, match=cause):
        sitecanon.build_urls(lines, origin=f"{ORIGIN}/docs/", out=out)
