"""From one route's table to a `Route`: its templates parsed, and its columns typed."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from zoneinfo import ZoneInfo

from sitecanon.errors import RuleError, suggest
from sitecanon.rules.model import Route
from sitecanon.rules.schema.document import Document
from sitecanon.rules.schema.locales import NO_LOCALE, Locale
from sitecanon.rules.schema.routes import CHANGE_FREQUENCIES, ColumnRule, RouteRule
from sitecanon.rules.schema.sources import Source
from sitecanon.urls import columns as types
from sitecanon.urls.cells import Row
from sitecanon.urls.dateformat import DateFormat
from sitecanon.urls.hreflang import spell_code
from sitecanon.urls.patterns import SlugPattern
from sitecanon.urls.stored import StoredUrl
from sitecanon.urls.template import PAGE_NUMBER, PageSuffix, Placeholder, Template, TrailingSlash
from sitecanon.urls.times import Calendar

_Templates = tuple[Template, ...]


def require(key: str, kind: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        raise RuleError(f'{key}: there is no {kind} "{name}". {suggest(name, known)}')


@contextmanager
def _blaming(key: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise RuleError(f"{key}: {error}") from None


@dataclass(frozen=True)
class RouteCompiler:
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

    @property
    def slash(self) -> TrailingSlash:
        return self.rule.trailing_slash or self.document.site.trailing_slash

    @property
    def lower(self) -> bool:
        return self.document.site.case == "lower"

    def compile(self) -> Route:
        rule, site = self.rule, self.document.site
        self._check_locales()
        later = self._later_template()
        shared = self._parse("paths", rule.paths, later)
        localized = {
            spell_code(code): self._parse(f"localized.{code}", paths, later)
            for code, paths in (rule.localized or {}).items()
        }
        written = {"pages.path": (later,) if later else (), **{f"localized.{c}": t for c, t in localized.items()}}
        in_paths = {
            name: f"{self.key}.{key}"
            for key, templates in (written | {"paths": shared}).items()
            for template in templates
            for placeholder in template.placeholders
            for column in placeholder.columns
            for name in filter(None, (column.name, column.prefer))
        }
        in_rules = {column: f"{self.key}.{key}" for key, column in _named_columns(rule) if column}
        self._check_paths(shared, localized, in_paths)
        templates = {
            locale.code: tuple(self._mount(template, locale) for template in localized.get(locale.code) or shared)
            for locale in self.locales
            if locale.serves(self.name)
        }
        self._check_locales_differ(templates)
        otherwise = (column for key, column in _named_columns(rule) if not key.endswith(("_if", "_unless")))
        return Route(
            name=self.name,
            rule=rule,
            section=rule.section or (self.name if rule.source else "pages"),
            locales=self.locales,
            shared=shared,
            localized=localized,
            templates=templates,
            rows=self._rows(in_paths, in_rules),
            order=self.source.order or "id",
            lists=self.source.lists,
            calendar=self.calendar,
            group=types.Column(rule.group, types.Group()) if rule.group else None,
            suffix=self._suffix(),
            exact_slash=self.slash == "exact",
            keep_query=site.keep_query if rule.keep_query is None else rule.keep_query,
            needs=in_rules | in_paths,
            flags=frozenset({*rule.flag_columns} - {*in_paths, *otherwise, self.source.order}),
            indexed_only=self.source.in_database and not self.source.scan,
        )

    def _parse(
        self, key: str, texts: str | Sequence[str], later: Template | None, numbered: bool = False
    ) -> _Templates:
        columns = partial(self._columns, numbered=numbered)
        with _blaming(f"{self.key}.{key}"):
            listed = [texts] if isinstance(texts, str) else texts
            templates = tuple(Template.parse(text, columns, self.slash, self.lower) for text in listed)
            for template in templates:
                has_rows, holes = self.rule.source or self.rule.values is not None, template.placeholders
                if template.is_stored and not has_rows:
                    raise ValueError(f'"{template.text}" is a stored path, but the route has no source. Add one.')
                if has_rows and holes and all(hole.decorative for hole in holes):
                    raise ValueError(
                        f'"{template.text}" has only decorative columns, so nothing finds its row. Add one that'
                        f" does, or set columns.{holes[0].columns[0].name}.decorative = false for this route."
                    )
        return tuple(replace(template, later=later) for template in templates)

    def _later_template(self) -> Template | None:
        if not self.rule.pages or (text := self.rule.pages.path) is None:
            return None
        [template] = self._parse("pages.path", text, None, numbered=True)
        if [*template.path, *dict(template.query).values()].count(PAGE_NUMBER) != 1:
            raise RuleError(f'{self.key}.pages.path: "{text}" needs {{n}} once, as in "/{{slug}}-{{n}}.html".')
        return template

    def _suffix(self) -> PageSuffix | None:
        if not (pages := self.rule.pages):
            return None
        if pages.path is not None:
            return PageSuffix(first=pages.first, whole=True)
        with _blaming(f"{self.key}.pages.suffix" if pages.suffix else "site.page_suffix"):
            suffix = PageSuffix.parse(pages.suffix or self.document.site.page_suffix, self.slash, self.lower)
        return replace(suffix, first=pages.first)

    def _mount(self, template: Template, locale: Locale) -> Template:
        if template.is_stored and locale.origin:
            [column] = template.placeholders[0].columns
            column = replace(column, type=StoredUrl(self.lower, locale.origin, self.document.site.base))
            template = replace(template, path=(Placeholder((column,)),))
        return self.document.site.mount(template, locale.prefix, self.slash)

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
                require(f"{self.key}.{key}", "locale", spell_code(code), [locale.code for locale in self.locales])
        if rule.locale and not (rule.group or rule.redirect_to):
            raise RuleError(f"{self.key}.group: missing. Name the column that a page's translations share.")
        if rule.news and not rule.news.language and self.locales == (NO_LOCALE,):
            raise RuleError(f'{self.key}.news.language: missing. Add one such as language = "en".')

    def _check_locales_differ(self, templates: Mapping[str, _Templates]) -> None:
        """Locales that share an origin and have no prefix need paths of their own."""
        served = [locale for locale in self.locales if locale.code in templates and not self.rule.redirect_to]
        for one, other in combinations(served, 2):
            first = templates[one.code][0]
            if one.origin == other.origin and not first.is_stored and first.text == templates[other.code][0].text:
                raise RuleError(
                    f'{self.key}.paths: the locales {one.code} and {other.code} both have the prefix "" and the path'
                    f' "{first.text}". Give one a prefix or an origin, or its own path under `localized`.'
                )

    def _check_paths(self, shared: _Templates, localized: dict[str, _Templates], in_paths: dict[str, str]) -> None:
        for column in self.rule.columns:
            require(f"{self.key}.columns", "column in its paths named", column, in_paths)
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
                require(key, "column in `values` named", column, values)
            return tuple(dict(zip(values, row, strict=True)) for row in zip(*values.values(), strict=True))
        for column, key in in_rules.items():
            raise RuleError(f'{key}: "{column}" would be a column, but the route has no source. Add one.')
        return None if in_paths else ({},)

    def _columns(self, alternatives: Sequence[tuple[str, str | None]], numbered: bool) -> tuple[types.Column, ...]:
        if numbered and list(alternatives) == [("n", None)]:
            return PAGE_NUMBER.columns
        declared = {**self.document.columns, **self.rule.columns}
        rules = [declared.get(name, "date" if form else "slug") for name, form in alternatives]
        full = [rule if isinstance(rule, ColumnRule) else ColumnRule(type=rule) for rule in rules]
        if len({rule.decorative for rule in full}) > 1:
            names = "|".join(name for name, _ in alternatives)
            raise ValueError(f"only some columns of {{{names}}} are decorative. Make all of them so, or none.")
        beside_id = any(rule.type == "id" and not rule.decorative for rule in full)
        return tuple(
            types.Column(
                name,
                self._type(name, rule, form, beside_id),
                is_list=name in self.source.lists,
                prefer=rule.prefer if name in self.source.lists else None,
                decorative=rule.decorative,
                respellings=rule.respellings,
            )
            for (name, form), rule in zip(alternatives, full, strict=True)
        )

    def _type(self, name: str, rule: ColumnRule, form: str | None, beside_id: bool) -> types.ColumnType:
        lower, site = self.lower, self.document.site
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
        if rule.type == "url":
            return StoredUrl(lower, site.literal_origin, site.base)
        pattern = None if rule.pattern is None else SlugPattern(rule.pattern)
        return types.Slug(lower, pattern, beside_id) if rule.type == "slug" else types.Path(lower, pattern)


def _named_columns(rule: RouteRule) -> Iterator[tuple[str, str | None]]:
    """The keys outside `paths` that name a column, each with that column."""
    yield from (("noindex_if", column) for column in rule.noindex_if)
    yield from (("noindex_unless", column) for column in rule.noindex_unless)
    yield from (("unlisted_if", column) for column in rule.unlisted_if)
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
