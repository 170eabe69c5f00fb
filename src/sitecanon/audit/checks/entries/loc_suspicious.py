"""An entry whose URL is valid, but was probably not meant."""

import re

from sitecanon.audit.check import SITEMAP_MODES, Check, Query, Values
from sitecanon.quoting import literal

_OPENING = r"(?:\[|%5B)"
_CLOSING = r"(?:\]|%5D)"
_SUSPICIONS = {
    "a user name or password": r"^https?://[^/?#]*@",
    "a fragment, which crawlers drop": "#",
    'a double slash, "//"': r"^https?://[^?#]*//",
    "an escape that is encoded twice": r"%25(?:2[0-9A-CF]|3[A-F]|40|5[B-E]|7[B-D]|[C-F][0-9A-F]%25[89AB][0-9A-F])",
    'an XML entity such as "&amp;", so it was escaped twice': r"&(?:amp|apos|quot|lt|gt);",
    "a template's placeholder": (
        rf"[/=](?:{_OPENING}{{1,2}}(?:[-a-z_.]|%20){{1,40}}{_CLOSING}{{1,2}}|:[a-z_]{{2,40}})(?:[/?&.]|$)"
        r"|(?:\{|%7B)(?:[-a-z_. ]|%20){1,40}(?:\}|%7D)"
    ),
    "a tracking or session parameter": (
        r"[?&;](?:utm_[a-z]{1,20}|[gdy]clid|fbclid|msclkid|mc_[ce]id|igshid|srsltid|_ga|_gl|phpsessid|jsessionid)="
    ),
}
_ANY_SUSPICION = f"(?i){'|'.join(_SUSPICIONS.values())}"


def _describe(values: Values) -> str:
    found = (what for what, pattern in _SUSPICIONS.items() if re.search(pattern, values["loc"], re.IGNORECASE))
    return " and ".join(found)


CHECK = Check(
    code="loc-suspicious",
    severity="warning",
    subject="loc",
    title="Suspicious URL in the sitemap",
    message="The address holds {}.",
    why="That is usually a slip in a template, and names a page that is missing or a duplicate.",
    fix="List the page's own address: escaped once, with no fragment, password, placeholder or tracking.",
    queries=[
        Query(
            modes=SITEMAP_MODES,
            sql=f"""
                SELECT file, line, clipped(loc) AS url, loc
                FROM locs WHERE regexp_matches(loc, {literal(_ANY_SUSPICION)})
            """,
            detail=_describe,
        ),
    ],
)
