"""The service's metrics, in Prometheus's text format."""

import time
from bisect import bisect_left
from collections.abc import Awaitable, Callable, Mapping
from datetime import datetime
from itertools import accumulate
from pathlib import Path

from sitecanon.policy.decision import Decision
from sitecanon.web.counters import Counters

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_BOUNDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5)
"""The histogram's upper bounds in seconds. A last bucket has the rest."""
_USUAL_STATUSES = (200, 301, 404, 410, 500)
"""Shown even at 0, because `rate` misses the first increase of a series that was absent."""

# The counters' positions. That of a status is the status itself.
_STATUSES = range(600)
_SOURCE_FAULTS = 600
_BUCKET_FAULTS = 601
_MICROSECONDS = 602
_DURATIONS = 603

_Decide = Callable[[str], Awaitable[Decision]]


class Metrics:
    """Counts for one worker, and reports for all that share the `folder`. Only the event loop may count."""

    def __init__(self, folder: Path | None) -> None:
        self._counters = Counters(_DURATIONS + len(_BOUNDS) + 1, folder)

    def measuring(self, decide: _Decide) -> _Decide:
        """Wrap `decide` so that each decision is counted and timed."""

        async def measured(url: str) -> Decision:
            started = time.perf_counter()
            decision = await decide(url)
            self._count_decision(decision, time.perf_counter() - started)
            return decision

        return measured

    def count_bucket_fault(self) -> None:
        self._counters.add(_BUCKET_FAULTS)

    def text(self, *, failing_sources: int, is_live: bool, created: str | None) -> str:
        """Write every metric. `created` is when the live release was built."""
        totals = self._counters.totals()
        statuses = [status for status in _STATUSES if totals[status] or status in _USUAL_STATUSES]
        decisions = {f'{{status="{status}"}}': totals[status] for status in statuses}
        age = {"": round(time.time() - datetime.fromisoformat(created).timestamp(), 3)} if created else {}
        families = [
            _family("decisions_total", "counter", "Decisions, by the page's status.", decisions),
            _family("decision_duration_seconds", "histogram", "How long decisions took.", _histogram(totals)),
            _family("source_faults_total", "counter", "Decisions that a source failed.", {"": totals[_SOURCE_FAULTS]}),
            _family("failing_sources", "gauge", "Sources that fail the health check.", {"": failing_sources}),
            _family("bucket_faults_total", "counter", "Failed reads of the bucket.", {"": totals[_BUCKET_FAULTS]}),
            _family("release_live", "gauge", "1 if there is a release to serve.", {"": int(is_live)}),
            _family("release_age_seconds", "gauge", "The time since the live release was built.", age),
        ]
        return "".join(families)

    def _count_decision(self, decision: Decision, seconds: float) -> None:
        self._counters.add(decision.status)
        self._counters.add(_DURATIONS + bisect_left(_BOUNDS, seconds))
        self._counters.add(_MICROSECONDS, round(seconds * 1e6))
        if decision._error:
            self._counters.add(_SOURCE_FAULTS)


def _histogram(totals: list[int]) -> dict[str, float]:
    counts = list(accumulate(totals[_DURATIONS:]))
    buckets = {f'_bucket{{le="{bound}"}}': count for bound, count in zip((*_BOUNDS, "+Inf"), counts, strict=True)}
    return {**buckets, "_sum": totals[_MICROSECONDS] / 1e6, "_count": counts[-1]}


def _family(name: str, kind: str, meaning: str, samples: Mapping[str, float]) -> str:
    """Write one metric. A sample's key is what follows the metric's name: a suffix, labels, or nothing."""
    lines = [f"# HELP sitecanon_{name} {meaning}", f"# TYPE sitecanon_{name} {kind}"]
    lines += [f"sitecanon_{name}{ending} {value}" for ending, value in samples.items()]
    return "\n".join(lines) + "\n"
