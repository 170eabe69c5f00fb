"""Reading an earlier JSON report, with which an audit is to be compared."""

import json
import os
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import chain, repeat
from pathlib import Path
from typing import Any

import pyarrow as pa

from sitecanon.audit.checks import CHECKS
from sitecanon.audit.report.snapshot import FINDINGS, PAGES, Snapshot, overlap, unpack, without_schemes
from sitecanon.errors import RuleError
from sitecanon.plain_text import printable
from sitecanon.urls.keys import root_of, url_key
from sitecanon.whole_files import read_whole

_FINGERPRINT = re.compile("[0-9a-f]{16}")
_FIX = "Name a file that holds the output of an earlier run with --json."

Document = dict[str, Any]


@dataclass(frozen=True)
class Baseline:
    path: str
    sites: list[str]
    findings: pa.Table
    """The columns of a snapshot's findings, with each one's `code` and `fingerprint`."""
    pages: pa.Table
    mode: str | None
    """None where it requested no page."""
    rendered: bool
    excluded: list[str]
    is_staging: bool
    """Whether `--staging` set something aside."""

    def require_site(self, sites: list[str]) -> None:
        """Raise RuleError if the baseline is of none of `sites`."""
        if sites and self.sites and not overlap(sites, self.sites):
            raise RuleError(
                f"The baseline {self.path} is of {_listed(self.sites)}, and this check is of {_listed(sites)}."
                " Save a baseline of this site with --json. For a preview of that one, name its public URL, and"
                " send the requests to the preview with --via."
            )


def read_baseline(path: str | os.PathLike[str]) -> Baseline:
    """Read an earlier `--json` report. Raises RuleError unless it is whole."""
    try:
        content = read_whole(Path(path), max_mib=256)
    except OSError as error:
        raise RuleError(f"The baseline {path} cannot be read: {error.strerror}. {_FIX}") from None
    try:
        document = json.loads(content)
        if "counts" in document and "fingerprints" not in document:
            raise RuleError(f"The baseline {path} has no fingerprints. Run that check again with --json.")
        if _is_consistent(document):
            return _baseline_from(str(path), document)
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError, pa.ArrowException):
        pass
    raise RuleError(f"The baseline {path} is not a whole JSON report. {_FIX}")


def _is_consistent(document: Document) -> bool:
    """Tell whether a report's counts, fingerprints and findings agree with each other."""
    counts = document["counts"]
    spelled_out = Counter(finding["code"] for finding in document["findings"])
    return (
        len(document["fingerprints"]) == sum(counts.values())
        and all(map(_FINGERPRINT.fullmatch, document["fingerprints"]))
        and all(type(count) is int and count >= spelled_out[code] for code, count in counts.items())
        and spelled_out.keys() <= counts.keys()
    )


def _baseline_from(path: str, document: Document) -> Baseline:
    coverage = dict(document.get("coverage") or {})
    if "snapshot" in document:
        snapshot = Snapshot(**document["snapshot"])
        sites = list(map(str, snapshot.sites))
        findings = unpack(snapshot.findings, FINDINGS)
        pages = unpack(snapshot.pages, PAGES)
    else:
        sites = without_schemes(coverage.get("scope") or _roots_of_findings(document))
        findings = _spelled_out_findings(document)
        pages = PAGES.empty_table()
    codes = chain.from_iterable(repeat(code, count) for code, count in document["counts"].items())
    findings = findings.append_column("code", pa.array(codes, pa.string()))
    findings = findings.append_column("fingerprint", pa.array(document["fingerprints"], pa.string()))
    return Baseline(
        path=path,
        sites=sites,
        findings=findings,
        pages=pages,
        mode=coverage.get("mode"),
        rendered=bool(coverage.get("rendered")),
        excluded=list(coverage.get("excluded", ())),
        is_staging=bool(coverage.get("set_aside")),
    )


def _roots_of_findings(document: Document) -> list[str]:
    keys = (url_key(finding.get("url") or "") for finding in document["findings"])
    return sorted({root_of(key) for key in keys if key})


def _spelled_out_findings(document: Document) -> pa.Table:
    """Make the findings of a report without a snapshot. It names the pages of only the first few of each code."""
    by_code = defaultdict(list)
    for finding in document["findings"]:
        by_code[finding["code"]].append(finding)
    rows = []
    for code, count in document["counts"].items():
        subject = CHECKS[code].subject if code in CHECKS else None
        rows += [{"subject": subject, "page": each.get("url"), "cause": each.get("message")} for each in by_code[code]]
        rows += [{"subject": subject}] * (count - len(by_code[code]))
    return pa.Table.from_pylist(rows, FINDINGS)


def _listed(sites: list[str]) -> str:
    return printable(", ".join(sites[:3])) + (" and others" if sites[3:] else "")
