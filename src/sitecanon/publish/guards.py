"""The reasons to hold a release that was built without a fault."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sitecanon.manifest import Release
from sitecanon.publish.peaks import Part, Sizes
from sitecanon.rules.schema.publish import Publish
from sitecanon.urls.origin import clean_origin

_NAMED_SECTIONS = 3
_EMPTIED_PERCENT = 75


@dataclass(frozen=True)
class Overrides:
    """What the operator has said is intended."""

    allow_shrink: bool
    accept_origins: Sequence[str]
    resume: bool

    def accepts(self, origin: str) -> bool:
        return origin in map(_normalised, self.accept_origins)


def reasons_to_hold(
    old: Release,
    new: Release,
    sizes: Sizes,
    peaks: Counter[Part],
    pinned: bool,
    settings: Publish,
    overrides: Overrides,
) -> Iterator[str]:
    """Give each reason not to replace `old` with `new`. `peaks` are the sections' highest recent sizes."""
    if pinned and not overrides.resume:
        yield f"Release {old.id} was pinned by a rollback. Once the fault is fixed, build with --resume."
    if not overrides.allow_shrink:
        if new.closed and not old.closed:
            yield (
                "robots.closed is true, so robots.txt would close a site that is open to search engines. "
                "If that is intended, build with --allow-shrink."
            )
        if losses := list(_losses(sizes, peaks, settings)):
            more = f", and {len(losses) - _NAMED_SECTIONS} more" if len(losses) > _NAMED_SECTIONS else ""
            yield (
                f"Too many URLs would be lost: {', '.join(losses[:_NAMED_SECTIONS])}{more}. "
                "If that is intended, build with --allow-shrink."
            )
    changed = [o for o in new.origins if o not in old.origins or o == new.origin != old.origin]
    if not all(map(overrides.accepts, changed)):
        yield (
            f"The origin{'s' if len(old.origins + new.origins) > 2 else ''} changed from {', '.join(old.origins)} "
            f"to {', '.join(new.origins)}. If that is intended, build with "
            + " ".join(f"--accept-origin {origin}" for origin in changed)
        )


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
        if _is_too_many(lost, had, settings):
            yield f"{lost:,} of {had:,} in {name}"
        elif left < had and _is_too_many(peaks[part] - left, peaks[part], settings):
            yield f"{peaks[part] - left:,} of the {peaks[part]:,} that {name} had within {settings.peak_days} days"


def _is_too_many(lost: int, had: int, settings: Publish) -> bool:
    """Tell whether a loss passes a limit. A small section may lose a larger share, as a few URLs are much of it."""
    if lost >= settings.loss_urls and lost * 100 > had * settings.loss_percent:
        return True
    allows_most = settings.loss_percent >= _EMPTIED_PERCENT
    is_emptied = lost == had or (lost * 100 >= had * _EMPTIED_PERCENT and not allows_most)
    return is_emptied and lost >= settings.emptied_urls
