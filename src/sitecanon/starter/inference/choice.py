"""Choosing the routes that together explain the sample, and saying of each whether the evidence is enough."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from sitecanon.plurals import counted
from sitecanon.starter.inference.candidates import Candidate
from sitecanon.starter.inference.fits import Fit, fit
from sitecanon.starter.inference.sitemap import ListedEntry, PresentSitemap
from sitecanon.starter.inference.templates import template_regex
from sitecanon.starter.names import last_word, stem

# What a route may add to the URLs that it explains: in all, and of rows that are older than the sitemap.
_MAX_ADDED_SHARE = 0.05
_MAX_OLDER_SHARE = 0.01
_RIVAL_SHARE = 0.9
"""A candidate that explains this much of what the best does is its rival."""
_MIN_TELLING_DATES = 3
_MIN_TELLING_IDS = 10


@dataclass(frozen=True)
class Choice:
    fit: Fit
    doubt: str = ""
    """Why the route is to be commented out, as a sentence."""

    @property
    def is_chance(self) -> bool:
        """Whether nothing shows that the table has to do with the site at all."""
        return bool(self.doubt) and not self.fit.candidate.has_text


def choose_routes(
    candidates: Sequence[Candidate], sample: Collection[ListedEntry], sitemap: PresentSitemap
) -> list[Choice]:
    """Take the sure route that explains the most, again and again. Then offer doubtful ones for what is left."""
    fit_of = cache(lambda candidate: fit(candidate, sitemap))
    unexplained = set(sample)
    chosen: list[Choice] = []
    doubtful: list[Choice] = []
    waiting = list(candidates)
    while True:
        rivals = _best_and_rivals(waiting, unexplained)
        if not rivals:
            return [*chosen, *_worth_showing(doubtful, unexplained)]
        judged = _judge([fit_of(candidate) for candidate in rivals], unexplained, chosen)
        sure = next((choice for choice in judged if not choice.doubt), None)
        if sure:
            chosen.append(sure)
            unexplained -= sure.fit.candidate.entries
            waiting.remove(sure.fit.candidate)
        else:
            doubtful += judged
            waiting = [candidate for candidate in waiting if candidate not in rivals]


def too_many_added(added: int, explained: int, older_share: float) -> str:
    """Give the doubt about a route that adds so many URLs, if there is one."""
    has_older = round(added * older_share) > max(_MAX_OLDER_SHARE * explained, 1)
    if added <= _MAX_ADDED_SHARE * explained and not has_older:
        return ""
    counts = f"It explains {counted(explained, 'URL')} and would add {added:,}"
    if older_share:
        return f"{counts}, and no simple condition tells those rows apart. They may be private."
    return f"{counts}. Those rows are the newest, so if the sitemap is only old, the route is right."


def _best_and_rivals(candidates: Sequence[Candidate], unexplained: set[ListedEntry]) -> list[Candidate]:
    """List the candidates that explain about the most. Those with a text go before those with only numbers."""
    gains = {candidate: len(candidate.entries & unexplained) for candidate in candidates}
    best = max(gains.values(), default=0)
    rivals = [candidate for candidate, gain in gains.items() if gain and gain >= _RIVAL_SHARE * best]
    return [candidate for candidate in rivals if candidate.has_text] or rivals


def _judge(rivals: Sequence[Fit], unexplained: set[ListedEntry], chosen: Sequence[Choice]) -> list[Choice]:
    """Give each rival its doubt, and put the best first."""
    scores = sorted((_score(fit, unexplained) for fit in rivals), reverse=True)
    runner_up = scores[1] if len(scores) > 1 else -1
    ranked = sorted(rivals, key=lambda fit: _rank(fit, unexplained, chosen), reverse=True)
    return [Choice(fit, _doubt(fit, runner_up, unexplained, chosen)) for fit in ranked]


def _score(fit: Fit, unexplained: set[ListedEntry]) -> float:
    """Count the new entries that a route explains, less a share for the URLs that it would add."""
    return len(fit.entries & unexplained) * len(fit.entries) / max(len(fit.entries) + fit.added, 1)


def _rank(fit: Fit, unexplained: set[ListedEntry], chosen: Sequence[Choice]) -> tuple[float, ...]:
    terms = [slot.term for slot in fit.candidate.slots]
    return (
        _has_telling_dates(fit),
        _score(fit, unexplained),
        bool(fit.lastmod),
        _is_named_in_path(fit),
        not fit.has_duplicates,
        _shares_a_table(fit, chosen),
        bool(fit.frame.table.key),
        len(fit.candidate.slots),
        -sum(term.complexity for term in terms),
        -sum(not condition.is_conventional for condition in fit.conditions),
        -len(fit.frame.table.name),
    )


def _doubt(fit: Fit, runner_up: float, unexplained: set[ListedEntry], chosen: Sequence[Choice]) -> str:
    """Say why a route may be wrong. Give no words if the evidence for it is enough.

    `runner_up` is the second best score among the route and its rivals.
    """
    explained = len(fit.entries)
    is_confirmed = _has_telling_dates(fit) or _is_named_in_path(fit) or (fit.lastmod and _shares_a_table(fit, chosen))
    if 2 * len(fit.entries & unexplained) < len(fit.candidate.entries):
        return "Other routes explain most of its URLs."
    if not fit.candidate.has_text:
        if _share_of_its_form(fit, unexplained) < _RIVAL_SHARE:
            return "Its URLs hold only numbers, and many URLs of that form have no row."
        is_exact = explained >= _MIN_TELLING_IDS and not fit.added and not _learned_conditions(fit)
        is_best = _score(fit, unexplained) > runner_up
        if not (is_confirmed or (is_best and (is_exact or _has_telling_gaps(fit)))):
            return "Its URLs hold only numbers, which another table may have too. No name or lastmod confirms this one."
    if explained < 2 and not is_confirmed:
        return "It explains only one URL."
    if _learned_conditions(fit) > max(1, explained // 2):
        return f"It needs {_learned_conditions(fit)} conditions for {counted(explained, 'URL')}, so they may be chance."
    # The rows of a large table are no fair sample. There, the final comparison has the last word.
    if not fit.frame.is_whole and fit.added <= 4 * explained:
        return ""
    return too_many_added(fit.added, explained, fit.older_share)


def _worth_showing(doubtful: Sequence[Choice], unexplained: set[ListedEntry]) -> Iterator[Choice]:
    """Yield the doubtful routes that explain most of the remaining URLs of their form."""
    for choice in sorted(doubtful, key=lambda choice: (choice.is_chance, -_score(choice.fit, unexplained))):
        gain = len(choice.fit.entries & unexplained)
        if gain > 1 and 2 * gain > len(choice.fit.entries) and _share_of_its_form(choice.fit, unexplained) > 0.5:
            unexplained = unexplained - choice.fit.entries
            yield choice


def _share_of_its_form(fit: Fit, unexplained: set[ListedEntry]) -> float:
    """Of the unexplained entries that look like a route's, give the share that it explains."""
    forms = {locale: template_regex(template) for locale, template in fit.templates.items()}
    alike = {entry for entry in unexplained if entry.locale in forms and forms[entry.locale].fullmatch(entry.path)}
    explained = fit.entries & unexplained
    return len(explained) / max(len(alike | explained), 1)


def _shares_a_table(fit: Fit, chosen: Sequence[Choice]) -> bool:
    return any(choice.fit.frame is fit.frame for choice in chosen)


def _has_telling_dates(fit: Fit) -> bool:
    return bool(fit.lastmod and fit.lastmod.distinct >= _MIN_TELLING_DATES)


def _has_telling_gaps(fit: Fit) -> bool:
    """Tell whether the listed ids skip many numbers. A table that skips the same ones is no chance match."""
    keys = [slot for slot in fit.candidate.slots if slot.term.is_key]
    ids = {int(fit.candidate.speller.piece(slot, row) or 0) for slot in keys[:1] for row, _ in fit.listed}
    return fit.frame.is_whole and sum(number + 1 not in ids for number in ids) > _MIN_TELLING_IDS


def _is_named_in_path(fit: Fit) -> bool:
    """Tell whether the last word of the table's name is in the path, as `forum_topics` has in `/viewtopic.php`."""
    literals = " ".join(part for template in fit.templates.values() for part in template if isinstance(part, str))
    name = stem(last_word(fit.frame.table.name))
    words = map(stem, re.findall("[a-z]{3,}", literals.lower()))
    return any(word == name or (len(name) > 3 and word.endswith(name)) for word in words)


def _learned_conditions(fit: Fit) -> int:
    return sum(not condition.is_conventional for condition in fit.conditions)
