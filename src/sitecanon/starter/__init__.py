"""A first rule file: an example, or a draft made from a database."""

from sitecanon.starter.draft import draft
from sitecanon.starter.inference.drafting import draft_from_sitemap
from sitecanon.starter.samples import example, first
from sitecanon.starter.schema import schema_text
from sitecanon.starter.wordpress import for_wordpress

__all__ = ["draft", "draft_from_sitemap", "example", "first", "for_wordpress", "schema_text"]
