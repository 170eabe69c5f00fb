"""Writing a chosen fit as a route and its source."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

from sitecanon.rules.schema.locales import locale_value
from sitecanon.starter.inference.choice import Choice
from sitecanon.starter.inference.fits import Fit
from sitecanon.starter.inference.query import Expression, write_query
from sitecanon.starter.inference.routes import DraftRoute, literal_text, locales_of, path_keys
from sitecanon.starter.inference.sitemap import PresentSitemap
from sitecanon.starter.inference.templates import Slot, SlotTemplate, slots_of
from sitecanon.starter.inference.terms import Term
from sitecanon.starter.names import free_name
from sitecanon.urls.encoding import DELIMITERS, MARKS

_PLAIN_KEY = "[A-Za-z0-9]+"
# What ends a segment, or a parameter's name or value.
_BOUNDARY = re.compile("([/?&=])")


def table_routes(choices: Sequence[Choice], sitemap: PresentSitemap, timezone: str) -> list[DraftRoute]:
    routes: list[DraftRoute] = []
    for choice in choices:
        of_table = [other.fit for other in choices if other.fit.frame is choice.fit.frame]
        taken = {"home", *(route.name for route in routes)}
        routes.append(_RouteWriter(choice, of_table, sitemap, timezone).write(taken))
    return routes


class _RouteWriter:
    def __init__(self, choice: Choice, of_table: Sequence[Fit], sitemap: PresentSitemap, timezone: str) -> None:
        self._choice = choice
        self._fit = choice.fit
        self._of_table = of_table
        self._sitemap = sitemap
        self._timezone = timezone
        self._columns: dict[str, Expression] = {}
        self._settings: dict[str, dict[str, object]] = {}
        self._comments: list[str] = []

    def write(self, taken: Collection[str]) -> DraftRoute:
        fit = self._fit
        table = fit.frame.table
        name = free_name(self._wanted_name(), taken, "table")
        if table.single_key and not fit.has_duplicates:
            self._select(Term(table, table.single_key))
        written = {template: self._template_text(template) for template in dict.fromkeys(fit.templates.values())}
        paths = {locale: written[template] for locale, template in fit.templates.items()}
        has_locale_column = bool(fit.locale_column)
        keys = path_keys(paths, self._sitemap, has_locale_column)
        for column, settings in self._settings.items():
            keys[f"columns.{column}"] = settings["type"] if list(settings) == ["type"] else settings
        keys["source"] = name
        keys |= self._row_keys()
        return DraftRoute(
            name,
            keys,
            locales_of(paths, self._sitemap, has_locale_column),
            table.name,
            self._source_keys(),
            self._locale_values(),
            self._comments,
            self._choice.doubt,
            fit.older_share,
            has_private_path=any(slot.term.is_private for slot in fit.candidate.slots),
        )

    def _wanted_name(self) -> str:
        """Name the route after its table and, if that has other routes, after the last folder of its path too."""
        name = free_name(self._fit.frame.table.name, (), "table")
        template = next(iter(self._fit.templates.values()))
        words = re.findall("/([A-Za-z_-]+)", " ".join(part for part in template if isinstance(part, str)))
        return f"{name}_{words[-1]}" if len(self._of_table) > 1 and words else name

    def _row_keys(self) -> dict[str, object]:
        fit = self._fit
        keys: dict[str, object] = {}
        if fit.locale_column:
            keys["locale"] = self._select(fit.locale_column.term)
        if fit.group:
            keys["group"] = self._select(fit.group)
        if fit.lastmod and not fit.has_duplicates:
            keys["lastmod"] = self._select(fit.lastmod.term)
        if fit.paging:
            empty = {"empty": "index"} if fit.paging.lists_empty else {}
            keys["pages"] = {"total": self._select(fit.paging.total), "size": fit.paging.size, **empty}
            sizes = fit.paging.sizes
            if len(sizes) > 1:
                self._comments.append(f"Any page size from {sizes[0]} to {sizes[-1]} fits the sitemap. Write yours.")
        return keys

    def _source_keys(self) -> dict[str, object]:
        fit = self._fit
        in_every_path = set.intersection(*({slot.term for slot in slots_of(path)} for path in fit.templates.values()))
        # Conditions quote values, and nothing says yet that this table is any of the site's business.
        conditions = () if self._choice.is_chance else fit.conditions
        sql = write_query(fit.frame, self._columns, conditions, in_every_path, fit.has_duplicates, self._timezone)
        terms = [*(condition.term for condition in conditions), *([fit.paging.total] if fit.paging else [])]
        for table in dict.fromkeys(term.children.table.name for term in terms if term.children):
            self._comments.append(f"This counts all rows of {table}. If some are of drafts, leave those out.")
        return {"sql": sql} if "id" in self._columns else {"sql": sql, "order": next(iter(self._columns))}

    def _locale_values(self) -> dict[str, str]:
        codes = self._fit.locale_column.codes if self._fit.locale_column else {}
        return {code: value for value, code in codes.items() if value and locale_value(value) != locale_value(code)}

    def _template_text(self, template: SlotTemplate) -> str:
        texts = []
        is_in_query = False
        for segment in _segments(template):
            is_in_query = is_in_query or segment == ("?",)
            texts.append(self._segment_text(segment, is_in_query))
        return "".join(texts)

    def _segment_text(self, segment: SlotTemplate, is_in_query: bool) -> str:
        """Write a segment, or a query's value, in a form in which a request can be told to name one row."""
        slots = slots_of(segment)
        texts = [slot for slot in slots if slot.is_text]
        if is_in_query and slots and len(segment) > 1:
            return self._joined_placeholder(segment)
        key = next((slot for slot in (*slots[-1:], *slots[:1]) if slot.is_text and self._is_plain_key(slot)), None)
        if len(texts) > 1 and not key:
            return self._joined_placeholder(segment)
        extras: dict[Slot, dict[str, object]] = {}
        if len(texts) > 1:
            extras = {slot: {"pattern": _PLAIN_KEY} if slot == key else {"decorative": True} for slot in slots}
        return "".join(
            literal_text(part) if isinstance(part, str) else self._placeholder(part, extras.get(part, {}))
            for part in segment
        )

    def _placeholder(self, slot: Slot, extras: dict[str, object]) -> str:
        name = self._select(slot.term)
        if slot.date_format:
            self._set(name, {"type": "date", **extras})
            if self._fit.added and self._fit.older_share:
                self._comments.append(
                    "If the added URLs are a day off, the site writes its dates in another time zone."
                )
            return f"{{{name}:{slot.date_format}}}"
        pattern = {"pattern": slot.pattern} if slot.pattern else {}
        self._set(name, {**self._type_settings((slot,)), **pattern, **extras})
        if not slot.fallback:
            return f"{{{name}}}"
        fallback = self._select(slot.fallback)
        self._set(fallback, {"type": "id"})
        return f"{{{name}|{fallback}}}"

    def _joined_placeholder(self, segment: SlotTemplate) -> str:
        name = free_name("slug", self._columns, "")
        self._columns[name] = tuple(part if isinstance(part, str) else part.term for part in segment)
        self._set(name, self._type_settings(segment))
        return f"{{{name}}}"

    def _type_settings(self, parts: SlotTemplate) -> dict[str, object]:
        """Choose a column's type, and its escapes, by how the listed URLs of any route spell its values."""
        first = parts[0]
        if isinstance(first, Slot) and len(parts) == 1 and (first.is_url or first.term.is_integer):
            return {"type": "url" if first.is_url else "id"}
        raw: set[str] = set()
        escaped: set[str] = set()
        sharing = (fit for fit in self._of_table if set(slots_of(parts)) <= set(fit.candidate.slots))
        for row, entry in (page for fit in sharing for page in fit.listed):
            piece = self._fit.candidate.speller.path(parts, row) or ""
            for character in set(piece).intersection(f"/{DELIMITERS}{MARKS}"):
                is_escaped = f"%{ord(character):02X}" in entry.written.upper()
                (escaped if is_escaped else raw).add(character)
        is_path = "/" in raw or any(not slot.term.is_column for slot in slots_of(parts))
        settings = {
            "type": "path" if is_path else "",
            "unescaped": "".join(sorted(raw.intersection(DELIMITERS))),
            "escaped": "".join(sorted(escaped.intersection(MARKS))),
        }
        return {key: value for key, value in settings.items() if value}

    def _is_plain_key(self, slot: Slot) -> bool:
        """Tell whether a slot alone names a page, and never holds a separator."""
        pieces = {(self._fit.candidate.speller.piece(slot, row), entry.locale) for row, entry in self._fit.listed}
        is_plain = all(re.fullmatch(_PLAIN_KEY, piece or "") for piece, _ in pieces)
        return is_plain and len(pieces) == len(self._fit.entries) and not slot.term.links

    def _set(self, name: str, settings: dict[str, object]) -> None:
        if settings:
            self._settings[name] = settings

    def _select(self, term: Term) -> str:
        """Have the query select a term, and give its name there."""
        known = next((name for name, expression in self._columns.items() if expression == (term,)), None)
        name = known or free_name(_wanted_column_name(term), self._columns, "value")
        self._columns[name] = (term,)
        return name


def _wanted_column_name(term: Term) -> str:
    if term.children:
        return "total"
    name = "id" if term.is_key else term.column if term.is_column else "path"
    return f"{term.links[-1].name}_{name}" if term.links else name


def _segments(template: SlotTemplate) -> Iterator[SlotTemplate]:
    """Split a template at its boundaries, each of which becomes a segment of its own."""
    parts = [
        piece for part in template for piece in (_BOUNDARY.split(part) if isinstance(part, str) else [part]) if piece
    ]
    for is_boundary, run in groupby(parts, lambda part: isinstance(part, str) and bool(_BOUNDARY.fullmatch(part))):
        if is_boundary:
            yield from ((boundary,) for boundary in run)
        else:
            yield tuple(run)
