"""Trimming and percent-encoding with JavaScript's semantics, so that a front end builds the same URLs."""

import re
from unicodedata import normalize
from urllib.parse import quote, unquote

# What String.prototype.trim removes (ECMA-262, WhiteSpace and LineTerminator), which is not str.strip's set.
SPACES = "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(map(chr, range(0x2000, 0x200B)))
# Lone surrogates have no UTF-8 form.
CONTROLS = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")
# RFC 3986, section 3.3: allowed in a path segment, though encodeURIComponent escapes them.
DELIMITERS = "$&+,:;=@"
# Reserved in RFC 3986, though encodeURIComponent leaves them as they are.
MARKS = "!*'()"

_UNRESERVED = re.compile(r"[A-Za-z0-9._~-]*")
_PLAIN_PATH = re.compile(r"[A-Za-z0-9/._~-]*")
_NON_ASCII_ESCAPES = re.compile("(?:%[89A-F][0-9A-F])+")
_STRAY_PERCENT = re.compile(r"%(?![0-9A-Fa-f]{2})")
_ESCAPE = re.compile(r"%([0-9A-Fa-f]{2})")
_TAIL = "%[89ab][0-9a-f]"
_ESCAPED_CHARACTER = re.compile(
    f"%[0-7][0-9a-f]|%[cd][0-9a-f]{_TAIL}|%e[0-9a-f](?:{_TAIL}){{2}}|%f[0-4](?:{_TAIL}){{3}}", re.IGNORECASE | re.ASCII
)


def trim(text: str) -> str:
    return text.strip(SPACES)


def encode(text: str) -> str:
    """Percent-encode text as JavaScript's encodeURIComponent does."""
    return text if _UNRESERVED.fullmatch(text) else quote(text, safe=MARKS, errors="replace")


def decode(escaped: str) -> str:
    """Decode text as decodeURIComponent does. Raises ValueError for a stray `%` or bytes that are not UTF-8."""
    if _STRAY_PERCENT.search(escaped):
        raise ValueError("a % that starts no escape")
    return unquote(escaped, errors="strict")


def decode_text(escaped: str) -> str:
    """Decode text as `decode` does, and refuse control characters too. The error names what `escaped` holds."""
    if "%" not in escaped:
        return escaped
    try:
        text = decode(escaped)
    except ValueError:
        raise ValueError("an escape that is not valid UTF-8") from None
    if CONTROLS.search(text):
        raise ValueError("an escaped control character")
    return text


def normal_path(path: str, lower: bool = False) -> str:
    """Encode each segment of a path as encodeURIComponent would. Raises ValueError as `decode_text` does."""
    if _PLAIN_PATH.fullmatch(path):
        return path.lower() if lower else path
    segments = map(decode_text, path.split("/"))
    return "/".join([encode(segment.lower() if lower else segment) for segment in segments])


def decode_non_ascii(escaped: str) -> str:
    """Decode the upper-case escapes of non-ASCII characters, and leave the others."""
    return _NON_ASCII_ESCAPES.sub(lambda run: decode_stored(run[0]), escaped)


def unicode_forms(key: str) -> list[str]:
    """List `key`, then its composed (NFC) and decomposed (NFD) forms where they differ."""
    text = decode_non_ascii(key)
    forms = () if text.isascii() else (normalize("NFC", text), normalize("NFD", text))
    return list(dict.fromkeys([key, *map(encode_url, forms)]))


def decode_stored(text: str) -> str:
    """Decode the escapes that are valid UTF-8 and keep the rest as text, as in `100%-coton`."""
    return _ESCAPED_CHARACTER.sub(_decode_character, text) if "%" in text else text


def _decode_character(escaped: re.Match[str]) -> str:
    try:
        return decode(escaped[0])
    except ValueError:
        return escaped[0]


def encode_url(url: str) -> str:
    """Encode what may not stand in a URL, once, and leave its structure and its escapes alone."""
    return quote(_STRAY_PERCENT.sub("%25", url), safe=f"%/?#[]!*'(){DELIMITERS}", errors="replace")


def tidy_escapes(path: str) -> str:
    """Normalise the escapes of a path and query: upper-case, and none that is needless (RFC 3986, section 6.2.2)."""
    return _ESCAPE.sub(_tidy_escape, encode_url(path)).replace("[", "%5B").replace("]", "%5D")


def _tidy_escape(escape: re.Match[str]) -> str:
    character = chr(int(escape[1], 16))
    return character if _UNRESERVED.fullmatch(character) else escape[0].upper()


def lower_escapes(escaped: str) -> str:
    return _ESCAPE.sub(lambda escape: escape[0].lower(), escaped)
