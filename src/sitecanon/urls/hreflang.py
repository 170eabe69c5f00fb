"""hreflang codes as Google reads them: ISO 639-1, then optionally ISO 15924, then optionally ISO 3166-1."""

import json
import re
from functools import cache, lru_cache

X_DEFAULT = "x-default"

_SHAPE = re.compile(r"([a-z]+)(?:-([a-z]{4}))?(?:-([a-z0-9]{2,3}))?")
# Country codes that are often written for the language, and withdrawn language codes.
_MEANT_LANGUAGE = {"cn": "zh", "jp": "ja", "dk": "da", "gr": "el", "cz": "cs", "ua": "uk", "vn": "vi"}
_MEANT_LANGUAGE |= {"iw": "he", "in": "id", "ji": "yi", "fil": "tl"}


def spell_code(code: str) -> str:
    """Spell a locale code in the conventional way: `zh_cn` gives `zh-CN`."""
    if code.strip().lower() == X_DEFAULT:
        return X_DEFAULT
    language, *rest = code.strip().replace("_", "-").split("-")
    return "-".join([language.lower(), *(part.title() if len(part) == 4 else part.upper() for part in rest)])


def language_of(code: str) -> str:
    """Give a code without its script and region. `x-default` stays whole."""
    return code if code == X_DEFAULT else code.partition("-")[0]


@lru_cache(maxsize=4096)
def code_fault(code: str) -> str | None:
    """Explain why `code` is not a language's hreflang value, with the fix. Return None if it is, in any letter case."""
    import pycountry

    if "_" in code:
        fixed = spell_code(code)
        return code_fault(fixed) or f'"{code}" needs a hyphen, not an underscore. Use "{fixed}".'
    shape = _SHAPE.fullmatch(code.lower()) if code.isascii() else None
    if not shape:
        shown = json.dumps(code[:40], ensure_ascii=False)
        return f'{shown} is not a language with an optional script and region, such as "en", "pt-BR" or "zh-Hant".'
    language, script, region = shape.groups()
    if language not in _languages().values():
        meant = _MEANT_LANGUAGE.get(language) or _languages().get(language)
        fix = f' Use "{spell_code(meant + code[len(language) :])}".' if meant else ""
        return f'"{code}" does not start with a two-letter ISO 639-1 language.{fix}'
    if script and not pycountry.scripts.get(alpha_4=script):
        return f'"{code}" has no ISO 15924 script. Use one such as "Hans", "Hant" or "Latn", or leave it out.'
    if region and not pycountry.countries.get(alpha_2=region):
        bare = spell_code(code[: -len(region) - 1])
        if region == "uk":
            return f'"{code}" has the reserved region "UK". Use "{bare}-GB".'
        kind = "names a group of countries" if region.isdigit() or region in ("eu", "un") else "has an unknown region"
        return f'"{code}" {kind}, and hreflang takes only ISO 3166-1 countries. Use "{bare}", or one code a country.'
    return None


@cache
def _languages() -> dict[str, str]:
    """Map the three-letter code and the English name of each language to its two-letter code."""
    import pycountry

    known = [language for language in pycountry.languages if hasattr(language, "alpha_2")]
    return {name: language.alpha_2 for language in known for name in (language.alpha_3, language.name.lower())}
