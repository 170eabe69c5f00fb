"""Post types and taxonomies, each of which becomes a route and a source. WordPress's own are made here."""

from dataclasses import dataclass

from sitecanon.starter.wordpress.installation import Installation
from sitecanon.starter.wordpress.permalinks import Permalinks, path_template
from sitecanon.starter.wordpress.seo import Seo

_POST_TAGS = {"%postname%": "{slug}", "%post_id%": "{id}", "%category%": "{category}", "%author%": "{author}"}


@dataclass(frozen=True)
class PostType:
    """A post type whose posts have no parents."""

    name: str
    paths: list[str]
    taxonomy: str
    """The taxonomy that `{category}` stands for."""

    def path_has(self, column: str) -> bool:
        return f"{{{column}}}" in self.paths[0]


@dataclass(frozen=True)
class Taxonomy:
    name: str
    route: str
    source: str
    paths: list[str]
    post_type: str
    page_size: int
    hierarchical: bool = False


def posts(permalinks: Permalinks) -> PostType:
    """Describe the blog's posts."""
    pretty = path_template(permalinks.structure, _POST_TAGS, "the permalink structure")
    return PostType("post", permalinks.paths(pretty, "p={id}"), "category")


def post_taxonomies(site: Installation, permalinks: Permalinks, seo: Seo, page_size: int) -> list[Taxonomy]:
    """Describe the blog's categories and tags."""
    category_base = permalinks.archive_base(site.option("category_base"), "category")
    if "category" in seo.without_base:
        category_base = permalinks.root
    category_paths = permalinks.paths(category_base + "{path}", "cat={id}")
    tag_base = permalinks.archive_base(site.option("tag_base"), "tag")
    tag_paths = permalinks.paths(tag_base + "{slug}", "tag={slug}")
    return [
        Taxonomy("category", "category", "categories", category_paths, "post", page_size, hierarchical=True),
        Taxonomy("post_tag", "tag", "tags", tag_paths, "post", page_size),
    ]


def page_paths(permalinks: Permalinks) -> list[str]:
    return permalinks.paths(permalinks.root + "{path}", "page_id={id}")


def author_paths(permalinks: Permalinks, seo: Seo) -> list[str]:
    base = f"/{seo.author_base}/" if seo.author_base else f"{permalinks.front}author/"
    return permalinks.paths(base + "{slug}", "author={id}")
