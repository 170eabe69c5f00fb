"""How large each section has recently been, so that the loss guard also sees a loss that takes several builds."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from typing import NamedTuple

from sitecanon.diff.url_sets import Part


class Peak(NamedTuple):
    """The size of a section, in one locale, on a day after which it shrank."""

    day: date
    section: str
    locale: str
    urls: int


@dataclass(frozen=True)
class Sizes:
    """What one build does to the size of each section."""

    before: Counter[Part]
    after: Counter[Part]
    lost: Counter[Part]

    def moved_out(self, part: Part) -> int:
        """Count the URLs that left a section for another, as when it is renamed or split. They are not lost."""
        return max(0, self.before[part] - self.lost[part] - self.after[part])


def highest(peaks: Iterable[Peak], today: date, days: int) -> Counter[Part]:
    """Give each section's highest peak of the last `days`."""
    sizes: Counter[Part] = Counter()
    for peak in _recent(peaks, today, days):
        sizes[peak.section, peak.locale] = max(sizes[peak.section, peak.locale], peak.urls)
    return sizes


def carried_on(peaks: list[Peak], sizes: Sizes, today: date, days: int) -> list[Peak]:
    """Give the peaks to keep once the build is live. A section that has regained its size needs none."""
    if sizes.before == sizes.after:
        return peaks
    todays_peaks = [Peak(today, *part, urls) for part, urls in sizes.before.items()]
    kept: dict[tuple[date, Part], Peak] = {}
    for peak in sorted([*_recent(peaks, today, days), *todays_peaks]):
        part = (peak.section, peak.locale)
        urls = peak.urls - sizes.moved_out(part)
        if urls > sizes.after[part] > 0:
            kept[peak.day, part] = peak._replace(urls=urls)  # The day's highest comes last.
    return list(kept.values())


def dump_peaks(peaks: Iterable[Peak]) -> str:
    return json.dumps([peak._asdict() for peak in peaks], default=date.isoformat)


def load_peaks(stored: str | bytes) -> list[Peak]:
    """Read what `dump_peaks` wrote. A damaged record is an empty one, and the live sizes then stand for peaks."""
    try:
        return [
            Peak(date.fromisoformat(peak["day"]), str(peak["section"]), str(peak["locale"]), int(peak["urls"]))
            for peak in json.loads(stored)
        ]
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
        return []


def _recent(peaks: Iterable[Peak], today: date, days: int) -> list[Peak]:
    return [peak for peak in peaks if today - peak.day <= timedelta(days=days)]
