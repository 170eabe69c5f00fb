"""Routes for the few URLs that no table explains, such as the home page."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from sitecanon.starter.inference.choice import Choice
from sitecanon.starter.inference.routes import DraftRoute, literal_text, locales_of, path_keys
from sitecanon.starter.inference.sitemap import ListedEntry, PresentSitemap
from sitecanon.starter.inference.templates import slots_of, template_regex
from sitecanon.starter.names import free_name

_MAX_PER_SHAPE = 20
"""More pages of one shape are rows of something, and a list of them would be out of date tomorrow."""
_MAX_PAGES = 50
_MIN_SIBLINGS = 3
_IN_FOLDER = re.compile(r"(.*/)([\w-]+)(/?)", re.ASCII)

Versions = dict[str, ListedEntry]
"""One page's entries, by locale."""


def fixed_routes(
    sample: Iterable[ListedEntry], choices: Sequence[Choice], sitemap: PresentSitemap, taken: Collection[str]
) -> list[DraftRoute]:
    """Write routes for the entries that no choice accounts for, under names that are not `taken`."""
    leftovers = set(sample).difference(*(choice.fit.candidate.entries for choice in choices))
    forms = list(_forms_of_rows(choices))
    fixed = [entry for entry in leftovers if not any(form.fullmatch(entry.path) for form in forms)]
    routes: list[DraftRoute] = []
    for siblings in _group_siblings(_the_few(_group_versions(fixed, sitemap))):
        routes.append(_route(siblings, sitemap, {*taken, *(route.name for route in routes)}))
    return routes


def _forms_of_rows(choices: Sequence[Choice]) -> Iterator[re.Pattern[str]]:
    """Yield the forms that are a table's own. A URL of such a form with no row is more likely stale than fixed."""
    for choice in choices:
        for template in choice.fit.templates.values():
            has_words = any(re.search(r"\w", part) for part in template if isinstance(part, str))
            if has_words or not all(slot.is_text for slot in slots_of(template)):
                yield template_regex(template)


def _group_versions(entries: Iterable[ListedEntry], sitemap: PresentSitemap) -> list[Versions]:
    order = ["", *sitemap.locales.codes]
    pages: defaultdict[object, Versions] = defaultdict(dict)
    for entry in sorted(entries, key=lambda entry: (order.index(entry.locale), entry.path)):
        same_path = (entry.path, bool(entry.locale))
        is_free = entry.versions and entry.locale and entry.locale not in pages.get(entry.versions, {})
        pages[entry.versions if is_free else same_path][entry.locale] = entry
    return list(pages.values())


def _the_few(pages: Sequence[Versions]) -> list[Versions]:
    """Keep the pages of the rarest shapes, as far as the limits allow."""
    by_shape: defaultdict[str, list[Versions]] = defaultdict(list)
    for page in pages:
        by_shape[_first(page).shape].append(page)
    kept: list[Versions] = []
    for alike in sorted(by_shape.values(), key=len):
        if len(alike) <= _MAX_PER_SHAPE and len(kept) + len(alike) <= _MAX_PAGES:
            kept += alike
    return sorted(kept, key=lambda page: _first(page).path)


def _group_siblings(pages: Sequence[Versions]) -> Iterator[list[Versions]]:
    """Put plain pages of one folder together, where there are enough for a list of names to be shorter."""
    groups: defaultdict[object, list[Versions]] = defaultdict(list)
    for number, page in enumerate(pages):
        first = _first(page)
        match = _IN_FOLDER.fullmatch(first.path)
        is_plain = all(entry.path == first.path and entry.last_page == 1 for entry in page.values())
        groups[(match[1], match[3], *page) if match and is_plain else number].append(page)
    for group in groups.values():
        yield from [group] if len(group) >= _MIN_SIBLINGS else ([page] for page in group)


def _route(siblings: Sequence[Versions], sitemap: PresentSitemap, taken: Collection[str]) -> DraftRoute:
    page = siblings[0]
    paths = {locale: literal_text(entry.path) for locale, entry in page.items()}
    words = _first(page).path
    keys: dict[str, object] = {}
    comments = []
    if len(siblings) > 1:
        matches = list(filter(None, (_IN_FOLDER.fullmatch(_first(sibling).path) for sibling in siblings)))
        words = matches[0][1].strip("/") or "pages"
        paths = dict.fromkeys(page, f"{literal_text(matches[0][1])}{{name}}{matches[0][3]}")
        keys["values.name"] = [match[2] for match in matches]
    last_page = min(entry.last_page for entry in page.values())
    if last_page > 1:
        keys["pages"] = {"max": last_page}
        comments.append("This is the list's length today. To follow its items, give it a source and `pages.total`.")
    name = free_name(words, (), "home" if words == "/" else "page")
    name = free_name(f"{name}_index" if name in taken else name, taken, "")
    return DraftRoute(name, path_keys(paths, sitemap) | keys, locales_of(paths, sitemap), comments=comments)


def _first(page: Versions) -> ListedEntry:
    return next(iter(page.values()))
