"""From a valid document to rules: the checks that span tables, and the parsing of templates."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from zoneinfo import ZoneInfo

from sitecanon.errors import RuleError, suggest
from sitecanon.rules.document import Document, OriginFromSource
from sitecanon.rules.locales import NO_LOCALE, Locale, LocalesRule, read_locales
from sitecanon.rules.model import Route, Rules
from sitecanon.rules.routes import CHANGE_FREQUENCIES, ColumnRule, RouteRule
from sitecanon.rules.sources import Source
from sitecanon.urls import columns as types
from sitecanon.urls.cells import Row
from sitecanon.urls.dateformat import DateFormat
from sitecanon.urls.hreflang import spell_code
from sitecanon.urls.template import PageSuffix, Placeholder, Template
from sitecanon.urls.times import Calendar


def link(document: Document, name: str, folder: Path, objects: Collection[str] = ()) -> Rules:
    """`objects` names the sources that the caller passes, which the file need not declare."""
    sources = {**dict.fromkeys(objects, Source()), **document.sources}
    languages = document.locales or LocalesRule()
    site, lower = document.site, document.site.case == "lower"
    locales: tuple[Locale, ...] = (NO_LOCALE,)
    if document.locales:
        locales = read_locales(languages, folder, lower, site.literal_origin, site.deny_hosts)
    for locale in locales:
        for route in locale.routes or ():
            _require("locales.list", "route", route, document.routes)
    if isinstance(origin := document.site.origin, OriginFromSource):
        _require("site.origin.source", "source", origin.source, sources)
    used = {*document.sources, *(rule.source or "" for rule in document.routes.values()), getattr(origin, "source", "")}
    for key in objects:
        _require("sources passed from Python", "source", key, used - {""})
    for key, source in sources.items():
        if source.sql and not (key in objects or source.file or source.url or document.database.url):
            raise RuleError(f'sources.{key}.sql: there is no database to ask. Add [database] with url = "...".')
    if "{locale}" in document.sitemap.files and not document.locales:
        raise RuleError("sitemap.files: {locale} needs locales. Add a [locales] table, or take the variable out.")
    by_code = {locale.code: locale for locale in locales}
    chooser = languages.x_default if spell_code(languages.x_default or "") not in by_code else None
    routes = {}
    for key, rule in document.routes.items():
        if rule.source:
            _require(f"routes.{key}.source", "source", rule.source, sources)
        served = (NO_LOCALE,) if key == chooser or rule.localized is False else locales
        routes[key] = _RouteLinker(document, key, rule, sources.get(rule.source or "", Source()), served).link()
    x_default: Locale | Route | None = by_code.get(spell_code(languages.x_default)) if languages.x_default else None
    if chooser:
        _require("locales.x_default", "locale or route", chooser, [*by_code, *routes])
        x_default = routes[chooser]
        if x_default.rows != ({},):
            raise RuleError(f'locales.x_default: route "{chooser}" is not one fixed page. Name one that is.')
    settings = ("site", "database", "sitemap", "robots", "build", "publish", "notify")
    return Rules(
        name=name,
        folder=folder,
        languages=languages,
        sources=sources,
        routes=routes,
        locales=locales,
        x_default=x_default,
        base_path=site.base,
        **{table: getattr(document, table) for table in settings},
    )


def _require(key: str, kind: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        raise RuleError(f'{key}: there is no {kind} "{name}". {suggest(name, known)}')


@contextmanager
def _blaming(key: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise RuleError(f"{key}: {error}") from None


@dataclass(frozen=True)
class _RouteLinker:
    document: Document
    name: str
    rule: RouteRule
    source: Source
    locales: tuple[Locale, ...]

    @property
    def key(self) -> str:
        return f"routes.{self.name}"

    @property
    def calendar(self) -> Calendar:
        return Calendar(ZoneInfo(self.document.site.timezone), self.source.date_order)

    def link(self) -> Route:
        rule, site = self.rule, self.document.site
        slash, lower = rule.trailing_slash or site.trailing_slash, site.case == "lower"
        self._check_locales()

        def parse(key: str, texts: str | Sequence[str]) -> tuple[Template, ...]:
            with _blaming(f"{self.key}.{key}"):
                listed = [texts] if isinstance(texts, str) else texts
                return tuple(Template.parse(text, self._columns, slash, lower) for text in listed)

        shared = parse("paths", rule.paths)
        localized = {spell_code(c): parse(f"localized.{c}", paths) for c, paths in (rule.localized or {}).items()}
        in_paths = {
            name: f"{self.key}.{key}"
            for key, templates in [*((f"localized.{c}", t) for c, t in localized.items()), ("paths", shared)]
            for template in templates
            for placeholder in template.placeholders
            for column in placeholder.columns
            for name in filter(None, (column.name, column.prefer))
        }
        in_rules = {column: f"{self.key}.{key}" for key, column in _named_columns(rule) if column}
        self._check_paths(shared, localized, in_paths)
        otherwise = (column for key, column in _named_columns(rule) if not key.endswith(("_if", "_unless")))
        holes = (hole for template in shared for hole in template.placeholders)
        ids = (column.name for hole in holes for column in hole.columns if isinstance(column.type, types.Id))
        suffix = None
        if rule.pages:
            with _blaming(f"{self.key}.pages.suffix" if rule.pages.suffix else "site.page_suffix"):
                suffix = PageSuffix.parse(rule.pages.suffix or site.page_suffix, slash, lower)
        return Route(
            name=self.name,
            rule=rule,
            section=rule.section or (self.name if rule.source else "pages"),
            locales=self.locales,
            shared=shared,
            localized=localized,
            templates={
                locale.code: tuple(
                    t.under(site.base + locale.prefix, slash) for t in localized.get(locale.code) or shared
                )
                for locale in self.locales
                if locale.serves(self.name)
            },
            rows=self._rows(in_paths, in_rules),
            order=self.source.order or "id",
            lists=self.source.lists,
            calendar=self.calendar,
            group=types.Column(rule.group, types.Group()) if rule.group else None,
            suffix=suffix,
            exact_slash=slash == "exact",
            keep_query=site.keep_query if rule.keep_query is None else rule.keep_query,
            needs=in_rules | in_paths,
            flags=frozenset({*rule.flag_columns} - {*in_paths, *otherwise, self.source.order}),
            counts=frozenset(
                {*ids, *(column for key, column in _named_columns(rule) if key == "pages.total" and column)}
            ),
        )

    def _check_locales(self) -> None:
        rule = self.rule
        by_locale: dict[str, Collection[str]] = {
            "localized": rule.localized or {},
            "lastmod": rule.lastmod if isinstance(rule.lastmod, dict) else {},
        }
        for key, uses in [*by_locale.items(), ("locale", rule.locale)]:
            if uses and self.locales == (NO_LOCALE,):
                raise RuleError(f"{self.key}.{key}: this route has no locales. Add a [locales] table, or remove it.")
        for key, codes in by_locale.items():
            for code in codes:
                _require(f"{self.key}.{key}", "locale", spell_code(code), [locale.code for locale in self.locales])
        if rule.locale and not (rule.group or rule.redirect_to):
            raise RuleError(f"{self.key}.group: missing. Name the column that a page's translations share.")
        if rule.news and not rule.news.language and self.locales == (NO_LOCALE,):
            raise RuleError(f'{self.key}.news.language: missing. Add one such as language = "en".')

    def _check_paths(
        self, shared: tuple[Template, ...], localized: dict[str, tuple[Template, ...]], in_paths: dict[str, str]
    ) -> None:
        for column in self.rule.columns:
            _require(f"{self.key}.columns", "column in its paths named", column, in_paths)
        for locale in self.locales:
            for template in localized.get(locale.code) or shared:
                first = template.shape[0] if template.shape else ""
                names_locale = isinstance(first, Placeholder) and first.columns[0].name == self.rule.locale
                if locale.prefix and (names_locale or (locale.code in localized and f"/{first}" == locale.prefix)):
                    key = f"localized.{locale.code}" if locale.code in localized else "paths"
                    raise RuleError(
                        f'{self.key}.{key}: "{template.text}" would repeat the prefix {locale.prefix}. Leave it out.'
                    )

    def _rows(self, in_paths: dict[str, str], in_rules: dict[str, str]) -> tuple[Row, ...] | None:
        values = self.rule.values
        if self.rule.source:
            return None
        if values is not None:
            for column, key in (in_rules | in_paths).items():
                _require(key, "column in `values` named", column, values)
            return tuple(dict(zip(values, row, strict=True)) for row in zip(*values.values(), strict=True))
        for column, key in in_rules.items():
            raise RuleError(f'{key}: "{column}" would be a column, but the route has no source. Add one.')
        return None if in_paths else ({},)

    def _columns(self, alternatives: Sequence[tuple[str, str | None]]) -> tuple[types.Column, ...]:
        declared = {**self.document.columns, **self.rule.columns}
        rules = [declared.get(name, "date" if form else "slug") for name, form in alternatives]
        full = [rule if isinstance(rule, ColumnRule) else ColumnRule(type=rule) for rule in rules]
        beside_id = any(rule.type == "id" for rule in full)
        return tuple(
            types.Column(
                name,
                self._type(name, rule, form, beside_id),
                is_list=name in self.source.lists,
                prefer=rule.prefer if name in self.source.lists else None,
            )
            for (name, form), rule in zip(alternatives, full, strict=True)
        )

    def _type(self, name: str, rule: ColumnRule, form: str | None, beside_id: bool) -> types.ColumnType:
        lower = self.document.site.case == "lower"
        if rule.type == "date":
            return types.Date(lower, tuple(map(DateFormat, (form or "%Y/%m/%d", *rule.also))), self.calendar)
        if form:
            raise ValueError(f'"{name}" has a date format but the type "{rule.type}". Make it "date" under [columns].')
        if rule.type == "id":
            return types.Id()
        if beside_id and rule.type != "slug":
            raise ValueError(f'"{name}" of type "{rule.type}" cannot be told from the id beside it. Use two paths.')
        if rule.type == "text":
            return types.ColumnType(lower)
        # ASCII makes \d, \w and (?i) mean what they do in JavaScript.
        pattern = None if rule.pattern is None else re.compile(rule.pattern, re.ASCII)
        return types.Slug(lower, pattern, beside_id) if rule.type == "slug" else types.Path(lower, pattern)


def _named_columns(rule: RouteRule) -> Iterator[tuple[str, str | None]]:
    """The keys outside `paths` that name a column, each with that column."""
    yield from (("noindex_if", column) for column in rule.noindex_if)
    yield from (("noindex_unless", column) for column in rule.noindex_unless)
    yield from (("nofollow_if", column) for column in rule.nofollow_if)
    yield "redirect_to.column", rule.redirect_to.column if rule.redirect_to else None
    yield from (("gone_if", column) for column in rule.gone_if)
    yield from (("images", column) for column in rule.image_columns)
    yield from (("canonical", rule.canonical), ("locale", rule.locale), ("group", rule.group))
    yield "pages.total", rule.pages.total if rule.pages else None
    yield "lastmod", rule.lastmod if isinstance(rule.lastmod, str) else None
    yield "priority", rule.priority if isinstance(rule.priority, str) else None
    yield "changefreq", None if rule.changefreq in CHANGE_FREQUENCIES else rule.changefreq
    if rule.video:
        yield from ((f"video.{key}", column) for key, column in rule.video)
    if rule.news:
        yield from (("news.date", rule.news.date), ("news.title", rule.news.title))
