"""The file for Prometheus's text collector."""

import secrets
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from sitecanon.publish.result import SUCCESSES, Outcome

_OUTCOMES = (*SUCCESSES, "held", "failed", "locked")
_LAST_SUCCESS = "sitecanon_last_success_timestamp_seconds"


class LiveCounts(NamedTuple):
    """What the metrics say about the live sitemap."""

    created: str | None
    """When the live sitemap was published, if that is known."""
    sections: dict[str, int]


def write_metrics(
    file: Path, out: str, outcome: Outcome, live: LiveCounts | None, now: datetime, seconds: float
) -> None:
    """Replace the metrics file. Where the run ended before it had read `live`, the earlier counts stand."""
    earlier = file.read_text(encoding="utf-8", errors="replace") if file.exists() else ""
    site = f'out="{_escaped(out)}"'  # Several sites' files share one collector, which refuses equal series.

    def carried(name: str) -> list[str]:
        return [line for line in earlier.split("\n") if line.startswith(f"{name}{{{site}")]

    def sample(name: str, value: float, labels: str = "") -> str:
        return f"{name}{{{site}{labels}}} {round(value, 3)}"

    if outcome in SUCCESSES:
        success = [sample(_LAST_SUCCESS, now.timestamp())]
    else:
        published = datetime.fromisoformat(live.created).timestamp() if live and live.created else 0
        success = carried(_LAST_SUCCESS) or [sample(_LAST_SUCCESS, published)]
    urls = carried("sitecanon_urls")
    if live:
        urls = [
            sample("sitecanon_urls", count, f',section="{_escaped(name)}"') for name, count in live.sections.items()
        ]
    outcomes = [sample("sitecanon_last_run_outcome", int(name == outcome), f',outcome="{name}"') for name in _OUTCOMES]
    gauges = {
        "When a build last ended as published or unchanged.": success,
        "When the last build ended.": [sample("sitecanon_last_run_timestamp_seconds", now.timestamp())],
        "How long the last build took.": [sample("sitecanon_last_run_duration_seconds", seconds)],
        "1 for the outcome of the last build.": outcomes,
        "URLs in the live release.": urls,
    }
    lines = []
    for meaning, samples in gauges.items():
        if samples:
            name = samples[0].partition("{")[0]
            lines += [f"# HELP {name} {meaning}", f"# TYPE {name} gauge", *samples]
    _replace(file, "\n".join(lines) + "\n")


def _escaped(label: str) -> str:
    return label.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")


def _replace(file: Path, text: str) -> None:
    """Replace the file in one step. The collector reads every `*.prom` at any moment, and as another user."""
    file.parent.mkdir(parents=True, exist_ok=True)
    partial = file.with_name(f".{file.name}.{secrets.token_hex(4)}")
    try:
        partial.write_text(text, encoding="utf-8")
        partial.chmod(0o644)
        partial.replace(file)
    finally:
        partial.unlink(missing_ok=True)
