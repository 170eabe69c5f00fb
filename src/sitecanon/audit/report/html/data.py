"""The tables that the HTML report's scripts read. Each is gzipped JSON in Base64, unpacked when a view needs it."""

import gzip
import io
import json
from base64 import b64encode
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from typing import Any

from sitecanon.audit.checks import CHECKS
from sitecanon.audit.findings import message_of
from sitecanon.audit.phrases import NOINDEX_CARRIERS
from sitecanon.audit.report import wording
from sitecanon.audit.report.changes import DOUBTS
from sitecanon.audit.report.html.overview import STATES, Overview
from sitecanon.audit.report.outcome import Outcome
from sitecanon.crawl.facts import Facts

MAX_PAGES = 250_000
MAX_FINDINGS = 1_000_000
MAX_LINKS = 1_000_000
MAX_CHANGES = 250_000

# The other tables name a page by its `row`. Where not all fit, those with findings do.
_SHOWN_PAGES = """
CREATE TABLE shown_pages AS
WITH tallies AS (
    SELECT page AS url, count(*) FILTER (severity = 'error') AS errors,
        count(*) FILTER (severity = 'warning') AS warnings
    FROM reported WHERE subject <> 'file' GROUP BY page),
kept AS (FROM inventory LEFT JOIN tallies USING (url) ORDER BY errors IS NULL, url LIMIT ?)
SELECT *, row_number() OVER (ORDER BY url) - 1 AS row FROM kept
"""
_LINK_SETS = """
CREATE TABLE shown_sets AS
SELECT link_set, row_number() OVER (ORDER BY min(row)) AS set FROM shown_pages WHERE link_set IS NOT NULL GROUP BY ALL
"""
_PAGES = """
WITH listings AS (
    SELECT url, min([file, line]) AS place FROM (
        SELECT url, file, line FROM entries UNION ALL SELECT url, file, line FROM expected WHERE listed)
    SEMI JOIN shown_pages USING (url) GROUP BY url)
SELECT clipped(redacted(url)) AS url, state, clipped(redacted(detail)) AS detail, status, section,
    redacted(title) AS title, shown.listed,
    place[1] AS file, place[2] AS line, shown.depth, shown.inbound, coalesce(errors, 0) AS errors,
    coalesce(warnings, 0) AS warnings, robots, noindex_by, language, shown_sets.set,
    clipped(redacted(array_to_string([if(each = url, 'itself', each) FOR each IN canonicals], ' and '))) AS canonical
FROM shown_pages shown LEFT JOIN pages USING (url) LEFT JOIN listings USING (url)
LEFT JOIN shown_sets ON shown_sets.link_set = shown.link_set ORDER BY row
"""
_ALTERNATES = """
SELECT DISTINCT shown_sets.set, clipped(code) AS code, clipped(redacted(href)) AS href
FROM alternates JOIN shown_sets USING (link_set) ORDER BY ALL
"""

_SHOWN_FINDINGS = """
CREATE TABLE shown_findings AS
SELECT rank, page, url, file, line, is_new, hash(reported.code, query, reported.target, hreflang, others) AS wording,
    reported.code, query, reported.target, hreflang, others
FROM reported JOIN causes USING (cause_id)
QUALIFY row_number() OVER (PARTITION BY rank ORDER BY is_new DESC, file, line, url, wording) <= ?
"""
_SHOWN_MESSAGES = """
CREATE TABLE shown_messages AS
SELECT *, row_number() OVER (ORDER BY code, query, target, wording) - 1 AS message
FROM (SELECT DISTINCT wording, code, query, target, hreflang, others FROM shown_findings)
"""
_MESSAGES = """
SELECT row, code, query, target, hreflang, others FROM shown_messages
LEFT JOIN (SELECT url AS target, row FROM shown_pages) USING (target) ORDER BY message
"""
_FINDINGS = """
SELECT rank AS cause, row AS page, redacted(nullif(shown_findings.url, shown_pages.url)) AS url, file, line, message,
    is_new AS new
FROM shown_findings JOIN (SELECT wording, message FROM shown_messages) USING (wording)
LEFT JOIN shown_pages ON shown_pages.url = shown_findings.page
ORDER BY rank, is_new DESC, row, file, line, shown_findings.url, message
"""

# Of the links to a page, those from the pages nearest to the home page are kept.
_LINKS = """
WITH kept AS MATERIALIZED (
    SELECT source, target, followed, row AS source_row FROM links JOIN shown_pages ON id = source
    QUALIFY row_number() OVER (PARTITION BY target ORDER BY depth, row) <= ?),
texts AS (SELECT source, unnest(targets) AS target, unnest(string_split(texts, chr(10))) AS text FROM link_texts),
kept_texts AS (FROM texts SEMI JOIN kept USING (source, target))
SELECT row, source_row, redacted(coalesce(text, '')), followed::INTEGER
FROM kept LEFT JOIN kept_texts USING (source, target) JOIN shown_pages ON id = kept.target ORDER BY row, source_row
"""

_FIRST_CHANGES = """
SELECT * EXCLUDE (position) FROM changes QUALIFY row_number() OVER (PARTITION BY kind ORDER BY code, cause, url) <= ?
ORDER BY position, kind, code, cause, url
"""

_CAUSE_COLUMNS = ("id", "code", "severity", "target", "pages", "template", "findings", "new", "message", "fix")
_ROWS_AT_ONCE = 10_000
_TARGETS_IN_A_TABLE = 100


@dataclass(frozen=True)
class Data:
    about: dict[str, Any]
    """What the scripts need at once: words, file names, and the true sizes of tables that were cut."""
    tables: dict[str, str]


def pack_data(report: Outcome, facts: Facts, overview: Overview) -> Data:
    tables = {"causes": _pack_causes(report)} | _pack_pages(facts) | _pack_findings(facts)
    tables |= _pack_links(facts)
    if report.baseline:
        tables["changes"] = _pack_query(facts, _FIRST_CHANGES, _fair_limit(overview.changes.values(), MAX_CHANGES))
    about = {
        "checks": {code: _about_check(code) for code in report.counts},
        "titles": {code: check.title for code, check in CHECKS.items()},
        "states": list(STATES.items()),
        "files": facts.file_names,
        "mode": report.coverage and report.coverage.mode,
        "pages": sum(overview.states.values()),
        "changes": overview.changes,
        "doubts": DOUBTS,
        "noindexCarriers": NOINDEX_CARRIERS,
        "targetsInATable": _TARGETS_IN_A_TABLE,
        "hasBaseline": bool(report.baseline),
    }
    return Data(about, tables)


def _about_check(code: str) -> dict[str, str]:
    check = CHECKS[code]
    return {"subject": check.subject, "why": check.why}


def _pack_causes(report: Outcome) -> str:
    rows = (
        [*(getattr(cause, name) for name in _CAUSE_COLUMNS), wording.reach(cause), wording.novelty(cause)]
        for cause in report.causes
    )
    return _pack([*_CAUSE_COLUMNS, "reach", "novelty"], rows)


def _pack_pages(facts: Facts) -> dict[str, str]:
    facts.execute(_SHOWN_PAGES, [MAX_PAGES])
    facts.execute(_LINK_SETS)
    return {"pages": _pack_query(facts, _PAGES), "alternates": _pack_query(facts, _ALTERNATES)}


def _pack_findings(facts: Facts) -> dict[str, str]:
    """Pack the findings, and their distinct messages, each with the page that is its target."""
    sizes = (size for (size,) in facts.rows("SELECT findings FROM causes"))
    facts.execute(_SHOWN_FINDINGS, [_fair_limit(sizes, MAX_FINDINGS)])
    facts.execute(_SHOWN_MESSAGES)
    messages = ((message_of(*columns), target) for target, *columns in facts.rows(_MESSAGES))
    return {"findings": _pack_query(facts, _FINDINGS), "messages": _pack(["text", "target"], messages)}


def _pack_links(facts: Facts) -> dict[str, str]:
    """Pack the links in a table for each run of targets, since a view needs only those to a few pages."""
    sizes = (size for (size,) in facts.rows("SELECT inbound FROM shown_pages WHERE inbound > 0"))
    links = facts.rows(_LINKS, [_fair_limit(sizes, MAX_LINKS)])
    runs = groupby(links, lambda link: link[0] // _TARGETS_IN_A_TABLE)
    return {f"links{number}": _pack(["target", "source", "text", "followed"], run) for number, run in runs}


def _fair_limit(sizes: Iterable[int], budget: int) -> int:
    """Find the most rows that each group may keep, so that all stay within a budget. Small groups stay whole."""
    ascending = sorted(sizes)
    for done, size in enumerate(ascending):
        share = budget // (len(ascending) - done)
        if size > share:
            return max(1, share)
        budget -= size
    return max(ascending, default=0)


def _pack_query(facts: Facts, sql: str, limit: int | None = None) -> str:
    parameters = [] if limit is None else [limit]
    return _pack(facts.columns(sql, parameters), facts.rows(sql, parameters))


def _pack(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Pack a table as a JSON list: its columns' names, and then its rows."""
    packed = io.BytesIO()
    remaining = iter(rows)
    with gzip.GzipFile(fileobj=packed, mode="wb", compresslevel=6, mtime=0) as file:
        file.write(f"[{json.dumps(columns)}".encode())
        while batch := list(islice(remaining, _ROWS_AT_ONCE)):
            file.write(f",{json.dumps(batch, separators=(',', ':'))[1:-1]}".encode())
        file.write(b"]")
    return b64encode(packed.getbuffer()).decode()
