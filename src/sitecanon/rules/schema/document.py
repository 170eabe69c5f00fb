"""The rule file as a whole, and its site-wide tables."""

import re
from typing import Annotated, Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from pydantic import AfterValidator, Field

from sitecanon.errors import suggest
from sitecanon.machine import MIN_MEMORY, parse_size
from sitecanon.rules.schema.locales import LocalesRule
from sitecanon.rules.schema.publish import Notify, Publish
from sitecanon.rules.schema.robots import RobotsRule, SitemapUrl
from sitecanon.rules.schema.routes import Columns, Name, OutOfRange, RouteRule
from sitecanon.rules.schema.sources import DatabaseRule, Source
from sitecanon.rules.schema.table import TomlTable
from sitecanon.urls.origin import clean_origin
from sitecanon.urls.template import Template, TrailingSlash, encode_literal

# sitemaps.org's limits, for a sitemap and for an index alike.
MAX_URLS = 50_000
MAX_BYTES = 52_428_800

_FILE_VARIABLES = ("section", "locale", "n", "hash")


def _check_time_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        fix = suggest(
            name,
            (zone for zone in available_timezones() if "/" in zone),
            'Use an IANA name such as "Asia/Shanghai" or "UTC".',
        )
        raise ValueError(f'"{name}" is not a time zone. {fix}') from None
    return name


def _check_file_path(path: str) -> str:
    if not re.fullmatch(r"(/[\w-][\w.-]*)+", path, re.ASCII):
        raise ValueError('write a path such as "/sitemap.xml", with letters, digits, "-", "_" and "." only.')
    return path


def _check_index_path(path: str) -> str:
    if path.endswith(".gz"):
        raise ValueError('the index is not compressed. Leave ".gz" out.')
    return _check_file_path(path)


def _check_file_pattern(pattern: str) -> str:
    for variable in re.findall(r"\{([^{}]*)\}", pattern):
        if variable not in _FILE_VARIABLES:
            raise ValueError(f"{{{variable}}} is not a variable. {suggest(variable, _FILE_VARIABLES)}")
    _check_file_path(re.sub(r"\{\w+\}", "x", pattern))
    return pattern


def _check_base_path(path: str) -> str:
    if re.search(r"[?#{}\\\x00-\x1f\x7f]|//|%(?:2[ef]|5c|[01].)|(?:\A|/)\.\.?(?:/|\Z)", path, re.IGNORECASE):
        raise ValueError(f'{path!r:.80} is not a folder of the site. Write one such as "/docs/", without the host.')
    return path.strip()


def _check_memory_size(size: str) -> str:
    if parse_size(size) < MIN_MEMORY:
        raise ValueError(f'"{size}" is not a size of 128MB or more. Write one such as "512MB" or "2GB".')
    return size


class OriginFromSource(TomlTable):
    """An origin that is read from a source."""

    source: str
    """The source whose first row is read."""
    first_of: tuple[str, ...] = Field(min_length=1)
    """Dotted paths: a column, then keys within its JSON. The first valid origin is taken."""


class SiteRule(TomlTable):
    """Settings for every URL."""

    origin: str | OriginFromSource = ""
    """Scheme and host, such as `https://www.example.com`. `//host` works for tags, but not for sitemaps."""
    base_path: Annotated[str, AfterValidator(_check_base_path)] = ""
    """The folder that the site lives under, such as `/docs/`. Routes, locale prefixes and sitemaps are inside it."""
    request_host: bool = False
    """Without a valid origin, tags use the request's host. Sitemaps never do."""
    deny_hosts: tuple[str, ...] = ()
    """Globs for hosts that are never the origin, such as `api.*`."""
    timezone: Annotated[str, AfterValidator(_check_time_zone)] = "UTC"
    """The zone of times that carry none, and of dates in paths."""
    trailing_slash: TrailingSlash = "always"
    """Whether URLs end in a slash. With `exact`, each path is as written, and the other form is another URL."""
    case: Literal["preserve", "lower"] = "preserve"
    """`lower` builds lower-case URLs and matches any case."""
    redirect: tuple[Literal["trailing_slash", "raw_query", "page_number", "alias"], ...] = ()
    """Which other spellings of a page's URL answer 301."""
    out_of_range: OutOfRange = "not_found"
    """The response past a list's last page. `first_page` makes it an alias of the first."""
    out_of_range_status: Literal[301, 302, 307, 308] = 302  # Temporary, because a list may grow.
    """The status of an `out_of_range` redirect."""
    page_suffix: str = "page/{n}/"
    """The suffix of a list's later pages. It may be a parameter: `?page={n}`."""
    keep_query: tuple[str, ...] = ()
    """Query parameters that stay in a canonical."""

    @property
    def base(self) -> str:
        """`base_path`, encoded, with a leading slash and no trailing one."""
        folder = self.base_path.strip("/")
        return "/" + encode_literal(folder, self.case == "lower") if folder else ""

    def mount(self, template: Template, prefix: str, trailing_slash: TrailingSlash | None) -> Template:
        """Put a template below the base path and a locale's prefix. A base path written with its slash keeps it."""
        always_slash = (trailing_slash or self.trailing_slash) == "always"
        base_keeps_slash = not prefix and self.base_path.endswith("/")
        return template.under(self.base + prefix, root_slash=always_slash or base_keeps_slash)

    @property
    def literal_origin(self) -> str:
        """The origin, where the rule file itself holds a valid one."""
        try:
            return clean_origin(self.origin, self.deny_hosts) if isinstance(self.origin, str) else ""
        except ValueError:
            return ""


class SitemapRule(TomlTable):
    """The sitemap index and its files, the shards."""

    index: Annotated[str, AfterValidator(_check_index_path)] = "/sitemap.xml"
    """The index's path, within `site.base_path`."""
    files: Annotated[str, AfterValidator(_check_file_pattern)] = "/sitemap-{section}-{n}.xml"
    """The shards' paths. `{section}` and `{locale}` split them, `{n}` numbers them, and `{hash}` is their digest."""
    include: tuple[SitemapUrl, ...] = ()
    """Absolute URLs of other sitemap files, each named in the index of its own host. A build never fetches them."""
    gzip: bool = False
    """Compress the shards, and add `.gz` to their names."""
    max_urls: int = Field(MAX_URLS, ge=1, le=MAX_URLS)
    """The most URLs in a file."""
    max_bytes: int = Field(MAX_BYTES, ge=1, le=MAX_BYTES)
    """The most bytes in a file, before compression."""


class BuildRule(TomlTable):
    """A build's resources."""

    memory: Annotated[str, AfterValidator(_check_memory_size)] | None = None
    """Memory for sorting and joining; the rest spills to disk. The whole process takes more. Default: 400MiB, or 30% of
    a container's limit where that is less."""
    threads: int | None = Field(None, ge=1, le=256)
    """Default: one for each core that the process may use, as far as `memory` allows."""
    temp: str | None = None
    """The folder for scratch files. Default: within the release folder, where the next run clears them."""


class Document(TomlTable):
    """A sitecanon rule file."""

    version: Literal[1]
    """The rule file's format."""
    site: SiteRule = SiteRule()
    database: DatabaseRule = DatabaseRule()
    sitemap: SitemapRule = SitemapRule()
    robots: RobotsRule | None = None
    build: BuildRule = BuildRule()
    publish: Publish = Publish()
    notify: Notify = Notify()
    locales: LocalesRule | None = None
    columns: Columns = Field(default_factory=dict)
    """Column types for every route. A column that is not named is a slug."""
    routes: dict[Name, RouteRule] = Field(min_length=1)
    """Where two routes match a URL equally well, the earlier wins."""
    sources: dict[Name, Source] = Field(default_factory=dict)
    """The sources, by name."""
