"""The reasons to hold a release that was built without a fault."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from sitecanon.manifest import Release
from sitecanon.rules.publishing import Publish
from sitecanon.urls.origin import clean_origin

_NAMED_SECTIONS = 3


@dataclass(frozen=True)
class Overrides:
    """What the operator has said is intended."""

    allow_shrink: bool
    accept_origins: Sequence[str]
    resume: bool

    def accepts(self, origin: str) -> bool:
        return origin in map(_normalised, self.accept_origins)


def reasons_to_hold(
    old: Release | None,
    new: Release,
    lost: Mapping[tuple[str, str], int],
    pinned: bool,
    settings: Publish,
    overrides: Overrides,
) -> Iterator[str]:
    """`lost` counts, by section and locale, the URLs of `old` that `new` lacks."""
    if not new.shards:
        yield "The build found no URL, and an empty sitemap is never published. Check its input and what it excluded."
    if not (new.shards and old):
        return
    if pinned and not overrides.resume:
        yield f"Release {old.id} was pinned by a rollback. Once the fault is fixed, build with --resume."
    if not overrides.allow_shrink:
        if new.closed and not old.closed:
            yield (
                "robots.closed is true, so robots.txt would close a site that is open to search engines. "
                "If that is intended, build with --allow-shrink."
            )
        if losses := _losses(old, lost, settings):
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


def _losses(old: Release, lost: Mapping[tuple[str, str], int], settings: Publish) -> list[str]:
    losses = []
    counts = old.counts
    for (section, locale), gone in sorted(lost.items(), key=lambda loss: (-loss[1], loss[0])):
        had = counts[section, locale]
        shrunk = gone >= settings.loss_urls and gone * 100 > had * settings.loss_percent
        if shrunk or gone == had >= settings.emptied_urls:
            losses.append(f'{gone:,} of {had:,} in section "{section}"' + (f" ({locale})" if locale else ""))
    return losses
