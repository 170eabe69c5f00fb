"""The reasons to *hold* a release: to leave it unpublished, although it was built without a fault."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date

from sitecanon.diff.sections import Diff, DiffWithLosses
from sitecanon.diff.url_sets import Part, UrlSet
from sitecanon.errors import PublishError
from sitecanon.manifest import Draft
from sitecanon.publish.peaks import Peak, Sizes, carried_on, highest
from sitecanon.rules.schema.publish import Publish
from sitecanon.urls.origin import clean_origin

_NO_URL = "The build found no URL, and an empty sitemap is never published. Check its input and what it excluded."
_FOREIGN = (
    "The guards compared with a sitemap that another tool left in the folder."
    " If your generator writes it at every run, switch that off."
)
_NAMED_SECTIONS = 3
_EMPTIED_PERCENT = 75


class NoPreviousError(PublishError):
    """`--expect-previous` holds a build, because the guards would have nothing to compare it with."""

    def __init__(self, place: str, missing: str) -> None:
        super().__init__(
            f"--expect-previous: {place} has no {missing}, so the guards have nothing to compare with."
            " Check the path, and mount or restore what it held. For a first release, build once without"
            " --expect-previous."
        )


@dataclass(frozen=True)
class Overrides:
    """What the operator has said is intended."""

    allow_shrink: bool
    accept_origins: Sequence[str]
    resume: bool

    def accepts(self, origin: str) -> bool:
        return origin in map(_normalised, self.accept_origins)


@dataclass(frozen=True)
class Predecessor:
    """The sitemap that a draft would replace, and how the draft differs from it."""

    urls: UrlSet
    """Its URLs. The set has no origin where nothing is live."""
    changes: DiffWithLosses
    peaks: list[Peak] = field(default_factory=list)
    is_open: bool = False
    """Whether it shows that the site is open to search engines."""
    pinned_release: str | None = None
    """The live release's id, if a rollback pinned it."""
    is_foreign: bool = False
    """Whether another tool wrote it."""


@dataclass(frozen=True)
class Verdict:
    """What the guards decided about a draft."""

    holds: list[str]
    """The reasons not to publish."""
    diff: Diff
    peaks: list[Peak]
    """The sections' recent sizes, to keep once the draft is live."""


def guard(draft: Draft, old: Predecessor, settings: Publish, overrides: Overrides, today: date) -> Verdict:
    """Decide whether a draft may replace the live sitemap."""
    new = UrlSet.of(draft.release)
    holds = []
    peaks = []
    if not new.files:
        if not draft.holds:
            holds.append(_NO_URL)
    elif old.urls.origins:
        sizes = Sizes(old.urls.counts, new.counts, old.changes.lost)
        known_peaks = [] if old.pinned_release else old.peaks  # They may be those of releases that were rolled back.
        if old.pinned_release and not overrides.resume:
            holds.append(
                f"Release {old.pinned_release} was pinned by a rollback. Once the fault is fixed, build with --resume."
            )
        if not overrides.allow_shrink:
            holds += _closing_holds(draft, old)
            holds += _too_many_lost(sizes, highest(known_peaks, today, settings.peak_days), settings)
            peaks = carried_on(known_peaks, sizes, today, settings.peak_days)
        holds += _unaccepted_origins(old.urls.origins, new.origins, overrides)
    if holds and old.is_foreign and not draft.holds:
        holds.append(_FOREIGN)
    return Verdict([*draft.holds, *holds], old.changes.diff, peaks)


def _closing_holds(draft: Draft, old: Predecessor) -> Iterator[str]:
    """Give a reason to hold a release that would close an open site."""
    if draft.release.closed and old.is_open:
        yield (
            "robots.closed is true, so robots.txt would close a site that is open to search engines. "
            "If that is intended, build with --allow-shrink."
        )


def _too_many_lost(sizes: Sizes, peaks: Counter[Part], settings: Publish) -> Iterator[str]:
    """Give a reason to hold a release in which some section loses too many URLs."""
    losses = list(_losses(sizes, peaks, settings))
    if losses:
        more = f", and {len(losses) - _NAMED_SECTIONS} more" if len(losses) > _NAMED_SECTIONS else ""
        yield (
            f"Too many URLs would be lost: {', '.join(losses[:_NAMED_SECTIONS])}{more}. "
            "If that is intended, build with --allow-shrink."
        )


def _unaccepted_origins(old: Sequence[str], new: Sequence[str], overrides: Overrides) -> Iterator[str]:
    """Give a reason to hold a release with a new origin, or with another of its origins as the main one."""
    changed = [origin for origin in new if origin not in old or (origin == new[0] and origin != old[0])]
    if not all(map(overrides.accepts, changed)):
        flags = " ".join(f"--accept-origin {origin}" for origin in changed)
        noun = "origins" if len(old) + len(new) > 2 else "origin"
        yield (f"The {noun} changed from {', '.join(old)} to {', '.join(new)}. If that is intended, build with {flags}")


def _normalised(origin: str) -> str:
    try:
        return clean_origin(origin)
    except ValueError:
        return origin


def _losses(sizes: Sizes, peaks: Counter[Part], settings: Publish) -> Iterator[str]:
    """Describe each section that loses too much: in this build, or else since its recent peak."""
    for part, lost in sorted(sizes.lost.items(), key=lambda loss: (-loss[1], loss[0])):
        section, locale = part
        name = f'section "{section}" ({locale})' if locale else f'section "{section}"'
        had = sizes.before[part]
        left = sizes.after[part] + sizes.moved_out(part)
        peak = peaks[part]
        if _is_too_many(lost, had, settings):
            yield f"{lost:,} of {had:,} in {name}"
        elif left < had and _is_too_many(peak - left, peak, settings):
            yield f"{peak - left:,} of the {peak:,} that {name} had within {settings.peak_days} days"


def _is_too_many(lost: int, had: int, settings: Publish) -> bool:
    """Tell whether a loss passes a limit. A small section may lose a larger share, as a few URLs are much of it."""
    if lost >= settings.loss_urls and lost * 100 > had * settings.loss_percent:
        return True
    allows_most = settings.loss_percent >= _EMPTIED_PERCENT
    is_emptied = lost == had or (lost * 100 >= had * _EMPTIED_PERCENT and not allows_most)
    return is_emptied and lost >= settings.emptied_urls
