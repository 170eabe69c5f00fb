"""Each option of the canonical rules, beyond the sides that the examples take."""

import pytest

from tests.policy.routes import canonical, route
from tests.sites import ORIGIN, paths

NEVER = 'trailing_slash = "never"\ncase = "lower"'


@pytest.mark.parametrize(
    "path",
    [
        *("/", "/about-us", "/widgets", "/author/john-smith", "/color/blue", "/category/food", "/tag/size/small"),
        *("/category/blue-widgets", "/artists/picasso", "/category/music/pink-floyd/dark-side-of-the-moon"),
        *("/category/post/feed", "/sitemap.xml", "/blog/feed/atom"),
    ],
)
def test_home_single_taxonomy_and_data_pages(make_site, path):
    site = make_site(
        route("/{path}", more='columns.path = "path"\n[routes.home]\npaths = ["/"]'), NEVER, rows=[{"path": path}]
    )
    assert site.resolve(path).head_tags() == f'<link rel="canonical" href="{ORIGIN}{path}" />'


ANCESTORS = {
    "category": ("blue-widgets", "/category/blue-widgets/page"),
    "day": ("2010-12-31", "/2010/12/31/page"),
    "author": ("john-smith", "/author/john-smith/page"),
    "tag": ("color/blue", "/tag/color/blue/page"),
    "cats": ("siamese", "/cats/siamese/page"),
    "id": (123, "/?p=123"),
}


@pytest.mark.parametrize("first", range(len(ANCESTORS)))
def test_the_order_of_ancestor_kinds(make_site, out, first):
    templates = [f"/{kind}/{{{kind}}}/{{slug}}" for kind in ("category", "author", "tag", "cats")]
    rules = route(templates[0], "/{day}/{slug}", *templates[1:], "/?p={id}")
    row = {name: value if index >= first else None for index, (name, (value, _)) in enumerate(ANCESTORS.items())}
    site = make_site(rules + '[columns]\nday = "date"\ntag = "path"\nid = "id"', NEVER, rows=[row | {"slug": "page"}])
    reachable = [path for _, path in ANCESTORS.values()][first:]
    site.build()
    assert {canonical(site, path) for path in reachable} == {reachable[0]} == paths(out)


def test_a_preferred_kind_of_ancestor_and_no_category_base(make_site):
    rules = route("/tag/{tag}/{slug}", "/{category}/{slug}", "/category/{category}/{slug}")
    rows = [{"tag": tag, "category": "widgets", "slug": slug} for tag, slug in (("cats", "example-post"), (None, "b"))]
    site = make_site(rules, NEVER, rows=rows)
    assert canonical(site, "/category/widgets/example-post") == "/tag/cats/example-post"
    assert canonical(site, "/category/widgets/b") == "/widgets/b"


@pytest.mark.parametrize(
    ("base", "parents", "primary", "slug", "chosen"),
    [
        ("category", ["dogs", "cats"], None, "example-post", "cats"),
        ("category", ["dogs", "cats"], "dogs", "example-post", "dogs"),
        ("category", ["dogs", "cats"], "birds", "example-post", "cats"),
        ("location", ["Spain", "Europe"], None, "example-post", "europe"),
        ("things", ["liquids", "foods"], None, "milk", "foods"),
    ],
)
def test_primary_and_alphabetical_parents(make_site, out, base, parents, primary, slug, chosen):
    more = 'columns.parent = { type = "path", prefer = "primary" }\n[sources.rows]\nlists = ["parent"]'
    row = {"parent": parents, "primary": primary, "slug": slug}
    site = make_site(route(f"/{base}/{{parent}}/{{slug}}", more=more), NEVER, rows=[row])
    site.build()
    assert (
        {canonical(site, f"/{base}/{parent}/{slug}") for parent in parents}
        == {f"/{base}/{chosen}/{slug}"}
        == paths(out)
    )


@pytest.mark.parametrize(
    ("template", "asked", "wanted"),
    [
        ("/?post_id={id}", "/?utm=x&post_id=06", "/?post_id=6"),
        ("/?pagename={name}", "/?pagename=cats&page=1", "/?pagename=cats"),
        ("/?category={name}", "/?page=3&category=cats&sort=new", "/?category=cats&page=3"),
        ("/?category={name}", "/?category=cats&page=4", None),
        ("/?category={name}", "/?category=cats&page=two", None),
    ],
)
def test_a_site_with_raw_queries_only(make_site, template, asked, wanted):
    rules = route(template, more='pages = { max = 3 }\n[columns]\nid = "id"')
    assert canonical(make_site(rules, 'redirect = ["raw_query"]', rows=[{"id": 6, "name": "cats"}]), asked) == wanted


@pytest.mark.parametrize(
    ("settings", "answers"),
    [
        ('redirect = ["trailing_slash"]', [(301, None), (200, "/a/page/"), (301, None), (200, "/a/folder/")]),
        ("", [(200, "/a/page/"), (200, "/a/page/"), (200, "/a/folder/"), (200, "/a/folder/")]),
        ('trailing_slash = "never"', [(200, "/a/page"), (200, "/a/page"), (200, "/a/folder"), (200, "/a/folder")]),
        ('trailing_slash = "exact"', [(200, "/a/page"), (404, None), (404, None), (200, "/a/folder/")]),
    ],
)
def test_the_four_trailing_slash_cases(make_site, settings, answers):
    site = make_site('[routes]\na.paths = ["/a/page"]\nb.paths = ["/a/folder/"]\nhome.paths = ["/"]', settings)
    urls = ["/a/page", "/a/page/", "/a/folder", "/a/folder/"]
    assert [(site.resolve(url).status, canonical(site, url)) for url in urls] == answers
    assert canonical(site, ORIGIN) == "/"


@pytest.mark.parametrize(
    ("asked", "wanted"),
    [
        ("/CATEGORY/Café", "/category/caf%C3%A9"),
        ("//category///post", "/category/post"),
        ("/category/page/2/?a=b", "/category/page/2"),
        ("/category/page/3#top", "/category/page/3"),
        ("/category/page/4", "/category"),
        ("/category/post/randomstring", "/category/post"),
    ],
)
def test_path_cleaning(make_site, asked, wanted):
    rules = route("/category/{slug}", more='ignore_suffix = true\n[routes.all]\npaths = ["/category"]\npages.max = 3')
    site = make_site(rules, NEVER + '\nout_of_range = "first_page"', rows=[{"slug": "post"}, {"slug": "CAFÉ"}])
    assert canonical(site, asked) == wanted


@pytest.mark.parametrize(
    ("base", "form", "name", "day", "page"),
    [
        ("category", "%Y", "cats", "2012", ""),
        ("category", "%Y/%m/%d", "cats", "2012/06/02", ""),
        ("writers", "%Y", "george", "2006", "/page/2"),
    ],
)
def test_compound_archives_are_in_taxonomy_date_page_order(make_site, base, form, name, day, page):
    rules = route(f"/{base}/{{name}}/{{day:{form}}}", f"/{{day:{form}}}/{base}/{{name}}", more="pages.max = 2")
    site = make_site(
        rules, NEVER, rows=[{"name": "cats", "day": "2012-06-02"}, {"name": "george", "day": "2006-01-01"}]
    )
    assert canonical(site, f"/{day}/{base}/{name}{page}") == f"/{base}/{name}/{day}{page}"


def test_kept_parameters(make_site):
    site = make_site('[routes.shop]\npaths = ["/shop/"]\npages = {}', 'keep_query = ["lang", "size"]')
    assert canonical(site, "/shop/page/2/?lang=fr&utm_source=x") == "/shop/page/2/?lang=fr"
    assert canonical(site, "/shop/?size=x+l&lang=&lang=%c3%bc&off=100%") == "/shop/?lang=%C3%BC&size=x%20l"


@pytest.mark.parametrize(
    ("asked", "target"),
    [
        ("/old/a/", "/new/a/"),
        ("/new/9", "/new/a/"),
        ("/new//a/page/1/?utm=1&sort=2", "/new/a/?utm=1&sort=2"),
        ("/new/a", None),
    ],
)
def test_an_alias_may_redirect_and_never_to_an_override(make_site, asked, target):
    more = 'canonical = "own"\npages = {}\nindexable_query.sort = [1]\ncolumns.id = "id"'
    rows = [{"id": 9, "slug": "a", "own": "https://other.example.org/"}]
    site = make_site(route("/new/{slug|id}/", "/old/{slug}/", more=more), 'redirect = ["alias"]', rows=rows)
    decision = site.resolve(asked)
    assert (decision.status, decision.redirect) == ((301, ORIGIN + target) if target else (200, None))


@pytest.mark.parametrize(
    ("fixed", "flag", "robots"),
    [
        ("index, NoFollow", 0, "index,nofollow"),
        ("index,nofollow", 1, "noindex,nofollow"),
        ("max-image-preview:none", 0, "max-image-preview:none"),
        ("max-image-preview:large", 1, "noindex,follow,max-image-preview:large"),
        ("none", 0, "none"),
    ],
)
def test_robots_and_no_canonical_on_a_noindex_page(make_site, fixed, flag, robots):
    site = make_site(route("/", more=f'robots = "{fixed}"\nnoindex_if = ["off"]'), rows=[{"off": flag}])
    decision = site.resolve("/")
    assert (decision.robots, decision.canonical is None) == (robots, bool(flag) or fixed == "none")


def test_a_row_is_not_redirected_to_a_url_that_another_owns(make_site):
    rules = route("/p/{slug}/", "/?p={id}", more='columns.id = "id"')
    site = make_site(rules, 'redirect = ["raw_query"]', rows=[{"id": 1, "slug": "tea"}, {"id": 2, "slug": "tea"}])
    assert [site.resolve(url).redirect for url in ("/?p=1&utm=x", "/?p=2")] == [f"{ORIGIN}/p/tea/", None]


@pytest.mark.parametrize(
    ("keys", "status", "target"),
    [
        ('out_of_range = "redirect_to_first"', 302, "/news"),
        ('out_of_range = "redirect_to_last"\nout_of_range_status = 301', 301, "/news/page/3"),
    ],
)
def test_a_page_past_the_end_may_redirect(make_site, keys, status, target):
    site = make_site('[routes.news]\npaths = ["/news"]\npages.max = 3', f"{NEVER}\n{keys}")
    decisions = [site.resolve(f"/news/page/{number}") for number in (0, 3, 4)]
    assert [(each.status, each.redirect) for each in decisions] == [(404, None), (200, None), (status, ORIGIN + target)]
