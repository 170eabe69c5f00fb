"""The Django app: a class for `MIDDLEWARE`, a template tag for the head, and `manage.py sitecanon`."""

from sitecanon.django.middleware import SitecanonMiddleware
from sitecanon.django.project import get_site

__all__ = ["SitecanonMiddleware", "get_site"]
