"""Polylang's languages as locales. They follow its `PLL_Links_*` classes and `PLL_Frontend_Filters_Links`."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from urllib.parse import urlsplit

from sitecanon.errors import RuleError
from sitecanon.starter.wordpress.content import page_paths
from sitecanon.starter.wordpress.installation import Installation
from sitecanon.starter.wordpress.permalinks import Permalinks
from sitecanon.starter.wordpress.settings import Settings
from sitecanon.urls.hreflang import code_fault, language_of, spell_code
from sitecanon.urls.origin import clean_origin

# The values of the setting force_lang.
_DIRECTORY = "1"
_SUBDOMAIN = "2"
_DOMAIN = "3"

_ALWAYS_TRANSLATED = ("post", "page", "category", "post_tag", "author", "home")
_OTHER_WAY = "Start from `sitecanon init --database URL --sitemap TARGET` instead."


@dataclass(frozen=True)
class Language:
    slug: str
    locale: str
    """WordPress's name for it, such as `de_DE_formal`."""
    is_active: bool


@dataclass(frozen=True)
class Polylang:
    locales: list[dict[str, object]]
    """The entries of `locales.list`, the default first."""
    default_slug: str
    prefix_default: bool
    hides_default: bool
    by_host: bool
    """Whether each language has a domain or a subdomain."""
    translated: Collection[str]
    """The kinds of page that have a language."""
    front_paths: dict[str, str | list[str]]
    """The home page's paths in each locale where they hold the slug of a static front page."""
    shares_languages: bool
    """Whether several locales have one language, as en-US and en-GB do."""
    notes: list[str]


def read_polylang(site: Installation, permalinks: Permalinks, origin: str) -> Polylang | None:
    """Read Polylang's settings. Return None if it is not active, or has no language yet."""
    if not site.plugins & {"polylang", "polylang-pro"}:
        return None
    settings = site.settings("polylang")
    languages = _languages(site, settings.text("default_lang"))
    if not languages:
        return None
    mode = settings.text("force_lang")
    _check_supported(mode, permalinks)
    default = languages[0]
    hides_default = settings.is_on("hide_default") and mode != _DOMAIN
    prefix_default = mode == _DIRECTORY and not hides_default
    codes = _codes(languages)
    locales = []
    for language in languages:
        is_hidden = hides_default and language is default
        place = _place(language.slug, settings, origin, is_hidden)
        locales.append(_locale(language, codes[language.slug], place))
    shown_codes = {slug: code for slug, code in codes.items() if slug != default.slug or not hides_default}
    has_front_page = site.option("show_on_front") == "page"
    has_front_slugs = has_front_page and mode == _DIRECTORY and not settings.is_on("redirect_lang")
    chosen_kinds = settings.nested("post_types").texts() + settings.nested("taxonomies").texts()
    return Polylang(
        locales=locales,
        default_slug=default.slug,
        prefix_default=prefix_default,
        hides_default=hides_default,
        by_host=mode != _DIRECTORY,
        translated={*_ALWAYS_TRANSLATED, *chosen_kinds},
        front_paths=_front_paths(site, shown_codes, page_paths(permalinks)[0]) if has_front_slugs else {},
        shares_languages=any(code != language_of(code) and not code_fault(code) for code in codes.values()),
        notes=_notes(languages, codes, shows_default=not hides_default and mode != _DOMAIN),
    )


def _languages(site: Installation, default_slug: str) -> list[Language]:
    """List the languages in Polylang's order, but the default first."""
    rows = site.catalogue.query_rows(
        f"SELECT t.slug, x.description FROM {site.prefix}terms t"
        f" JOIN {site.prefix}term_taxonomy x ON x.term_id = t.term_id"
        " WHERE x.taxonomy = 'language' ORDER BY t.term_group, t.term_id"
    )
    languages = []
    for slug, description in rows:
        if not re.fullmatch("[a-z][a-z0-9_-]{0,36}", slug):
            raise RuleError(
                f"--wordpress: Polylang has the language code {slug!r:.60}. Under Languages, give it one"
                ' of lower-case letters, digits, "-" and "_".'
            )
        details = Settings.parse(description, f"the description of Polylang's language {slug}")
        is_active = "active" not in details.values or details.is_on("active")
        languages.append(Language(slug, details.text("locale"), is_active))
    return sorted(languages, key=lambda language: language.slug != default_slug)


def _check_supported(mode: str, permalinks: Permalinks) -> None:
    """Raise RuleError where a URL's language is in neither its first segment nor its host."""
    if mode not in (_DIRECTORY, _SUBDOMAIN, _DOMAIN):
        raise RuleError(
            '--wordpress: Polylang is set to "The language is set from content", and a rule file needs the language'
            f" in the URL. Change that under Languages, Settings, URL modifications. Or: {_OTHER_WAY}"
        )
    if not permalinks.structure or permalinks.root != "/":
        raise RuleError(
            "--wordpress: with Polylang, the permalinks must be neither plain nor below /index.php/."
            f" Change them under Settings, Permalinks. Or: {_OTHER_WAY}"
        )


def _codes(languages: list[Language]) -> dict[str, str]:
    """Give each language's slug a code of its own, which has a region only where the language is shared."""
    full_codes = {language.slug: _w3c_code(language.locale) for language in languages}
    counts = Counter(map(language_of, full_codes.values()))
    codes: dict[str, str] = {}
    for slug, full_code in full_codes.items():
        bare_code = language_of(full_code)
        code = full_code if counts[bare_code] > 1 else bare_code
        is_usable = re.fullmatch("[A-Za-z][A-Za-z0-9-]{0,30}", code) and code not in codes.values()
        codes[slug] = code if is_usable else spell_code(f"x-{slug}")
    return codes


def _w3c_code(locale: str) -> str:
    """Turn a WordPress locale into a language tag, as Polylang's list of languages does."""
    import pycountry

    language, *rest = re.sub("_(in)?formal$", "", locale).split("_")
    known = pycountry.languages.get(alpha_3=language)
    return spell_code("-".join([getattr(known, "alpha_2", language), *rest]))


def _place(slug: str, settings: Settings, origin: str, is_hidden: bool) -> dict[str, str]:
    """Find a language's `prefix` or its `origin`."""
    mode = settings.text("force_lang")
    if mode == _DIRECTORY and is_hidden:
        return {"prefix": ""}  # WordPress does not redirect from the prefix that the language would have.
    if mode == _DIRECTORY:
        return {"prefix": slug if settings.is_on("rewrite") else f"language/{slug}"}
    home = urlsplit(origin)
    if is_hidden:
        address = origin
    elif mode == _SUBDOMAIN:
        address = f"{home.scheme}://{slug}.{home.netloc.removeprefix('www.')}"
    else:
        address = settings.nested("domains").text(slug)
    try:
        return {"origin": clean_origin(address)}
    except ValueError as error:
        raise RuleError(
            f"--wordpress: Polylang's domain for {slug} is not valid: {error}."
            " Give it a public one under Languages, Settings, URL modifications."
        ) from None


def _locale(language: Language, code: str, place: dict[str, str]) -> dict[str, object]:
    """Make an entry of `locales.list`, without the keys that would repeat its code."""
    entry: dict[str, object] = {"code": code}
    entry |= {key: value for key, value in place.items() if value != code}
    if language.slug != code.lower():
        entry["value"] = language.slug
    if code_fault(code):
        entry["alternates"] = False
    if not language.is_active:
        entry["published"] = False
    return entry


def _front_paths(site: Installation, codes: dict[str, str], path: str) -> dict[str, str | list[str]]:
    """Give each language the path of its front page. One that has none yet keeps its root until it does."""
    rows = site.catalogue.query_rows(
        f"SELECT x.description FROM {site.prefix}term_relationships r"
        f" JOIN {site.prefix}term_taxonomy x ON x.term_taxonomy_id = r.term_taxonomy_id"
        f" WHERE x.taxonomy = 'post_translations' AND r.object_id = {site.number('page_on_front', 0)}"
    )
    fronts = Settings.parse(rows[0][0] if rows else "", "Polylang's list of the front page's translations")
    return {code: path if fronts.is_on(slug) else [path, "/"] for slug, code in codes.items()}


def _notes(languages: list[Language], codes: dict[str, str], shows_default: bool) -> list[str]:
    notes = []
    invalid = [language.slug for language in languages if code_fault(codes[language.slug])]
    if invalid:
        notes.append(f"These languages have no hreflang code of their own, so no alternates: {', '.join(invalid)}.")
    if shows_default:
        notes.append(
            "Polylang shows the default language in URLs. `verify` will report the x-default that it gives"
            " the home pages, and the addresses without a language that it does not redirect with 301."
        )
    return notes
