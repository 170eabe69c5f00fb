"""`urls.listed.absolute_url` in SQL."""

import re
from collections.abc import Callable

from sitecanon.pages.sql.query import Cell, first_case
from sitecanon.quoting import literal

BEYOND_ASCII = r"\x{A1}-\x{167F}\x{1681}-\x{1FFF}\x{2010}-\x{2027}\x{2030}-\x{205E}\x{3001}-\x{D7FF}\x{FF01}-\x{10FFFF}"
"""Characters that trimming keeps, and that `url_encode` writes as encodeURIComponent does."""

# No segment is empty or starts with a dot.
_PATH = "(?:/|(?:/{first}{other}*)+/?)"
# Its escapes are in upper case, and of characters that need one.
_FINAL = "(?:[A-Za-z0-9_~!$&()*+,;=:@-]|%(?:[89A-F][0-9A-F]|2[0-9A-CF]|3[A-F]))"
ENCODED_PATH = _PATH.format(first=_FINAL, other=f"(?:{_FINAL}|[.])") + f"(?:[?](?:{_FINAL}|[./])+)?"
"""A path and query that normalising leaves as they are."""
RAW_PATH = _PATH.format(first=f"[A-Za-z0-9_~{BEYOND_ASCII}-]", other=f"(?: *[A-Za-z0-9_~{BEYOND_ASCII}.-])")
"""A path that needs nothing but `encode_path`."""
ORIGIN = r"https?://(?:[a-z0-9]+(?:-[a-z0-9]+)*\.)+[a-z]+"


def encode_path(text: Cell | str) -> str:
    """Write SQL that percent-encodes a path, apart from its slashes."""
    return f"replace(url_encode({text}), '%2F', '/')"


def absolute_url(cell: Cell, origin: str, read: Callable[[str, str], str | None]) -> str:
    """Write SQL for the cell as an absolute URL, with a path taken to be on `origin`. `read` reads what SQL cannot."""
    cases = [
        (cell.matches(f"(?:{ORIGIN}|{re.escape(origin)}){ENCODED_PATH}"), cell.sql),
        (cell.matches(ENCODED_PATH), f"{literal(origin)} || {cell}"),
        (cell.matches(ORIGIN + RAW_PATH), f"replace({encode_path(cell)}, '%3A', ':')"),
        (cell.matches(RAW_PATH), f"{literal(origin)} || {encode_path(cell)}"),
    ]
    return first_case(cases, cell.python(read))
