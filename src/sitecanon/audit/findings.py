"""Running the checks over the facts, and reading their findings back."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sitecanon.audit.check import AuditMode, Check, Severity
from sitecanon.audit.checks import CHECKS
from sitecanon.crawl.facts import USERINFO, Facts
from sitecanon.quoting import identifier

FINDING_COLUMNS = "severity, file, line, url, is_new, code, query, target, hreflang, others"
"""What `finding_from` reads."""
FINDING_ORDER = "is_new DESC, file, line, url, target, others, fingerprint"

_TABLE = """
CREATE TABLE findings (
    code VARCHAR, severity VARCHAR, subject VARCHAR,
    query INTEGER,    -- its position among the check's queries
    file INTEGER, line INTEGER, url VARCHAR, target VARCHAR, hreflang VARCHAR,
    others VARCHAR,   -- the row's other columns, as JSON
    cause VARCHAR, pattern VARCHAR, pages BIGINT, indexable BOOLEAN)  -- as the query's fields of these names say
"""
_OWN_COLUMNS = ("file", "line", "url", "target", "hreflang")

# No excluded page is requested, but its sitemap entry has been read with all the others.
_DROP_EXCLUDED = """
DELETE FROM findings WHERE url IN (SELECT unnest([url, written]) FROM entries WHERE absolute AND is_excluded(url))
"""

# A finding about a whole file has the file's name for its URL, without the folder, which may differ from run to run.
_IDENTIFY = """
CREATE OR REPLACE TABLE findings AS
SELECT findings.* REPLACE (coalesce(pages, if(url IS NULL, file_urls, 0), 0) AS pages),
    NULL::BOOLEAN AS is_new,  -- until they are compared with a baseline
    coalesce(key, url) AS page,
    hash(code, query, pattern, cause) AS part,
    left(md5(redacted(concat(code, ' ', coalesce(url, parse_filename(name)), ' ', target))), 16) AS fingerprint
FROM findings LEFT JOIN (SELECT file, name, urls_in(file) AS file_urls FROM files) USING (file)
LEFT JOIN spellings ON written = url
"""
_OF_ONE_CODE_IN_ORDER = f"FROM findings WHERE code = ? ORDER BY {FINDING_ORDER}"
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

    @property
    def place(self) -> str:
        """The file and line, as in `sitemap.xml:3`."""
        return ":".join(str(part) for part in (self.file, self.line) if part)


def run_checks(facts: Facts, mode: AuditMode) -> None:
    """Fill the table `findings` from every query that runs in `mode`."""
    facts.execute(_TABLE)
    for check in CHECKS.values():
        for position, query in enumerate(check.queries):
            if mode in query.modes:
                _run_query(facts, check, position)
    if facts.count("audit WHERE excluded IS NOT NULL"):
        facts.execute(_DROP_EXCLUDED)
    facts.execute(_IDENTIFY)


def findings_of(facts: Facts, code: str, limit: int | None = None) -> Iterator[Finding]:
    """Read the findings of one code, the new ones first, and write each one's message."""
    rows = facts.rows(f"SELECT {FINDING_COLUMNS} {_OF_ONE_CODE_IN_ORDER} LIMIT ?", [code, limit])
    return (finding_from(facts, row) for row in rows)


def finding_from(facts: Facts, row: Sequence[Any]) -> Finding:
    severity, file, line, url, is_new, code, *values = row
    name = None if file is None else facts.file_names[file]
    return Finding(code, severity, name, line, url and _redacted(url), message_of(code, *values), is_new)


def message_of(code: str, query: int, target: str | None, hreflang: str | None, others: str) -> str:
    """Write a finding's message from its columns."""
    check = CHECKS[code]
    values = {"target": target, "hreflang": hreflang, **json.loads(others)}
    return _redacted(check.describe(check.queries[query], values))


def fingerprints_of(facts: Facts, code: str) -> Iterator[bytes]:
    """Read the fingerprints of one code, in the order of `findings_of`."""
    return (fingerprint for (fingerprint,) in facts.rows(f"SELECT unhex(fingerprint) {_OF_ONE_CODE_IN_ORDER}", [code]))


def _run_query(facts: Facts, check: Check, position: int) -> None:
    """Add the rows of one of a check's queries to `findings`."""
    query = check.queries[position]
    columns = facts.columns(query.sql)
    own = [name for name in columns if name in _OWN_COLUMNS]
    others = [f"'{name}', {identifier(name)}" for name in columns if name not in _OWN_COLUMNS]
    subject = query.subject or check.subject
    selected = [
        *("? AS code", "? AS severity", "? AS subject", "? AS query", *own),
        f"json_object({', '.join(others)}) AS others",
        f"{query.cause} AS cause",
        f"{query.pattern} AS pattern",
        f"{query.pages or ('NULL' if subject == 'file' else '1')} AS pages",
        f"{query.indexable} AS indexable",
    ]
    facts.execute(
        f"INSERT INTO findings BY NAME SELECT {', '.join(selected)} FROM ({query.sql}\n)",
        [check.code, query.severity or check.severity, subject, position],
    )


def _redacted(text: str) -> str:
    return _USERINFO.sub("://***@", text)
