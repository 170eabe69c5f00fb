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
    """Raise a RuleError about `key` unless `name` is among the `known` names of its `kind`."""
    if name not in known:
        raise RuleError(f'{key}: there is no {kind} "{name}". {suggest(name, known)}')


@contextmanager
def _as_rule_error(key: str) -> Iterator[None]:
    """Turn a ValueError into a RuleError about `key`."""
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
        """Check the route's table, and compile it into a `Route` with no `target` yet. Raises RuleError."""
        rule = self.rule
        self._check_locales()
        later = self._parse_later_template()
        shared = self._parse_templates("paths", rule.paths, later)
        localized = {
            spell_code(code): self._parse_templates(f"localized.{code}", paths, later)
            for code, paths in (rule.localized or {}).items()
        }
        path_columns = self._path_columns(shared, localized, later)
        rule_columns = {column: f"{self.key}.{key}" for key, column in _named_columns(rule) if column}
        self._check_paths(shared, localized, path_columns)
        templates = {
            locale.code: tuple(self._mount(template, locale) for template in localized.get(locale.code) or shared)
            for locale in self.locales
            if locale.serves(self.name)
        }
        self._check_locales_differ(templates)
        value_columns = [column for key, column in _named_columns(rule) if not key.endswith(("_if", "_unless"))]
        return Route(
            name=self.name,
            rule=rule,
            section=rule.section or (self.name if rule.source else "pages"),
            locales=self.locales,
            shared=shared,
            localized=localized,
            templates=templates,
            rows=self._literal_rows(path_columns, rule_columns),
            order=self.source.order or "id",
            lists=self.source.lists,
            calendar=self.calendar,
            group=types.Column(rule.group, types.Group()) if rule.group else None,
            suffix=self._parse_page_suffix(),
            exact_slash=self.slash == "exact",
            keep_query=self.document.site.keep_query if rule.keep_query is None else rule.keep_query,
            needs=rule_columns | path_columns,
            flags=frozenset({*rule.flag_columns} - {*path_columns, *value_columns, self.source.order}),
            indexed_only=self.source.in_database and not self.source.scan,
        )

    def _path_columns(
        self, shared: _Templates, localized: dict[str, _Templates], later: Template | None
    ) -> dict[str, str]:
        """Map each column that the route's paths read to a key that names it."""
        by_key: dict[str, _Templates] = {"pages.path": (later,)} if later else {}
        for code, templates in localized.items():
            by_key[f"localized.{code}"] = templates
        by_key["paths"] = shared
        return {
            name: f"{self.key}.{key}"
            for key, templates in by_key.items()
            for template in templates
            for column in template.columns
            for name in (column.name, column.prefer)
            if name
        }

    def _parse_templates(
        self, key: str, texts: str | Sequence[str], later: Template | None, numbered: bool = False
    ) -> _Templates:
        """Parse the templates that are written under `key`. With `numbered`, `{n}` is the page number."""
        make_columns = partial(self._make_columns, numbered=numbered)
        if isinstance(texts, str):
            texts = [texts]
        with _as_rule_error(f"{self.key}.{key}"):
            templates = tuple(Template.parse(text, make_columns, self.slash, self.lower) for text in texts)
            for template in templates:
                self._check_finds_row(template)
        return tuple(replace(template, later=later) for template in templates)

    def _check_finds_row(self, template: Template) -> None:
        """Raise ValueError for a stored path on a route with no rows, or a template in which no column finds a row."""
        has_rows = self.rule.source or self.rule.values is not None
        placeholders = template.placeholders
        if template.is_stored and not has_rows:
            raise ValueError(f'"{template.text}" is a stored path, but the route has no source. Add one.')
        if has_rows and placeholders and all(placeholder.decorative for placeholder in placeholders):
            raise ValueError(
                f'"{template.text}" has only decorative columns, so nothing finds its row. Add one that'
                f" does, or set columns.{placeholders[0].columns[0].name}.decorative = false for this route."
            )

    def _parse_later_template(self) -> Template | None:
        """Parse `pages.path`, the template of later pages, if it is set. Raises RuleError unless it has `{n}` once."""
        text = self.rule.pages.path if self.rule.pages else None
        if text is None:
            return None
        [template] = self._parse_templates("pages.path", text, None, numbered=True)
        if [*template.path, *dict(template.query).values()].count(PAGE_NUMBER) != 1:
            raise RuleError(f'{self.key}.pages.path: "{text}" needs {{n}} once, as in "/{{slug}}-{{n}}.html".')
        return template

    def _parse_page_suffix(self) -> PageSuffix | None:
        """Parse what marks the route's later pages in a URL. Return None for a route without `pages`."""
        pages = self.rule.pages
        if not pages:
            return None
        if pages.path is not None:
            return PageSuffix(first=pages.first, whole=True)
        with _as_rule_error(f"{self.key}.pages.suffix" if pages.suffix else "site.page_suffix"):
            suffix = PageSuffix.parse(pages.suffix or self.document.site.page_suffix, self.slash, self.lower)
        return replace(suffix, first=pages.first)

    def _mount(self, template: Template, locale: Locale) -> Template:
        """Put a template below the base path and the locale's prefix. A stored URL gets the locale's origin."""
        if template.is_stored and locale.origin:
            [column] = template.placeholders[0].columns
            column = replace(column, type=StoredUrl(self.lower, locale.origin, self.document.site.base))
            template = replace(template, path=(Placeholder((column,)),))
        return self.document.site.mount(template, locale.prefix, self.slash)

    def _check_locales(self) -> None:
        """Raise RuleError where the route's keys name a locale that it lacks, or omit `group` or `news.language`."""
        rule = self.rule
        by_locale: dict[str, Collection[str]] = {
            "localized": rule.localized or {},
            "lastmod": rule.lastmod if isinstance(rule.lastmod, dict) else {},
        }
        for key, setting in [*by_locale.items(), ("locale", rule.locale)]:
            if setting and self.locales == (NO_LOCALE,):
                raise RuleError(f"{self.key}.{key}: this route has no locales. Add a [locales] table, or remove it.")
        for key, codes in by_locale.items():
            for code in codes:
                require(f"{self.key}.{key}", "locale", spell_code(code), [locale.code for locale in self.locales])
        if rule.locale and not (rule.group or rule.redirect_to):
            raise RuleError(f"{self.key}.group: missing. Name the column that a page's translations share.")
        if rule.news and not rule.news.language and self.locales == (NO_LOCALE,):
            raise RuleError(f'{self.key}.news.language: missing. Add one such as language = "en".')

    def _check_locales_differ(self, templates: Mapping[str, _Templates]) -> None:
        """Require paths of their own from locales that share an origin and have no prefix."""
        served = [locale for locale in self.locales if locale.code in templates and not self.rule.redirect_to]
        for one, other in combinations(served, 2):
            first = templates[one.code][0]
            if one.origin == other.origin and not first.is_stored and first.text == templates[other.code][0].text:
                raise RuleError(
                    f'{self.key}.paths: the locales {one.code} and {other.code} both have the prefix "" and the path'
                    f' "{first.text}". Give one a prefix or an origin, or its own path under `localized`.'
                )

    def _check_paths(self, shared: _Templates, localized: dict[str, _Templates], path_columns: dict[str, str]) -> None:
        """Raise RuleError for a typed column that no path uses, or a path that repeats its locale's prefix."""
        for column in self.rule.columns:
            require(f"{self.key}.columns", "column in its paths named", column, path_columns)
        for locale in self.locales:
            for template in localized.get(locale.code) or shared:
                first = template.shape[0] if template.shape else ""
                names_locale = isinstance(first, Placeholder) and first.columns[0].name == self.rule.locale
                spells_prefix = locale.code in localized and f"/{first}" == locale.prefix
                if locale.prefix and (names_locale or spells_prefix):
                    key = f"localized.{locale.code}" if locale.code in localized else "paths"
                    raise RuleError(
                        f'{self.key}.{key}: "{template.text}" would repeat the prefix {locale.prefix}. Leave it out.'
                    )

    def _literal_rows(self, path_columns: dict[str, str], rule_columns: dict[str, str]) -> tuple[Row, ...] | None:
        """Make the value of `Route.rows`, and check that literal rows have every column that the route reads."""
        values = self.rule.values
        if self.rule.source:
            return None
        if values is not None:
            for column, key in (rule_columns | path_columns).items():
                require(key, "column in `values` named", column, values)
            return tuple(dict(zip(values, row, strict=True)) for row in zip(*values.values(), strict=True))
        if rule_columns:
            column, key = next(iter(rule_columns.items()))
            raise RuleError(f'{key}: "{column}" would be a column, but the route has no source. Add one.')
        return None if path_columns else ({},)

    def _make_columns(self, alternatives: Sequence[tuple[str, str | None]], numbered: bool) -> tuple[types.Column, ...]:
        """Make the typed columns of one placeholder, from each alternative's name and date format."""
        if numbered and list(alternatives) == [("n", None)]:
            return PAGE_NUMBER.columns
        rules = [self._column_rule(name, date_format) for name, date_format in alternatives]
        if len({rule.decorative for rule in rules}) > 1:
            names = "|".join(name for name, _ in alternatives)
            raise ValueError(f"only some columns of {{{names}}} are decorative. Make all of them so, or none.")
        beside_id = any(rule.type == "id" and not rule.decorative for rule in rules)
        return tuple(
            types.Column(
                name,
                self._make_column_type(name, rule, date_format, beside_id),
                is_list=name in self.source.lists,
                prefer=rule.prefer if name in self.source.lists else None,
                decorative=rule.decorative,
                respellings=rule.respellings,
            )
            for (name, date_format), rule in zip(alternatives, rules, strict=True)
        )

    def _column_rule(self, name: str, date_format: str | None) -> ColumnRule:
        """Find a column's rule in the route or under `[columns]`. Without one it is a slug, or with a format a date."""
        declared = {**self.document.columns, **self.rule.columns}
        rule = declared.get(name, "date" if date_format else "slug")
        return rule if isinstance(rule, ColumnRule) else ColumnRule(type=rule)

    def _make_column_type(
        self, name: str, rule: ColumnRule, date_format: str | None, beside_id: bool
    ) -> types.ColumnType:
        """Make a column's type from its rule. Raises ValueError if its date format or the id beside it rules it out."""
        lower = self.lower
        site = self.document.site
        if rule.type == "date":
            formats = (date_format or "%Y/%m/%d", *rule.also)
            return types.Date(lower, tuple(map(DateFormat, formats)), self.calendar)
        if date_format:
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
    """Yield each key outside `paths` that can name a column, with that column or None."""
    yield from (("noindex_if", column) for column in rule.noindex_if)
    yield from (("noindex_unless", column) for column in rule.noindex_unless)
    yield from (("unlisted_if", column) for column in rule.unlisted_if)
    yield from (("nofollow_if", column) for column in rule.nofollow_if)
    yield "redirect_to.column", rule.redirect_to.column if rule.redirect_to else None
    yield from (("gone_if", column) for column in rule.gone_if)
    yield from (("images", column) for column in rule.image_columns)
    yield "canonical", rule.canonical
    yield "locale", rule.locale
    yield "group", rule.group
    yield "pages.total", rule.pages.total if rule.pages else None
    yield "lastmod", rule.lastmod if isinstance(rule.lastmod, str) else None
    yield "priority", rule.priority if isinstance(rule.priority, str) else None
    yield "changefreq", None if rule.changefreq in CHANGE_FREQUENCIES else rule.changefreq
    if rule.video:
        yield from ((f"video.{key}", column) for key, column in rule.video)
    if rule.news:
        yield "news.date", rule.news.date
        yield "news.title", rule.news.title
