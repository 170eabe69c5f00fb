"""Comparing an audit's findings with an earlier report's, by their fingerprints."""

import itertools
import json
import os
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from sitecanon.crawl.coverage import Coverage
from sitecanon.crawl.facts import Facts
from sitecanon.errors import RuleError
from sitecanon.whole_files import read_whole

_FINGERPRINT = re.compile("[0-9a-f]{16}")

# A page may have several findings with one fingerprint. Those beyond the earlier report's number of them are new.
_MARK_NEW = """
CREATE OR REPLACE TABLE findings AS
SELECT * EXCLUDE (is_new, times),
    row_number() OVER (PARTITION BY fingerprint ORDER BY file, line, others) > coalesce(times, 0) AS is_new
FROM findings LEFT JOIN (SELECT fingerprint, count(*) AS times FROM baseline GROUP BY ALL) USING (fingerprint)
"""
_STILL_FOUND = "SELECT code, count(*) FROM findings WHERE NOT is_new GROUP BY code"
_FIXED = "SELECT DISTINCT fingerprint FROM examples ANTI JOIN findings USING (fingerprint)"
_FIX = "Name a file that holds the output of an earlier run with --json."


@dataclass(frozen=True)
class Baseline:
    """What an earlier `--json` printed."""

    counts: dict[str, int]
    fingerprints: list[str]
    """In the order of `counts`, and within a code in the order of `findings`."""
    findings: list[dict[str, Any]]
    mode: str | None
    """None where it requested no page."""
    rendered: bool
    excluded: list[str]


@dataclass(frozen=True)
class Changes:
    """How the findings differ from the baseline's."""

    new: dict[str, int]
    """By code, the findings that the baseline lacks."""
    fixed: dict[str, int]
    """By code, the baseline's findings that were not found again."""
    fixed_examples: tuple[tuple[str, str, str], ...]
    """The code, place and message of those of them that the baseline spells out."""
    unseen: str | None = None
    """Why this check may have missed the baseline's findings. None of them then counts as fixed."""


def read_baseline(path: str | os.PathLike[str]) -> Baseline:
    """Read an earlier `--json` report. Raises RuleError unless it is whole."""
    try:
        document = json.loads(read_whole(Path(path), max_mib=256))
        coverage = dict(document.get("coverage") or {})
        baseline = Baseline(
            counts=dict(document["counts"]),
            fingerprints=document.get("fingerprints"),
            findings=list(document["findings"]),
            mode=coverage.get("mode"),
            rendered=bool(coverage.get("rendered")),
            excluded=list(coverage.get("excluded", ())),
        )
        if baseline.fingerprints is None:
            raise RuleError(f"The baseline {path} has no fingerprints. Run that check again with --json.")
        if _is_consistent(baseline):
            return baseline
    except OSError as error:
        raise RuleError(f"The baseline {path} cannot be read: {error.strerror}. {_FIX}") from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        pass
    raise RuleError(f"The baseline {path} is not a whole JSON report. {_FIX}")


def compare_with_baseline(
    baseline: Baseline, facts: Facts, counts: dict[str, int], coverage: Coverage | None
) -> Changes:
    """Mark the findings that the baseline lacks as new, and count the changes. `counts` leave out ignored codes."""
    facts.database.register("baseline", _fingerprint_table(baseline.fingerprints))
    facts.execute(_MARK_NEW)
    still_found = Counter(dict(facts.rows(_STILL_FOUND)))
    new = dict(Counter(counts) - still_found)
    unseen = "the site is closed" if "site-closed" in counts else _why_unseen(baseline, coverage)
    if unseen:
        return Changes(new, fixed={}, fixed_examples=(), unseen=unseen)
    return Changes(new, dict(Counter(baseline.counts) - still_found), _fixed_examples(baseline, facts))


def _is_consistent(baseline: Baseline) -> bool:
    """Tell whether a baseline's counts, fingerprints and findings agree with each other."""
    spelled_out = Counter(finding["code"] for finding in baseline.findings)
    return (
        len(baseline.fingerprints) == sum(baseline.counts.values())
        and all(map(_FINGERPRINT.fullmatch, baseline.fingerprints))
        and all(type(count) is int and count >= spelled_out[code] for code, count in baseline.counts.items())
        and spelled_out.keys() <= baseline.counts.keys()
    )


def _fixed_examples(baseline: Baseline, facts: Facts) -> tuple[tuple[str, str, str], ...]:
    """Give the code, place and message of each finding that the baseline spells out, and that is gone."""
    starts = itertools.accumulate(baseline.counts.values(), initial=0)
    positions = {code: itertools.count(start) for code, start in zip(baseline.counts, starts, strict=False)}
    fingerprints = [baseline.fingerprints[next(positions[finding["code"]])] for finding in baseline.findings]
    facts.database.register("examples", _fingerprint_table(fingerprints))
    fixed = {fingerprint for (fingerprint,) in facts.database.execute(_FIXED).fetchall()}
    return tuple(
        (finding["code"], str(finding.get("url") or finding.get("file") or ""), str(finding.get("message")))
        for finding, fingerprint in zip(baseline.findings, fingerprints, strict=True)
        if fingerprint in fixed
    )


def _fingerprint_table(fingerprints: list[str]) -> pa.Table:
    return pa.table({"fingerprint": pa.array(fingerprints, pa.string())})


def _why_unseen(baseline: Baseline, coverage: Coverage | None) -> str | None:
    """Say why this audit may have missed the baseline's findings, if it may have."""
    mode = coverage.mode if coverage else None
    sees_as_much = baseline.mode in (None, mode) or (baseline.mode, mode) == ("live", "crawl")
    if not sees_as_much:
        command = "verify" if baseline.mode == "verify" else f"--{baseline.mode}"
        return f"the baseline was made with {command}"
    if not coverage:
        return None
    if baseline.rendered and not coverage.rendered:
        return "the baseline was made with --render"
    if any(pattern not in baseline.excluded for pattern in coverage.excluded):
        return "--exclude leaves out more than it did for the baseline"
    return "this check was cut short" if coverage.cut_short else None
