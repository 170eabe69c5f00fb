"""An entry whose URL has a character that must be encoded."""

from urllib.parse import urlsplit

from sitecanon.audit.check import SITEMAP_MODES, Check, Query, Values
from sitecanon.quoting import literal
from sitecanon.urls.keys import url_key

_HOST = r"(?i)^https?://(?:[^/?#]*@)?([^/?#]*)"
_UNENCODED = r"[^-A-Za-z0-9._~!$&'()*+,;=:@/?#\[\]%]|%[0-9A-Fa-f]?(?:[^0-9A-Fa-f]|$)"
_CHARACTER_NAMES = {" ": "a space", "`": "a backtick"}


def _describe_host(values: Values) -> str:
    punycode = urlsplit(url_key(f"https://{values['host']}/") or "").netloc
    return f'the host "{values["host"]}", which must be written in Punycode, as "{punycode}"'


def _describe_character(values: Values) -> str:
    character = _CHARACTER_NAMES.get(values["character"], f'"{values["character"]}"')
    return f"{character}, which must be percent-encoded"


CHECK = Check(
    code="loc-not-encoded",
    severity="error",
    subject="loc",
    title="Unencoded URL in the sitemap",
    message="The address holds {}.",
    why="Crawlers may read the address differently, or skip it.",
    fix="Write the address in ASCII: the path /über becomes /%C3%BCber, and the host über.de xn--ber-goa.de.",
    queries=[
        Query(
            modes=SITEMAP_MODES,
            sql=f"""
                SELECT file, line, clipped(loc) AS url, regexp_extract(loc, {literal(_HOST)}, 1) AS host
                FROM locs WHERE NOT plain AND absolute AND regexp_matches(host, '[^[:ascii:]]')
            """,
            detail=_describe_host,
        ),
        Query(
            modes=SITEMAP_MODES,
            sql=f"""
                SELECT file, line, clipped(loc) AS url,
                    left(regexp_extract(regexp_replace(loc, {literal(_HOST)}, ''), {literal(_UNENCODED)}), 1)
                        AS character
                FROM locs WHERE NOT plain AND character <> ''
            """,
            detail=_describe_character,
        ),
    ],
)
