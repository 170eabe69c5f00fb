"""A first rule file: an example, or a draft made from a database."""

from sitecanon.starter.draft import draft
from sitecanon.starter.samples import example, first
from sitecanon.starter.schema import schema_text
from sitecanon.starter.wordpress import for_wordpress

__all__ = ["draft", "example", "first", "for_wordpress", "schema_text"]
