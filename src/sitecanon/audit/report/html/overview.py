"""The counts and short lists that the HTML report shows without any script."""

from dataclasses import dataclass
from typing import Any

from sitecanon.audit.report.outcome import Outcome
from sitecanon.crawl.facts import Facts

STATES = {
    "indexable": "Can be indexed",
    "alias": "Has another canonical",
    "noindex": "Marked noindex",
    "forbidden": "Forbidden by robots.txt",
    "redirect": "Redirects",
    "error": "Answers with an error",
    "soft_404": "Looks like a missing page",
    "unreachable": "Could not be reached",
    "listed": "Listed, and not requested",
}
"""The words for each `state` of the table `inventory`."""

_MAX_ROWS = 200

_STATES = "SELECT state, count(*) FROM inventory GROUP BY state"
_WITH_ERRORS = "inventory WHERE url IN (SELECT page FROM reported WHERE severity = 'error' AND subject <> 'file')"
_SECTIONS = f"""
SELECT section, count(*) AS urls, count(*) FILTER (state = 'indexable'),
    count(*) FILTER (url IN (SELECT url FROM {_WITH_ERRORS})), count(*) OVER ()
FROM inventory GROUP BY section ORDER BY urls DESC, section LIMIT 20
"""
_CHAINS = f"""
SELECT [redacted(step) FOR step IN chain], statuses, loops, count(*) OVER () FROM redirects
WHERE url IN (SELECT head FROM redirect_heads) AND (steps > 1 OR loops)
ORDER BY loops DESC, steps DESC, url LIMIT {_MAX_ROWS}
"""
_CHANGES = """
CREATE TABLE changes AS
SELECT 1 AS position, 'new' AS kind, redacted(coalesce(page, name)) AS url, reported.code, causes.target AS cause
FROM reported JOIN causes USING (cause_id) LEFT JOIN files USING (file) WHERE is_new
UNION ALL BY NAME
SELECT 2 AS position, if(doubt IS NULL, 'fixed', 'unseen') AS kind, coalesce(page, file) AS url, code, cause, doubt
FROM gone
UNION ALL BY NAME
SELECT 3 AS position, * FROM changed_pages
"""
_KINDS_OF_CHANGE = ("new", "fixed", "unseen", "lost", "gained", "dropped", "other")
_GONE = f"""
SELECT code, cause, count(*) AS findings, count(*) OVER () FROM gone WHERE (doubt IS NULL) = ?
GROUP BY code, cause ORDER BY findings DESC, code, cause LIMIT {_MAX_ROWS}
"""


@dataclass(frozen=True)
class Excerpt:
    """The first rows of a list."""

    rows: list[tuple[Any, ...]]
    total: int


@dataclass(frozen=True)
class Overview:
    states: dict[str, int]
    with_errors: int
    sections: Excerpt
    """Each one's name, URLs, indexable URLs, and URLs with an error."""
    chains: Excerpt
    """Each one's URLs, their statuses, and whether it loops."""
    fixed: Excerpt | None
    """The baseline's causes, each with its code, target and number of findings. So is `unseen`."""
    unseen: Excerpt | None
    changes: dict[str, int]
    """The rows of the table `changes`, by their kind."""


def read_overview(report: Outcome, facts: Facts) -> Overview:
    """Count what the report shows. With a baseline, this makes the table `changes`."""
    states = dict(facts.rows(_STATES))
    changes = dict.fromkeys(_KINDS_OF_CHANGE, 0)
    if report.baseline:
        facts.execute(_CHANGES)
        changes.update(facts.rows("SELECT kind, count(*) FROM changes GROUP BY kind"))
    return Overview(
        states={state: states[state] for state in STATES if state in states},
        with_errors=facts.count(_WITH_ERRORS),
        sections=_excerpt(facts, _SECTIONS),
        chains=_excerpt(facts, _CHAINS),
        fixed=_excerpt(facts, _GONE, [True]) if report.baseline else None,
        unseen=_excerpt(facts, _GONE, [False]) if report.baseline else None,
        changes=changes,
    )


def _excerpt(facts: Facts, sql: str, parameters: object = None) -> Excerpt:
    """Run a query whose last column is the number of rows that it would give without its limit."""
    rows = list(facts.rows(sql, parameters))
    return Excerpt([row[:-1] for row in rows], rows[0][-1] if rows else 0)
