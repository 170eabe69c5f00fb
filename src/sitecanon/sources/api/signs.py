"""Finding the signs that an API has more rows, in an answer's envelope and headers.

APIs agree on no names, so a name is judged by its words. `totalDocs` and `X-Total-Count` count rows. `total_views`
and `rate_limit.total` count something else.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from typing import Any

from sitecanon.urls.cells import cell, read_integer

KeyPath = tuple[str, ...]

_DEPTH = 8
_NUMBER_OR_ZONE = re.compile(r"(?:none|null|z|utc|gmt)?[-+0-9:.]*", re.IGNORECASE)


class Meaning(Enum):
    MORE = auto()
    """A flag that says there are more rows, or a count of those that remain."""
    NO_MORE = auto()
    LINK = auto()
    CURSOR = auto()
    TOTAL = auto()
    PAGES = auto()
    PAGE_SIZE = auto()
    PAGE = auto()
    OFFSET = auto()


@dataclass(frozen=True)
class Sign:
    meaning: Meaning
    path: KeyPath
    number: int = 0
    in_header: bool = False

    @property
    def name(self) -> str:
        return ".".join(self.path)

    def is_near(self, path: KeyPath) -> bool:
        """Tell whether this may describe the same list as the value at `path`, and not a list beside it."""
        return all(mine == theirs for mine, theirs in zip(self.path[:-1], path[:-1], strict=False))


@lru_cache(4096)
def words(name: str) -> frozenset[str]:
    """Split a name in any style into its words, each in lower case and in the singular."""
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name).lower()
    spaced = re.sub(
        r"\b(total|next|has|num)(?=page|count|item|result|row|record|link|cursor|more|next)", r"\1 ", spaced
    )
    return frozenset(re.sub(r"(?<=..)ies$", "y", word).removesuffix("s") for word in re.findall("[a-z]+", spaced))


_PREFIXES = words("x wp ms odata hydra opensearch api pagination paging meta")
_ROWS = words("items results rows records entries docs documents elements objects hits matches data nodes edges values")
_ROWS |= words("resources entities list collection content set")
_CONTENT = words("posts articles products stories assets urls news events listings jobs videos books recipes")
_COUNTING = words("total count nb num found")
_QUALIFIERS = words("number of all full overall estimated approximate filter filtered matching matched available max")
_QUESTION = words("has have is are there was can load fetch exists page available to of in")
_LINKING = words("page url uri link href path query params cursor token marker key id offset start skip after from")
_LINKING |= words("index position number num no continuation batch chunk slice str max since scroll partition search")
_CURSORS = words("cursor continuation continue marker bookmark after scroll resumption evaluated")
_BACKWARDS = words("previous prev before start first current self sync delta retry expires")
# Objects whose numbers and cursors are not about the list.
_ELSEWHERE = words("rate ratelimit quota usage cost credits throttle billing timing time duration performance debug")
_ELSEWHERE |= words("shards clusters cache storage memory facets aggregations includes included price amount revenue")
_ELSEWHERE |= words("views visits likes downloads comments reviews ratings followers users author words bytes requests")


def signs_in(body: Any, rows: KeyPath, headers: Mapping[str, str], nouns: Iterable[str]) -> list[Sign]:
    """`rows` is the path of the rows, which are not searched. `nouns` are names that the rows may go by."""
    own = _ROWS.union(*map(words, (*nouns, *rows)))
    if not rows or words(rows[-1]) <= _ROWS:
        own |= _CONTENT
    signs = [sign for path, value in _envelope(body, (), rows, own) if (sign := _sign(path, value, own))]
    if Meaning.PAGE_SIZE in (meanings := {sign.meaning for sign in signs}) and Meaning.TOTAL not in meanings:
        # Beside a page's size, a total of anything that is not known to be something else is likely the rows'.
        totals = {path: value for path, value in _envelope(body, (), rows, own) if type(value) is int}
        signs += [Sign(Meaning.TOTAL, path, number) for path, number in totals.items() if _is_some_total(path[-1])]
    for name, value in headers.items():
        if name.lower() == "content-range" and (total := read_integer(value.rpartition("/")[2])):
            signs += [] if value.startswith("bytes") else [Sign(Meaning.TOTAL, (name,), total, in_header=True)]
        elif name.lower() != "content-length" and (sign := _sign((name,), value, own)):
            signs.append(Sign(sign.meaning, sign.path, sign.number, in_header=True))
    return signs


def names_what_follows(path: KeyPath) -> bool:
    """Tell whether a path is named like a next link or cursor."""
    return any(_is_next(words(key), _ROWS) or _is_cursor(words(key)) for key in path[-2:])


def _envelope(value: Any, path: KeyPath, rows: KeyPath, own: frozenset[str]) -> Iterator[tuple[KeyPath, Any]]:
    if path == rows or len(path) > _DEPTH:
        return
    if isinstance(value, dict):
        if path and value and "evaluated" in words(path[-1]):  # DynamoDB's cursor is an object.
            yield path, cell(value)
        elif not path or rows[: len(path)] == path or not (words(path[-1]) - own) & _ELSEWHERE:
            for key, inner in value.items():
                yield from _envelope(inner, (*path, key), rows, own)
    elif isinstance(value, list):  # Links in the style of Atom: [{"rel": "next", "href": "..."}].
        for link in value:
            if isinstance(link, dict) and "next" in (link.get("rel"), link.get("relation")):
                yield (*path, "next"), link.get("href") or link.get("url") or link.get("uri")
    else:
        yield path, value


def _sign(path: KeyPath, value: Any, own: frozenset[str]) -> Sign | None:
    key, holder = words(path[-1]) - _PREFIXES, words(path[-2]) - _PREFIXES if path[1:] else frozenset()
    text = cell(value).strip()
    number = None if isinstance(value, bool) else read_integer(text)
    flag = value if isinstance(value, bool) else {"true": True, "false": False}.get(text.lower())
    if flag is None and number in (0, 1) and key & words("has is more"):
        flag = bool(number)
    if flag is not None:
        meaning = _flag_meaning(key, flag, own)
    elif _is_next(key, own) or _is_cursor(key) or (key <= _LINKING and _is_next(holder, own)):
        meaning = _next_meaning(text, number)
    elif key == {"offset"} and not _NUMBER_OR_ZONE.fullmatch(text):  # Airtable's cursor.
        meaning = Meaning.CURSOR
    else:
        meaning = None if number is None else _number_meaning(path, key, holder, number, own)
    return Sign(meaning, path, number or 0) if meaning else None


def _is_some_total(key: str) -> bool:
    return "total" in words(key) and key.endswith("s") and not words(key) & (_ELSEWHERE | words("pages ms seconds"))


def _is_next(key: frozenset[str], own: frozenset[str]) -> bool:
    return bool(key & {"next", "more"}) and key <= {"next", "more", *_LINKING, *_PREFIXES, *own}


def _is_cursor(key: frozenset[str]) -> bool:
    return (bool(key & _CURSORS) or key >= {"page", "token"}) and key <= {
        "end",
        "last",
        *_CURSORS,
        *_LINKING,
    } - _BACKWARDS


def _next_meaning(text: str, number: int | None) -> Meaning | None:
    if text.lower() in ("", "null", "none") or (number is not None and number <= 0):
        return None
    return Meaning.LINK if re.match(r"https?://|/|[^=]*\?", text) else Meaning.CURSOR


def _flag_meaning(key: frozenset[str], flag: bool, own: frozenset[str]) -> Meaning | None:
    subject = key - _QUESTION - own
    if subject & {"more", "next"} and (len(subject) == 1 or key & words("has")):
        return Meaning.MORE if flag else Meaning.NO_MORE
    if subject and subject <= words("last final end stream reached"):
        return Meaning.NO_MORE if flag else Meaning.MORE
    # The opposite of these may be about something else, such as a search that did not time out.
    if subject & words("truncated incomplete partial remaining additional") or subject >= {"exceeded", "transfer"}:
        return Meaning.MORE if flag else None
    return Meaning.MORE if subject and subject <= words("done complete finished") and not flag else None


def _number_meaning(
    path: KeyPath, key: frozenset[str], holder: frozenset[str], number: int, own: frozenset[str]
) -> Meaning | None:
    plural = path[-1].lower().endswith("pages")
    if "page" in key and key - {"page"} <= {"last", *_COUNTING, *_QUALIFIERS}:
        return Meaning.PAGES if plural or key & {"last", "max", *_COUNTING} - {"num"} else Meaning.PAGE
    if path[-2:-1] == ("pages",) and key <= {"total", "count", "last"}:
        return Meaning.PAGES
    if key & {"remaining", "left"} and key - {"remaining", "left", "page"} <= own | _COUNTING:
        return Meaning.MORE if number > 0 else None
    counted = key | holder if key == {"value"} else key  # Elasticsearch has hits.total.value.
    if counted - _QUALIFIERS - _COUNTING - {"size"} <= own and (counted & _COUNTING or counted >= {"number", "of"}):
        return Meaning.TOTAL
    if key in ({"hit"}, {"matche"}):
        return Meaning.TOTAL
    if key in ({"limit"}, {"per", "page"}, {"page", "size"}) or (
        key > {"per", "page"} and key - {"per", "page"} <= own
    ):
        return Meaning.PAGE_SIZE
    if key in ({"offset"}, {"skip"}, {"start"}):
        return Meaning.OFFSET
    return Meaning.PAGE if key == {"current", "page"} else None
