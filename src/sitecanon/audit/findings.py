"""Running the checks over the facts, and reading their findings back."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from sitecanon.audit.check import AuditMode, Check, Severity
from sitecanon.audit.checks import CHECKS
from sitecanon.crawl.facts import USERINFO, Facts
from sitecanon.quoting import identifier

_TABLE = """
CREATE TABLE findings (
    code VARCHAR, severity VARCHAR,
    query INTEGER,    -- its position among the check's queries
    file INTEGER, line INTEGER, url VARCHAR, target VARCHAR, hreflang VARCHAR,
    others VARCHAR)   -- the row's other columns, as JSON
"""
_OWN_COLUMNS = ("file", "line", "url", "target", "hreflang")

# No excluded page is requested, but its sitemap entry has been read with all the others.
_DROP_EXCLUDED = """
DELETE FROM findings WHERE url IN (SELECT unnest([url, written]) FROM entries WHERE absolute AND is_excluded(url))
"""

# A finding about a whole file has the file's name for its URL, without the folder, which may differ from run to run.
_FINGERPRINT = """
CREATE OR REPLACE TABLE findings AS
SELECT findings.*, NULL::BOOLEAN AS is_new,  -- until they are compared with a baseline
    left(md5(redacted(concat(code, ' ', coalesce(url, parse_filename(name)), ' ', target))), 16) AS fingerprint
FROM findings LEFT JOIN files USING (file)
"""
_OF_ONE_CODE_IN_ORDER = (
    "FROM findings WHERE code = ? ORDER BY is_new DESC, file, line, url, target, others, fingerprint"
)
_USERINFO = re.compile(USERINFO)


@dataclass(frozen=True)
class Finding:
    code: str
    severity: Severity
    file: str | None
    line: int | None
    """Where the entry starts."""
    url: str | None
    message: str
    new: bool | None = None
    """Whether the baseline lacks it. None without a baseline."""


def run_checks(facts: Facts, mode: AuditMode) -> None:
    """Fill the table `findings` from every query that runs in `mode`."""
    facts.execute(_TABLE)
    for check in CHECKS.values():
        for position, query in enumerate(check.queries):
            if mode in query.modes:
                _run_query(facts, check, position)
    if facts.count("audit WHERE excluded IS NOT NULL"):
        facts.execute(_DROP_EXCLUDED)
    facts.execute(_FINGERPRINT)


def findings_of(facts: Facts, code: str, limit: int | None = None) -> Iterator[Finding]:
    """Read the findings of one code, the new ones first, and write each one's message."""
    check = CHECKS[code]
    columns = "severity, query, file, line, url, target, hreflang, others, is_new"
    sql = f"SELECT {columns} {_OF_ONE_CODE_IN_ORDER} LIMIT ?"
    for severity, position, file, line, url, target, hreflang, others, is_new in facts.rows(sql, [code, limit]):
        values = {"file": file, "line": line, "url": url, "target": target, "hreflang": hreflang, **json.loads(others)}
        message = check.describe(check.queries[position], values)
        name = None if file is None else facts.file_names[file]
        yield Finding(code, severity, name, line, url and _redacted(url), _redacted(message), is_new)


def fingerprints_of(facts: Facts, code: str) -> Iterator[bytes]:
    """Read the fingerprints of one code, in the order of `findings_of`."""
    return (fingerprint for (fingerprint,) in facts.rows(f"SELECT unhex(fingerprint) {_OF_ONE_CODE_IN_ORDER}", [code]))


def _run_query(facts: Facts, check: Check, position: int) -> None:
    """Add the rows of one of a check's queries to `findings`."""
    query = check.queries[position]
    columns = facts.columns(query.sql)
    own = [name for name in columns if name in _OWN_COLUMNS]
    others = [f"'{name}', {identifier(name)}" for name in columns if name not in _OWN_COLUMNS]
    selected = ["? AS code", "? AS severity", "? AS query", *own, f"json_object({', '.join(others)}) AS others"]
    facts.execute(
        f"INSERT INTO findings BY NAME SELECT {', '.join(selected)} FROM ({query.sql}\n)",
        [check.code, query.severity or check.severity, position],
    )


def _redacted(text: str) -> str:
    return _USERINFO.sub("://***@", text)
