"""One URL pattern, and what it captures from a request."""

import re
from dataclasses import dataclass
from functools import cached_property

from sitecanon.policy.request import Request
from sitecanon.rules.model import Route
from sitecanon.rules.schema.locales import Locale
from sitecanon.urls.columns import Probe, is_digits
from sitecanon.urls.encoding import decode, encode, normal_path
from sitecanon.urls.stored import parameter_keys, query_pairs
from sitecanon.urls.template import PAGE_NUMBER, Placeholder, Template

_MAX_PAGE_DIGITS = 15


@dataclass(frozen=True, eq=False)
class UrlPattern:
    """One template of a route, on one origin and under one prefix, for first pages or for later ones."""

    route: Route
    template: Template
    paged: bool
    row_locale: Locale
    """The locale whose rows it names."""
    locale: Locale
    """The locale of the page that it leads to."""
    redirect_reason: str = ""
    """Why a request redirects to `locale`. It is empty for one of that locale's own paths."""
    origin: str = ""
    """The origin on which it is requested. Empty for the site's origin."""
    by_parameters: bool = False
    """For a stored URL: whether it names the rows that have a query, or the others."""

    @cached_property
    def has_query(self) -> bool:
        return self.by_parameters or bool(self.template.query)

    @cached_property
    def is_later_template(self) -> bool:
        """Whether the template is `pages.path`, which takes no suffix."""
        return bool(self.paged and self.route.suffix and self.route.suffix.whole)

    @property
    def is_final(self) -> bool:
        """Whether the first row that it finds ends the search. Stored URLs and `pages.path` compete with others."""
        return not (self.is_later_template or self.template.is_stored)

    @property
    def misreads_own_urls(self) -> bool:
        """Whether a parameter of a first page's own URL may be taken for the page number."""
        suffix = self.route.suffix
        if not suffix or suffix.whole:
            return False
        return self.by_parameters or suffix.parameter in dict(self.template.query)

    @cached_property
    def regex(self) -> str:
        """The regex of the path, with one group for each placeholder and one for the page number."""
        suffix = self.route.suffix
        return self.template.regex + (suffix.regex if self.paged and suffix and not suffix.whole else "")

    @property
    def key_groups(self) -> list[int]:
        """The groups of `regex`, from 0, that capture exactly a key of their placeholder."""
        inexact = {shared.key for shared in self.template.shared_segments}
        return [
            index
            for index, placeholder in enumerate(self._groups)
            if not (placeholder is PAGE_NUMBER or placeholder.decorative or index in inexact or self.template.is_stored)
        ]

    @cached_property
    def slash(self) -> bool:
        """Whether the pattern's URLs end in a slash."""
        suffix = self.route.suffix
        return suffix.slash if self.paged and suffix and suffix.slash is not None else self.template.slash

    @cached_property
    def _groups(self) -> list[Placeholder]:
        groups = [part for part in self.template.path if isinstance(part, Placeholder)]
        return [*groups, PAGE_NUMBER] if self.paged and not self.is_later_template else groups

    @cached_property
    def _compiled(self) -> re.Pattern[str]:
        return re.compile(self.regex)

    def match(self, request: Request, path: str, lower: bool) -> "Match | None":
        """Match `path`, which is the request's own or a shortened one, and the request's query."""
        if self.template.is_stored:
            return self._match_stored(request, path, lower)
        path_match = self._compiled.fullmatch(path)
        if not path_match:
            return None
        if self.route.exact_slash and path and request.slash != self.slash:
            return None
        values: list[tuple[Placeholder, str]] = list(zip(self._groups, path_match.groups(), strict=True))
        if self.template.query:
            query_values = self._match_query(request, lower)
            if query_values is None:
                return None
            values += query_values
        shared = {segment.key: segment.candidates(path_match) for segment in self.template.shared_segments}
        captured = []
        probes = []
        page_label = None
        for index, (placeholder, text) in enumerate(values):
            if placeholder is PAGE_NUMBER:
                page_label = text
                continue
            captured.append(text)
            if placeholder.decorative:
                continue
            if index in shared:
                alternatives = _accepted_probes(placeholder, shared[index])
            else:
                alternatives = _decodable_probes(placeholder, text)
            if not alternatives:
                return None
            probes.append(alternatives)
        return self._make_match(request, captured, probes, page_label)

    def _match_query(self, request: Request, lower: bool) -> list[tuple[Placeholder, str]] | None:
        """Pair each placeholder of the template's query with the request's value. Return None if one does not fit."""
        values = []
        for name, part in self.template.query:
            value = next(iter(request.values(name)), "")
            value = encode(value.lower() if lower else value)
            if isinstance(part, str):
                if decode(value) != decode(part):
                    return None
                continue
            if part.segments != (1, 1):
                value = value.replace("%2F", "/").strip("/")
            if not (part.decorative or re.fullmatch(part.regex, value)):
                return None
            values.append((part, value))
        return values

    def _match_stored(self, request: Request, path: str, lower: bool) -> "Match | None":
        """Match a template that is one stored URL: the keys are the request's path, with any `by_parameters` query."""
        page_label = None
        if self.paged:
            path_match = self._compiled.fullmatch(path)
            if not path_match:
                return None
            first_path = path_match[1]
            page_label = path_match[2]
            keys = [first_path + "/", first_path] if first_path else ["/"]
        else:
            keys = [normal_path(request.spelled, lower)]
        if self.by_parameters:
            suffix = self.route.suffix
            page_parameter = suffix.parameter if suffix and not suffix.whole else None
            pairs = [pair for pair in query_pairs(request.query) if pair.split("=")[0] != page_parameter]
            keys = parameter_keys(keys[0], pairs)
        column = self.template.placeholders[0].columns[0]
        probes = [(column, key) for key in keys]
        return self._make_match(request, keys[:1], [probes], page_label) if probes else None

    def _make_match(
        self, request: Request, captured: list[str], probes: list[list[Probe]], page_label: str | None
    ) -> "Match":
        """Make the match, with the number of the page that is asked for.

        `page_label` is the page number as the path writes it. Without one, the query may hold it.
        """
        suffix = self.route.suffix
        if not suffix:
            return Match(self, captured, probes, 1)
        if page_label is None and request.query and not suffix.whole and (suffix.in_query or self.has_query):
            page_label = next(iter(request.values(suffix.parameter)), "")
        if not page_label:
            return Match(self, captured, probes, 1)
        is_number = is_digits(page_label) and len(page_label) <= _MAX_PAGE_DIGITS
        number = int(page_label) + 1 - suffix.first if is_number else 0
        return Match(self, captured, probes, number, is_numbered=True)


@dataclass(slots=True)
class Match:
    """What a pattern captured from a request."""

    pattern: UrlPattern
    captured: list[str]
    """The text of each of the template's placeholders."""
    probes: list[list[Probe]]
    """For each placeholder that identifies the row, the alternatives of which a row must satisfy one."""
    number: int
    """The page asked for, from 1; 0 where that is no page number."""
    ignored: str = ""
    """The suffix that was left out to get this match."""
    is_numbered: bool = False
    """Whether the request gives a page number."""

    @property
    def fits(self) -> bool:
        """Whether the URL has the route's form, `pattern` included. A stored URL has no form apart from its row."""
        if self.pattern.template.is_stored:
            return False
        return all(any(map(_is_accepted, alternatives)) for alternatives in self.probes)


def _decodable_probes(placeholder: Placeholder, text: str) -> list[Probe]:
    """Make the placeholder's probes for captured text, or none where its escapes cannot be decoded."""
    try:
        if "%" in text:
            decode(text)
    except ValueError:  # A literal within a segment can cut an escape in two.
        return []
    return placeholder.probes(text)


def _accepted_probes(placeholder: Placeholder, texts: list[str]) -> list[Probe]:
    """Make the probes for each text that a placeholder's key may be, and keep those that its columns accept."""
    return [probe for text in texts for probe in _decodable_probes(placeholder, text) if _is_accepted(probe)]


def _is_accepted(probe: Probe) -> bool:
    column, key = probe
    return column.type.accepts(key)
