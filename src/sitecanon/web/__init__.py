"""Middleware that applies a site's decisions to a Python web application."""

from sitecanon.web.asgi import ASGIMiddleware
from sitecanon.web.wsgi import WSGIMiddleware

__all__ = ["ASGIMiddleware", "WSGIMiddleware"]
