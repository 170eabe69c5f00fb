"""What an SEO plugin's settings say, in terms that are the same for every plugin."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

POST_TYPES = ("post", "page", "product")
TAXONOMIES = ("category", "post_tag", "product_cat", "product_tag")


@dataclass(frozen=True)
class Seo:
    """The settings of the plugin that writes the site's tags.

    A kind is a post type, a taxonomy, `author` or `home`.
    """

    template: str
    """The macros that read the plugin's fields."""
    noindex: Collection[str] = ()
    """The kinds that are noindex unless a page's own field says otherwise."""
    nofollow: Collection[str] = ()
    unlisted: Collection[str] = ()
    """The kinds that the plugin keeps out of its sitemap."""
    listed_when_empty: Collection[str] = ()
    noindex_later_pages: Collection[str] = ()
    """The kinds whose lists are noindex from page 2 on."""
    noindex_empty_terms: bool = False
    noindex_protected: bool = False
    noindex_search: bool = True
    excluded: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """The ids of the `posts`, `terms` and `users` that the plugin keeps out of its sitemap."""
    excluded_roles: Sequence[str] = ()
    """As SQL strings."""
    primary_fields: Mapping[str, str] = field(default_factory=dict)
    """For a post type, the field that holds a post's primary category."""
    without_base: Collection[str] = ()
    """The post types and taxonomies whose paths lose their base."""
    without_parents: Collection[str] = ()
    """The taxonomies whose paths lose a term's ancestors."""
    author_archives: bool = True
    author_base: str = ""
    """In place of `author`, and of whatever the permalink structure puts before it."""
    keeps_old_product_category: bool = False
    """Whether the plugin makes WooCommerce choose a product's category as it did before 10.5."""
    notes: Sequence[str] = ()
