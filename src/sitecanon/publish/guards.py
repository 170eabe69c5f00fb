"""The reasons to hold a release that was built without a fault."""

from collections.abc import Mapping
from dataclasses import dataclass

from sitecanon.manifest import Release
from sitecanon.rules.publishing import Publish

_NAMED_SECTIONS = 3


@dataclass(frozen=True)
class Overrides:
    """What the operator has said is intended."""

    allow_shrink: bool
    accept_origin: str | None
    resume: bool


def reason_to_hold(
    old: Release | None,
    new: Release,
    lost: Mapping[tuple[str, str], int],
    pinned: bool,
    settings: Publish,
    overrides: Overrides,
) -> str | None:
    """`lost` counts, by section and locale, the paths of `old` that `new` has nowhere."""
    if not new.shards:
        return "The build found no URL, and an empty sitemap is never published. Check its input and what it excluded."
    if old is None:
        return None
    reasons = []
    if pinned and not overrides.resume:
        reasons.append(f"Release {old.id} was pinned by a rollback. Once the fault is fixed, build with --resume.")
    if new.origin != old.origin and (overrides.accept_origin or "").rstrip("/").lower() != new.origin.lower():
        reasons.append(
            f"The origin changed from {old.origin} to {new.origin}. "
            f"If the site has moved, build with --accept-origin {new.origin}"
        )
    if not overrides.allow_shrink and (losses := _losses(old, lost, settings)):
        more = f", and {len(losses) - _NAMED_SECTIONS} more" if len(losses) > _NAMED_SECTIONS else ""
        reasons.append(
            f"Too many URLs would be lost: {', '.join(losses[:_NAMED_SECTIONS])}{more}. "
            "If that is intended, build with --allow-shrink."
        )
    return " ".join(reasons) or None


def _losses(old: Release, lost: Mapping[tuple[str, str], int], settings: Publish) -> list[str]:
    losses = []
    counts = old.counts
    for (section, locale), gone in sorted(lost.items(), key=lambda loss: (-loss[1], loss[0])):
        had = counts[section, locale]
        shrunk = gone >= settings.loss_urls and gone * 100 > had * settings.loss_percent
        if shrunk or gone == had >= settings.emptied_urls:
            losses.append(f'{gone:,} of {had:,} in section "{section}"' + (f" ({locale})" if locale else ""))
    return losses
