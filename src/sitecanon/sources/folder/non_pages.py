"""Finding the HTML files that are not pages: error pages, fragments, app shells, redirect stubs, verification files.

Most signs also fit a few real pages, such as a post whose id is 500. So a file with a sign is only a suspect, and it
counts as a page if another page links to it.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from enum import Enum
from statistics import mode
from urllib.parse import unquote

from sitecanon.formats.html import PageTags, parse_html, visible_text
from sitecanon.formats.main_text import MEDIA
from sitecanon.sources.folder.files import folder_form, without_suffix

_HOSTS_ERROR_PAGE = re.compile(r"404(?:\.html?|/index\.html)")
_NUMBERED = re.compile(r"(?P<folder>(?:.*/)?)(?P<number>[0-9][0-9x]*)(?P<ending>(?:/index)?\.html?)")
_STATUS = re.compile(r"200|40[0-5]|410|429|50[0-4x]|[45]xx")
_SPECIAL_NAME = re.compile(
    rf"""(?:errors?/|[a-z]{{2}}(?:[-_]\w+)?/)?(?:{_STATUS.pattern}|error|offline)(?:/index)?\.html?
        | .*/404\.html?
        | pinterest-[0-9a-f]{{5}}\.html""",
    re.VERBOSE,
)
_TITLE_SEPARATOR = re.compile(r" [-–—] |[|·•]")
_ERROR_TITLE = re.compile(r"(error )?(404\W*)?((page )?not found[.!]?)|(500\W*)?internal server error", re.IGNORECASE)
_DOCUMENT_TAG = re.compile(rb"<(?:!doctype\s+html|html|head|body)[\s>]", re.IGNORECASE)
# Google's, Naver's and Yandex's files hold a word and a token, and Baidu's a token alone.
_OWNERSHIP_PROOF = re.compile(r"[-\w]*verification: ?\S+|[0-9a-f]{32}", re.IGNORECASE)
_MAX_STUB_TEXT = 300


class Sign(Enum):
    """Why a file seems not to be a page. The value is the reason to leave it out, and the detail."""

    HOSTS_ERROR_PAGE = "not_found", "a host shows it where there is no page"
    OWNERSHIP_PROOF = "not_a_page", "it proves who owns the site"
    SPECIAL_NAME = "not_found", "it is named like an error page or a fallback, and no page links to it"
    ERROR_TITLE = "not_found", "it has an error page's title, and no page links to it"
    FRAGMENT = "not_a_page", "it is a fragment or a template, and no page links to it"
    SHELL = "not_a_page", "it is an empty shell, and no page links to it"
    STUB = "redirect", "it has little but a refresh in noscript, and no page links to it"


_CERTAIN = (Sign.HOSTS_ERROR_PAGE, Sign.OWNERSHIP_PROOF)
_STYLES = (Sign.FRAGMENT, Sign.SHELL, Sign.STUB)
"""The signs that every page of a site may have. They prove nothing where the home page has them too."""


def signs_in_names(files: Collection[str]) -> dict[str, Sign]:
    """Find the files that are named like an error page, and are not among other numbered pages."""
    numbered = list(filter(None, map(_NUMBERED.fullmatch, files)))
    series = {name.group("folder", "ending") for name in numbered if not _STATUS.fullmatch(name["number"])}
    in_series = {name[0] for name in numbered if name.group("folder", "ending") in series}
    special = set(filter(_SPECIAL_NAME.fullmatch, files)) - in_series
    hosts_own = filter(_HOSTS_ERROR_PAGE.fullmatch, files)
    return dict.fromkeys(special, Sign.SPECIAL_NAME) | dict.fromkeys(hosts_own, Sign.HOSTS_ERROR_PAGE)


def sign_in_content(content: bytes, url: str, tags: PageTags) -> Sign | None:
    if any(_ERROR_TITLE.fullmatch(part.strip()) for part in _TITLE_SEPARATOR.split(tags.title)):
        return Sign.ERROR_TITLE
    if tags.title.startswith(("{{", "{%")):
        return Sign.FRAGMENT
    if tags.noscript_refresh and _has_little_text(content, url):
        return Sign.STUB
    return None if tags.title else _sign_without_title(content, url, tags)


def redirect_of(content: bytes, url: str, tags: PageTags) -> str | None:
    """Give the URL to which a file redirects: by a refresh, or by a script with the same refresh in `noscript`.

    The refresh alone proves nothing, since a real page may send a visitor without scripts to a notice.
    """
    if tags.refresh:
        return tags.refresh.url
    refresh = tags.noscript_refresh
    if not (refresh and _has_little_text(content, url)):
        return None
    scripts = (script.text().replace("\\/", "/") for script in parse_html(content, url).document.css("script"))
    quoted_target = re.compile(f"[\"'`]{re.escape(refresh.reference)}[\"'`]")
    return refresh.url if any(map(quoted_target.search, scripts)) else None


def find_non_pages(signs: Mapping[str, Sign | None], links: Iterable[str], home: str) -> dict[str, Sign]:
    """Choose the suspects that are not pages. `signs` is by URL, and `links` are those of the files without a sign."""
    suspects = {url: sign for url, sign in signs.items() if sign}
    if not suspects:
        return {}
    usual_sign = signs[home] if home in signs else mode(signs.values())
    reachable = {_any_spelling(url) for url in (home, *links)}
    non_pages = {}
    for url, sign in suspects.items():
        is_the_sites_style = sign == usual_sign and sign in _STYLES
        if sign in _CERTAIN or not (is_the_sites_style or _any_spelling(url) in reachable):
            non_pages[url] = sign
    return non_pages


def _sign_without_title(content: bytes, url: str, tags: PageTags) -> Sign | None:
    text = visible_text(content, url)
    if _OWNERSHIP_PROOF.fullmatch(text):
        return Sign.OWNERSHIP_PROOF
    if tags.canonicals:
        return None
    if not _DOCUMENT_TAG.search(content):
        return Sign.FRAGMENT
    has_media = parse_html(content, url).document.css_first(f"body :is({MEDIA}), frameset")
    return None if text or has_media else Sign.SHELL


def _has_little_text(content: bytes, url: str) -> bool:
    return len(visible_text(content, url)) <= _MAX_STUB_TEXT


def _any_spelling(url: str) -> str:
    """Reduce a URL to what all links to its file have in common."""
    return without_suffix(folder_form(unquote(url.partition("?")[0])))
