"""The recipes of docs/guides/headless-cms.md, against mocks."""

import re

import pytest

import sitecanon
from tests.net.serving import serving
from tests.running import ROOT
from tests.sites import ORIGIN, entries
from tests.sources import cms

GUIDE = (ROOT / "docs/guides/headless-cms.md").read_text()
START, *RECIPES = re.findall(r"```toml\n(.*?)```", GUIDE, re.DOTALL)
RECIPE = dict(zip(["contentful", "strapi", "drupal", "wagtail", "graphql"], RECIPES, strict=True))
ROUTE_EDITS = {
    "drupal": ('paths = ["/blog/{slug}/"]', 'paths = ["{path}"]\ncolumns.path = "url"'),
    "wagtail": ('lastmod = "updated"', ""),
}
PAGING = re.compile(r"^(offset|page|next|cursor|more|total) = .*\n", re.MULTILINE)


@pytest.fixture
def site(tmp_path, monkeypatch):
    def load(name, recipe):
        (tmp_path / "site.toml").write_text(START.replace(*ROUTE_EDITS.get(name, ("", ""))) + recipe)
        return sitecanon.load(tmp_path / "site.toml")

    with serving(cms.answer) as server:
        monkeypatch.setenv("CMS_URL", server.url)
        monkeypatch.setenv("CMS_TOKEN", "s3cret-token")
        yield load


def failure(site):
    with pytest.raises(sitecanon.NotPublishedError) as raised:
        site.build()
    assert "s3cret" not in str(raised.value)
    return str(raised.value)


@pytest.mark.parametrize("name", RECIPE)
def test_a_recipe_reads_every_row(site, out, name):
    loaded = site(name, RECIPE[name])
    loaded.build()
    assert {url: entry["lastmod"] for url, entry in entries(out).items()} == {
        f"{ORIGIN}/blog/{slug}/": None if name == "wagtail" else time for _, slug, time in cms.POSTS
    }
    assert [loaded.resolve(f"/blog/post-{number}/").status for number in (230, 231)] == [200, 404]


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("contentful", 'offset = "skip".* total = "total"'),
        ("strapi", 'page = .* total = "meta.pagination.total"'),
        ("drupal", 'next = "links.next.href"'),
        ("wagtail", 'offset = "offset".* total = "meta.total_count"'),
        (
            "graphql",
            'from = "data.posts.pageInfo.endCursor", into = "after".* more = "data.posts.pageInfo.hasNextPage"',
        ),
    ],
)
def test_with_no_paging_the_build_stops_and_gives_the_settings(site, name, advice):
    assert re.search(advice, failure(site(name, PAGING.sub("", RECIPE[name]))))


@pytest.mark.parametrize(
    ("name", "paging", "message"),
    [
        ("contentful", 'page = "skip"', 'pages overlap.*offset = "skip"'),
        ("contentful", 'page = "skip"\ntotal = "total"', "pages overlap"),
        ("contentful", 'offset = "offset"', "repeats page 1"),
        ("contentful", 'offset = "skip"\ntotal = "limit"', "100 of 230 rows"),
        ("contentful", 'next = "next"', "100 of 230 rows"),
        ("strapi", 'offset = "pagination[page]"', "100 of 230 rows"),
        ("strapi", 'page = "page"', "repeats page 1"),
        ("strapi", 'page = "pagination[page]"\ntotal = "meta.pagination.pageSize"', "100 of 230 rows"),
        ("drupal", 'offset = "page[offset]"', '"links.next.href" leads to more'),
        ("drupal", 'page = "page[offset]"', "pages overlap"),
        ("drupal", 'next = "link.next"', 'Did you mean "links.next"'),
        ("drupal", 'next = "links.self"', "repeats page 1"),
        ("wagtail", 'page = "offset"', "pages overlap"),
        ("wagtail", 'page = "page"', "answered 400"),
        ("graphql", 'cursor = { from = "data.posts.pageInfo.startCursor", into = "after" }', "pages overlap"),
        ("graphql", 'cursor = { from = "pageInfo.endCursor", into = "after" }', "there are more rows"),
        ("graphql", 'more = "data.posts.pageInfo.hasPreviousPage"', 'hasNextPage" says that there are more'),
        ("graphql", 'more = "data.posts.pageInfo.hasNextPage"', 'hasNextPage" says that there are more'),
    ],
)
def test_with_wrong_paging_the_build_stops(site, name, paging, message):
    assert re.search(message, failure(site(name, PAGING.sub("", RECIPE[name]) + paging)))


def test_a_connection_needs_only_its_cursor(site):
    recipe = re.sub(r"(?m)^(more|rows) = .*", "", RECIPE["graphql"])
    assert site("graphql", recipe).build().urls == len(cms.POSTS)


def test_a_graphql_error_is_shown_without_the_token(site):
    message = failure(site("graphql", RECIPE["graphql"].replace("posts(", "post(")))
    assert "Cannot query that field as Bearer ***" in message


def test_a_variable_that_the_query_lacks_is_refused(site):
    with pytest.raises(sitecanon.RuleError, match=r"no variable \$cursor"):
        site("graphql", RECIPE["graphql"].replace('into = "after"', 'into = "cursor"'))
