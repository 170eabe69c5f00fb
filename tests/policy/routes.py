"""A route over the source `rows`, and short forms of what a site decides."""

from tests.sites import ORIGIN


def route(*templates, more=""):
    return f'[routes.r]\npaths = {list(templates)}\nsource = "rows"\n{more}\n'


def page_route(template, keys=""):
    return f'[routes.page]\npaths = ["{template}"]\nsource = "rows"\n{keys}\n'


def canonical(site, url):
    found = site.resolve(url).canonical
    return found and found.removeprefix(ORIGIN)


def answer(site, url):
    decision = site.resolve(url)
    return decision.status, (decision.redirect or decision.canonical or "").removeprefix(ORIGIN)
