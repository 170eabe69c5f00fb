"""The `[routes.*]` and `[columns]` tables."""

import re
from datetime import date, datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema, model_validator

from sitecanon.rules.schema.table import TomlTable
from sitecanon.urls.encoding import DELIMITERS, MARKS
from sitecanon.urls.stored import redirect_target
from sitecanon.urls.template import TrailingSlash

CHANGE_FREQUENCIES = ("always", "hourly", "daily", "weekly", "monthly", "yearly", "never")

_REDIRECT_KEYS = {
    *("paths", "source", "values", "columns", "redirect_to", "gone_if", "locale", "group", "localized"),
    *("trailing_slash", "ignore_suffix", "sitemap"),
}
_NAME = "[A-Za-z0-9_][A-Za-z0-9_-]{0,79}"

TypeName = Literal["slug", "id", "path", "date", "text", "url"]
Scalar = str | int | float | bool | datetime | date


def _normalise_robots_value(text: str) -> str:
    """Lower and trim each rule of a robots value. Raises ValueError for an unknown rule."""
    rules = [rule.strip().lower() for rule in text.split(",")]
    known = (
        r"(no)?(index|follow)|all|none|no(archive|snippet|translate|imageindex|cache)|indexifembedded"
        r"|max-(snippet|image-preview|video-preview): ?[\w-]+|unavailable_after: ?[\w:+ -]+"
    )
    for rule in rules:
        if not re.fullmatch(known, rule, re.ASCII):
            raise ValueError(f'"{rule}" is not a robots rule. Write rules such as "noindex,follow".')
    return ",".join(rules)


def _as_text(value: object) -> object:
    return str(value) if type(value) is int else value


def _check_characters(key: str, characters: str, allowed: str) -> None:
    refused = set(characters) - set(allowed)
    if refused:
        raise ValueError(f"`{key}` takes characters of {allowed}, not {min(refused)!r}. Remove that one.")


def _check_name(name: str) -> str:
    if not re.fullmatch(_NAME, name):
        raise ValueError(f'found {name!r}. Use only letters, digits, "-" and "_", because it may stand in a file name.')
    return name


Name = Annotated[str, AfterValidator(_check_name), WithJsonSchema({"type": "string", "pattern": f"^{_NAME}$"})]


class ColumnRule(TomlTable):
    """How a column becomes part of a URL. `name = "id"` is short for `name = { type = "id" }`."""

    type: TypeName = "slug"
    """What the column holds. A `url` is a whole stored path."""
    pattern: str | None = None
    """A regular expression that a usable slug matches whole, after trimming."""
    prefer: str | None = None
    """For a list column: the column that holds the preferred member. Default: the alphabetically first member."""
    also: tuple[str, ...] = ()
    """For a date: other formats that match."""
    unescaped: str = ""
    """Characters of `@:,+;=$&` that are written as they are, as in `/wiki/Help:Index`."""
    escaped: str = ""
    """Characters of `!*'()` that are percent-encoded, as PHP's `rawurlencode` does."""
    decorative: bool = False
    """The column is written into the URL but does not identify the row. A stale value is an alias."""

    @model_validator(mode="after")
    def _check_keys_fit_type(self) -> Self:
        if self.pattern is not None and self.type not in ("slug", "path"):
            raise ValueError(f'`pattern` is for slugs and paths, not for type "{self.type}". Remove it.')
        _check_characters("unescaped", self.unescaped, DELIMITERS)
        _check_characters("escaped", self.escaped, MARKS)
        if self.type == "url" and (self.unescaped or self.escaped or self.decorative):
            raise ValueError('a "url" is used whole, as it is stored. Remove `unescaped`, `escaped` and `decorative`.')
        if self.also and self.type != "date":
            raise ValueError('`also` lists date formats. Add type = "date".')
        if re.fullmatch(r"/.+/[a-z]*", self.pattern or ""):
            raise ValueError("write `pattern` without JavaScript's slashes, and start it with (?i) to ignore case.")
        try:
            re.compile(self.pattern or "", re.ASCII)
        except (re.error, OverflowError, RecursionError) as error:
            raise ValueError(f"`pattern` is not a regular expression ({error}). Fix it.") from None
        return self

    @property
    def respellings(self) -> tuple[tuple[str, str], ...]:
        """The replacements, each an old and a new text, that `unescaped` and `escaped` make in an encoded value."""
        escapes = {character: f"%{ord(character):02X}" for character in sorted({*self.unescaped, *self.escaped})}
        return tuple(
            (escape, character) if character in self.unescaped else (character, escape)
            for character, escape in escapes.items()
        )


Columns = dict[str, TypeName | ColumnRule]

OutOfRange = Literal["not_found", "first_page", "redirect_to_first", "redirect_to_last"]


class PagesRule(TomlTable):
    """Makes the route a paginated list."""

    total: str | None = None
    """The column that holds the number of items. For a fixed number of pages, set only `max`."""
    size: int | None = Field(None, ge=1, le=10**9)
    """Items on a page."""
    max: int | None = Field(None, ge=1, le=10**7)
    """The most pages that the list has."""
    index: bool = True
    """False makes every page after the first noindex."""
    sitemap: bool = True
    """False lists only the first page."""
    empty: Literal["noindex", "index", "unlisted"] = "noindex"
    """What a list with no items is. `unlisted` is indexable, but not in the sitemap."""
    out_of_range: OutOfRange | None = None
    """Overrides `site.out_of_range`."""
    suffix: str | None = None
    """Overrides `site.page_suffix`."""
    path: str | None = None
    """A whole template for later pages, such as `/{slug}-{n}.html`, in place of the suffix."""
    first: Literal[0, 1] = 1
    """The number that URLs give the first page. With 0, `?page=1` is the second page."""

    @model_validator(mode="after")
    def _check_keys_agree(self) -> Self:
        if (self.total is None) != (self.size is None):
            raise ValueError('`total` and `size` go together, as in pages = { total = "items", size = 24 }.')
        if self.path is not None and self.suffix is not None:
            raise ValueError("`path` stands in for `suffix`. Keep one of them.")
        return self


class Video(TomlTable):
    """The columns of each page's video entry. It needs `content_loc` or `player_loc`."""

    thumbnail_loc: str
    """The thumbnail's URL."""
    title: str
    """Cut at 100 characters."""
    description: str
    """Cut at 2,048 characters."""
    content_loc: str | None = None
    """The media file's URL. Map it only where anyone may fetch it."""
    player_loc: str | None = None
    """The player's URL."""
    duration: str | None = None
    """Seconds, from 1 to 28,800."""
    publication_date: str | None = None
    """When it was first published."""
    tags: str | None = None
    """One tag, or a list column. The first 32 are written."""
    family_friendly: str | None = None
    """A flag."""
    requires_subscription: str | None = None
    """A flag."""

    @model_validator(mode="after")
    def _require_content_or_player(self) -> Self:
        if not (self.content_loc or self.player_loc):
            raise ValueError("a video needs somewhere to play. Add `content_loc` or `player_loc`.")
        return self


class News(TomlTable):
    """A news entry, written while the article is under two days old."""

    publication: str = Field(min_length=1)
    """The publication's name itself, not a column."""
    language: str | None = Field(None, pattern=r"^(zh-cn|zh-tw|[a-z]{2,3})$")
    """Such as `en`, `zh-cn` or `zh-tw`. Default: the page's locale."""
    date: str
    """The column that holds the time of publication."""
    title: str
    """The column that holds the headline."""


class RedirectTo(TomlTable):
    """Makes each row an old URL that redirects. It needs one of `route`, `column` and `url`."""

    route: str | None = None
    """The target is this route's path, built from the row's columns, in the row's locale."""
    column: str | None = None
    """The column that holds the target: a path, or an absolute URL on any host."""
    url: str | None = None
    """A fixed target."""
    status: Literal[301, 302, 307, 308] = 301
    """The status of the redirect."""

    @model_validator(mode="after")
    def _require_one_valid_target(self) -> Self:
        if len([target for target in (self.route, self.column, self.url) if target]) != 1:
            raise ValueError('give exactly one of `route`, `column` and `url`, as in { url = "/new/" }.')
        if self.url and not redirect_target(self.url):
            raise ValueError('`url` is neither a path nor an http or https URL. Write one such as "/new/".')
        if self.url and re.search(r"\{\w+\}", self.url):
            raise ValueError(
                "`url` is a fixed target, and takes no placeholder. Use `route` to build one from columns."
            )
        return self


class RouteRule(TomlTable):
    """One kind of page."""

    paths: tuple[str, ...] = Field(min_length=1)
    """Path templates. All of them match; the first that a row can build is its canonical."""
    source: str | None = None
    """The source whose rows are this route's pages."""
    values: dict[str, tuple[Scalar, ...]] | None = None
    """Literal rows in place of a source: for each column, a list of the same length."""
    section: Name | None = None
    """Its name in file names, counts and guards. Default: the route's name, or `pages` if it has no source."""
    columns: Columns = Field(default_factory=dict)
    """Overrides `[columns]` for this route."""
    lastmod: str | datetime | date | dict[str, datetime | date] | None = None
    """The column that holds the last change. For a fixed page, a date, or a table of dates by locale."""
    robots: Annotated[str, AfterValidator(_normalise_robots_value)] | None = None
    """A fixed robots value, such as `noindex,nofollow`."""
    login_redirect: bool = False
    """Lets `verify` accept any redirect, as to a login page, in place of this route's noindex pages."""
    noindex_if: tuple[str, ...] = ()
    """Flag columns that make the page noindex if any is true."""
    noindex_unless: tuple[str, ...] = ()
    """Flag columns that make the page noindex if any is false."""
    unlisted_if: tuple[str, ...] = ()
    """Flag columns. If any is true, the page stays indexable, but leaves the sitemap and its hreflang set."""
    nofollow_if: tuple[str, ...] = ()
    """Flag columns that make the page nofollow if any is true."""
    gone_if: tuple[str, ...] = ()
    """Flag columns that make the page and its aliases 410 if any is true."""
    redirect_to: RedirectTo | None = None
    canonical: str | None = None
    """The column that holds an editor's own canonical, used verbatim where it is set."""
    pages: PagesRule | None = None
    indexable_query: dict[str, tuple[Annotated[str, BeforeValidator(_as_text)], ...]] = Field(default_factory=dict)
    """For each query parameter, the values that leave the page indexable. A key may hold `*`, as in `"filter_*"`."""
    keep_query: tuple[str, ...] | None = None
    """Overrides `site.keep_query`."""
    trailing_slash: TrailingSlash | None = None
    """Overrides `site.trailing_slash`."""
    ignore_suffix: bool = False
    """As a last resort, match a URL that has up to 8 more segments."""
    sitemap: bool = True
    """False keeps the pages indexable but out of the sitemap."""
    locale: str | None = None
    """The column that holds a row's locale. Without it, every row is a page in every locale."""
    group: str | None = None
    """The column whose value the versions of one page share. It goes with `locale`."""
    localized: Literal[False] | dict[str, str | tuple[str, ...]] = Field(default_factory=dict)
    """Each locale's own paths, which may use other columns. False puts the route outside all locales, with no prefix
    and no alternates."""
    images: str | tuple[str, ...] = ()
    """Columns that hold image URLs: one each, or a list column."""
    video: Video | None = None
    news: News | None = None
    priority: Annotated[float, Field(ge=0, le=1)] | str | None = None
    """A number, or a column. Google ignores it."""
    changefreq: str | None = None
    """`always`, `hourly`, `daily`, `weekly`, `monthly`, `yearly` or `never`, or a column. Google ignores it."""

    @model_validator(mode="after")
    def _check_keys_agree(self) -> Self:
        if self.source and self.values is not None:
            raise ValueError("`values` stands in for `source`. Keep one of them.")
        if self.values is not None and len({len(column) for column in self.values.values()}) != 1:
            raise ValueError("`values` needs at least one list, and all of the same length: one item for each page.")
        for key, value in (("lastmod", self.lastmod), ("priority", self.priority)):
            if isinstance(value, str) and re.match(r"[0-9]*[.-][0-9]", value):
                raise ValueError(f"`{key}` in quotes names a column. Write {key} = {value} without them.")
        if self.group and not self.locale:
            raise ValueError("`group` joins rows of different locales. Add `locale`, the column that holds them.")
        if self.locale and self.localized is False:
            raise ValueError("`localized = false` puts the route outside all locales. Remove it, or remove `locale`.")
        return self

    @property
    def unused_keys(self) -> list[str]:
        """The keys that are set, but describe a page, on a route that redirects."""
        return sorted(self.model_fields_set - _REDIRECT_KEYS) if self.redirect_to else []

    def without_unused_keys(self) -> Self:
        fields = type(self).model_fields
        return self.model_copy(
            update={key: fields[key].get_default(call_default_factory=True) for key in self.unused_keys}
        )

    @property
    def flag_columns(self) -> tuple[str, ...]:
        """The flags that a decision reads."""
        flags = (*self.gone_if, *self.noindex_if, *self.noindex_unless, *self.unlisted_if, *self.nofollow_if)
        return tuple(dict.fromkeys(flags))

    @property
    def image_columns(self) -> tuple[str, ...]:
        return (self.images,) if isinstance(self.images, str) else self.images
