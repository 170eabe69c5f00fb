"""Compare a check's findings with an earlier report's, by their fingerprints."""

import json
import os
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from sitecanon.audit.coverage import Coverage
from sitecanon.audit.ledger import Ledger
from sitecanon.errors import RuleError
from sitecanon.whole_files import read_whole

_FINGERPRINT = re.compile("[0-9a-f]{16}")

# A page may have several findings with one fingerprint. Those beyond the earlier report's number of them are new.
_MARK = """
CREATE OR REPLACE TABLE fingerprinted AS
SELECT * EXCLUDE (is_new, times),
    row_number() OVER (PARTITION BY fingerprint ORDER BY file, line, detail) > coalesce(times, 0) AS is_new
FROM fingerprinted LEFT JOIN (SELECT fingerprint, count(*) AS times FROM earlier GROUP BY ALL) USING (fingerprint)
"""
_STILL_FOUND = "SELECT code, count(*) FROM fingerprinted WHERE NOT is_new GROUP BY code"
_FIXED_EXAMPLES = "SELECT position FROM examples ANTI JOIN fingerprinted USING (fingerprint) ORDER BY position"


@dataclass(frozen=True)
class EarlierReport:
    """What an earlier `--json` printed."""

    counts: dict[str, int]
    fingerprints: list[str]
    """In the order of `counts`, and within a code in the order of `findings`."""
    findings: list[dict[str, Any]]
    mode: str | None
    """None where it requested no page."""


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


def read_baseline(path: str | os.PathLike[str] | None) -> EarlierReport | None:
    if path is None:
        return None
    fix = "Name a file that holds the output of an earlier run with --json."
    try:
        document = json.loads(read_whole(Path(path), most_mib=256))
        counts, findings = dict(document["counts"]), list(document["findings"])
        mode = dict(document.get("coverage") or {}).get("mode")
        earlier = EarlierReport(counts, document.get("fingerprints"), findings, mode)
        if earlier.fingerprints is None:
            raise RuleError(f"The baseline {path} has no fingerprints. Run that check again with --json.")
        listed = Counter(finding["code"] for finding in earlier.findings)
        if (
            len(earlier.fingerprints) == sum(earlier.counts.values())
            and all(map(_FINGERPRINT.fullmatch, earlier.fingerprints))
            and all(type(count) is int and count >= listed.pop(code, 0) for code, count in earlier.counts.items())
            and not listed
        ):
            return earlier
    except OSError as error:
        raise RuleError(f"The baseline {path} cannot be read: {error.strerror}. {fix}") from None
    except (ValueError, LookupError, TypeError, RecursionError):
        pass
    raise RuleError(f"The baseline {path} is not a whole JSON report. {fix}")


def compare_with(earlier: EarlierReport, ledger: Ledger, counts: dict[str, int], coverage: Coverage | None) -> Changes:
    """Set `is_new` in the table `fingerprinted`. `counts` are this check's, without the ignored codes."""
    database = ledger.database
    database.register("earlier", pa.table({"fingerprint": pa.array(earlier.fingerprints, pa.string())}))
    database.execute(_MARK)
    kept = Counter(dict(database.execute(_STILL_FOUND).fetchall()))
    new = dict(Counter(counts) - kept)
    if unseen := _why_unseen(earlier, coverage):
        return Changes(new, fixed={}, fixed_examples=(), unseen=unseen)

    positions, total = {}, 0
    for code, count in earlier.counts.items():
        positions[code], total = iter(range(total, total + count)), total + count
    fingerprints = [earlier.fingerprints[next(positions[finding["code"]])] for finding in earlier.findings]
    columns = {"position": pa.array(range(len(fingerprints)), pa.int64())}
    database.register("examples", pa.table(columns | {"fingerprint": pa.array(fingerprints, pa.string())}))
    fixed = (earlier.findings[position] for (position,) in database.execute(_FIXED_EXAMPLES).fetchall())
    return Changes(
        new=new,
        fixed=dict(Counter(earlier.counts) - kept),
        fixed_examples=tuple(
            (old["code"], str(old.get("url") or old.get("file") or ""), str(old.get("message"))) for old in fixed
        ),
    )


def _why_unseen(earlier: EarlierReport, coverage: Coverage | None) -> str | None:
    mode = coverage and coverage.mode
    if earlier.mode not in (None, mode) and (earlier.mode, mode) != ("live", "crawl"):
        return f"the baseline was made with {'verify' if earlier.mode == 'verify' else f'--{earlier.mode}'}"
    return "this check was cut short" if coverage and coverage.cut_short else None
