"""URL patterns with one splat (`*`) and any placeholders (`:name`)."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate
from typing import Generic, TypeVar

from sitecanon.urls.encoding import tidy_escapes
from sitecanon.urls.keys import after_origin

_ORIGIN = re.compile(r"https?://[^/]+", re.IGNORECASE)
# Only at the start of a segment or of a host's label, so that /wiki/Special:Search and a port are plain text.
_PATH_WILDCARD = re.compile(r"(\*|(?<=/):[A-Za-z]\w*)")
_HOST_WILDCARD = re.compile(r"(\*|(?<=[/.]):[A-Za-z]\w*)")
_REFERENCE = re.compile(r":[A-Za-z]\w*")

Rule = TypeVar("Rule")


class PatternError(ValueError):
    """Its text says what is wrong with the pattern, as a clause."""


class SplatPattern:
    def __init__(self, text: str) -> None:
        """Parse a path or an absolute URL. Raises PatternError."""
        origin = _ORIGIN.match(text)
        if not (origin or text.startswith("/")):
            raise PatternError("its URL starts with neither / nor https://")
        if text.count("*") > 1:
            raise PatternError("its URL has more than one *")
        if "#" in text:
            raise PatternError("its URL has a fragment, which no server sees")
        self.text = text
        self._origin = origin[0].lower() if origin else ""
        self._path = tidy_escapes(text[len(self._origin) :])
        self._wildcards = _HOST_WILDCARD.findall(self._origin) + _PATH_WILDCARD.findall(self._path)

    @property
    def is_exact(self) -> bool:
        return not self._wildcards

    @property
    def folder(self) -> str:
        """The longest path, without a trailing slash, at or below which every match lies."""
        start, *rest = _PATH_WILDCARD.split(self._path.partition("?")[0])
        return start.rpartition("/")[0] if rest else start.rstrip("/")

    def matches(self, url: str) -> bool:
        """Tell whether a `url_key` matches. As on Netlify, a trailing slash makes no difference."""
        return self._match(url) is not None

    def fill(self, target: str, url: str) -> str:
        """Put the parts of a matching URL in place of `:splat` and the placeholders in `target`.

        The URL's query is passed on, unless the pattern or the target has one.
        """
        match = self._match(url)
        assert match
        names = [":splat" if name == "*" else name for name in self._wildcards]
        values = dict(zip(names, match.groups(), strict=True))
        filled = _REFERENCE.sub(lambda name: values.get(name[0], name[0]), target)
        _, mark, query = url.partition("?")
        if "?" in self._path or "?" in filled:
            return filled
        return filled.partition("#")[0] + mark + query

    def _match(self, url: str) -> re.Match[str] | None:
        return self._regex.fullmatch(url if "?" in self._path else url.partition("?")[0])

    @cached_property
    def _regex(self) -> re.Pattern[str]:
        origin = _as_regex(_HOST_WILDCARD.split(self._origin), splat="([^/]*)", placeholder="([^/.]+)")
        path = self._path if self._path.endswith("*") else self._path.rstrip("/")
        path = _as_regex(_PATH_WILDCARD.split(path), splat="(.*)", placeholder="([^/]+)")
        return re.compile(f"{origin or 'https?://[^/]++'}{path}/?")


class PatternIndex(Generic[Rule]):
    """Finds a URL's rules without trying each of them."""

    def __init__(self, rules: Iterable[tuple[SplatPattern, Rule]]) -> None:
        self._by_folder: dict[str, list[tuple[int, SplatPattern, Rule]]] = defaultdict(list)
        for position, (pattern, rule) in enumerate(rules):
            self._by_folder[pattern.folder].append((position, pattern, rule))

    def matching(self, url: str) -> list[Rule]:
        """List the rules that match a `url_key`, in their given order."""
        segments = after_origin(url).partition("?")[0].split("/")
        folders = accumulate(segments, "{}/{}".format)
        candidates = sorted(entry for folder in folders for entry in self._by_folder.get(folder, ()))
        return [rule for _, pattern, rule in candidates if pattern.matches(url)]

    def first(self, url: str) -> Rule | None:
        return next(iter(self.matching(url)), None)


def _as_regex(parts: list[str], splat: str, placeholder: str) -> str:
    """Write the regular expression for a pattern that was split at its wildcards: text, wildcard, text and so on."""
    pieces = [re.escape(parts[0])]
    for wildcard, text in zip(parts[1::2], parts[2::2], strict=True):
        pieces += [splat if wildcard == "*" else placeholder, re.escape(text)]
    return "".join(pieces)
