"""The `[robots]` table."""

import re
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema

from sitecanon.rules.schema.table import TomlTable
from sitecanon.urls.encoding import CONTROLS, encode_url
from sitecanon.urls.listed import absolute_url

# Yandex Webmaster, "The Clean-param directive".
_CLEAN_PARAM = re.compile(r"[-\w.%\[\]]+(?:&[-\w.%\[\]]+)*(?: [/*][-\w./*]*)?", re.ASCII)
_MAX_CLEAN_PARAM_LENGTH = 500


def _normalise_sitemap_url(text: str) -> str:
    url = absolute_url(text, "https://invalid") if re.match(r"https?://[^/]", text, re.IGNORECASE) else None
    if not url:
        raise ValueError("write an absolute URL, such as https://www.example.com/blog/sitemap.xml.")
    return url


def _encode_robots_path(text: str) -> str:
    if not text.startswith(("/", "*")) or "#" in text or CONTROLS.search(text):
        raise ValueError(f'{text!r:.80} is not a path for robots.txt. Write one such as "/checkout" or "/*?sort=".')
    return encode_url(text)


def _check_agent_name(name: str) -> str:
    if not re.fullmatch(r"\*|[A-Za-z0-9_][A-Za-z0-9_./ -]*", name):
        raise ValueError(f'{name!r:.80} is not the name of a crawler. Write one such as "Googlebot" or "GPTBot".')
    return name


def _check_clean_param(text: str) -> str:
    if not _CLEAN_PARAM.fullmatch(text):
        raise ValueError(
            f'{text!r:.80} is not a value for Clean-param. Write one such as "utm_source&utm_medium" or "ref /books/".'
        )
    if len(f"Clean-param: {text}") > _MAX_CLEAN_PARAM_LENGTH:
        raise ValueError(f"Yandex reads {_MAX_CLEAN_PARAM_LENGTH} characters of a Clean-param line. Split it in two.")
    return text


SitemapUrl = Annotated[str, AfterValidator(_normalise_sitemap_url)]
RobotsPath = Annotated[str, AfterValidator(_encode_robots_path)]
_Delay = Annotated[float, Field(gt=0, le=86_400)]
_Switch = Annotated[
    bool,
    BeforeValidator(lambda value: (value.strip() or False) if isinstance(value, str) else value),
    WithJsonSchema({"anyOf": [{"type": "boolean"}, {"type": "string"}]}),
]


class AgentRule(TomlTable):
    """The rules for one crawler, in place of the general ones. With `crawl_delay` alone, the general paths apply."""

    allow: tuple[RobotsPath, ...] = ()
    """Paths that it may fetch."""
    disallow: tuple[RobotsPath, ...] = ()
    """Paths that it may not fetch."""
    crawl_delay: _Delay | None = None
    """Seconds between its requests."""


class RobotsRule(TomlTable):
    """Publishes `/robots.txt` for each host. Paths start at the host's root, and may hold `*` and a final `$`."""

    allow: tuple[RobotsPath, ...] = ()
    """Paths that every crawler may fetch, as exceptions to `disallow`."""
    disallow: tuple[RobotsPath, ...] = ()
    """Paths that no crawler may fetch."""
    crawl_delay: _Delay | None = None
    """Seconds between a crawler's requests. Bing obeys it, and Google does not."""
    clean_param: tuple[Annotated[str, AfterValidator(_check_clean_param)], ...] = ()
    """For Yandex, query parameters that do not change a page, such as `"ref&sid"` or `"ref /books/"`."""
    agents: dict[Annotated[str, AfterValidator(_check_agent_name)], AgentRule] = Field(default_factory=dict)
    """Rules for single crawlers, by name."""
    sitemaps: tuple[SitemapUrl, ...] = ()
    """Absolute URLs for more `Sitemap:` lines, after the index's own."""
    closed: _Switch = False
    """Forbid everything, for staging. It may be text, as in `"${STAGING:-false}"`."""
