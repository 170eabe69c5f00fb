"""A first rule file: an example, or a draft made from a database."""

from sitecanon.starter.guess import guess
from sitecanon.starter.samples import example, first
from sitecanon.starter.schema import schema_text
from sitecanon.starter.wordpress import for_wordpress

__all__ = ["example", "first", "for_wordpress", "guess", "schema_text"]
