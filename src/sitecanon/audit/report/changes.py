"""How an audit's findings differ from a baseline's: which are new, which are fixed, and which were not seen again."""

from dataclasses import dataclass

from sitecanon.audit.report.baseline import Baseline
from sitecanon.audit.report.snapshot import overlap
from sitecanon.crawl.coverage import Coverage
from sitecanon.crawl.facts import Facts

DOUBTS = {
    "limitation": "this check saw less than the baseline did",
    "file_error": "a sitemap or robots.txt has a new error",
    "fewer_sites": "the baseline is of more sites",
    "file_unread": "its file was not read again",
    "unnamed": "the baseline does not name its page",
    "unreachable": "the page could not be reached",
    "error": "the page answers with an error",
    "page_error": "the page has a new error",
    "same_fault": "the page still has a fault of this kind",
    "unlisted": "the page is no longer listed",
    "not_found": "the page was not found again",
    "forbidden": "robots.txt forbids the page",
    "soft_404": "the page looks like a missing one",
    "redirect": "the page redirects",
    "shell": "the page is an empty shell",
    "nofollow": "the link is still there, and is now nofollow",
    "noindex": "the page says noindex",
    "target": "its target could not be checked",
}
"""Why a finding that is gone does not count as fixed."""

# A page may have several findings with one fingerprint. Those beyond the earlier report's number of them are new.
_MARK_NEW = """
CREATE OR REPLACE TABLE findings AS
SELECT * EXCLUDE (is_new, times),
    row_number() OVER (PARTITION BY fingerprint ORDER BY file, line, others) > coalesce(times, 0) AS is_new
FROM findings LEFT JOIN (SELECT fingerprint, count(*) AS times FROM earlier_findings GROUP BY ALL) USING (fingerprint)
"""
_GONE = """
CREATE TABLE gone AS
SELECT code, subject, file, coalesce(key, page) AS page, target, cause FROM earlier_findings
LEFT JOIN (SELECT fingerprint, count(*) AS times FROM findings GROUP BY ALL) USING (fingerprint)
LEFT JOIN spellings ON written = page
QUALIFY row_number() OVER (PARTITION BY fingerprint ORDER BY file, cause) > coalesce(times, 0)
"""

# A finding that is gone is fixed only if its subject was seen again, and is sound. `doubt` is a key of DOUBTS.
# The rules or a map may want a page to be missing or to redirect, so where they decide, only a new error is a doubt.
# A page that fails is not sound even if that code is ignored.
_JUDGE_GONE = """
CREATE OR REPLACE TABLE gone AS
WITH new_errors AS (
    SELECT page, subject FROM findings
    WHERE is_new AND severity = 'error' AND (subject = 'page' OR list_contains($codes::VARCHAR[], code))),
present AS (
    SELECT url AS page, url_states.state, url_states.listed, is_shell, earlier_pages.state AS earlier_state
    FROM url_states LEFT JOIN pages USING (url) LEFT JOIN earlier_pages USING (url)
    WHERE url_states.state <> 'listed' AND url IN (SELECT page FROM gone)),
still_faulty AS (SELECT code, unnest([page, target]) AS page FROM findings WHERE subject = 'page'),
unfollowed AS (SELECT url AS page, unnest(targets) AS target FROM unfollowed_links),
unseen_targets AS (
    SELECT url FROM url_states WHERE state IN ('unreachable', 'forbidden')
    UNION SELECT url FROM redirects WHERE loops
    UNION SELECT url FROM earlier_pages ANTI JOIN url_states USING (url) WHERE $is_sample)
SELECT gone.*, CASE
    WHEN $is_limited THEN 'limitation'
    WHEN subject IN ('file', 'loc') THEN CASE
        WHEN EXISTS (FROM new_errors WHERE subject = 'file') THEN 'file_error'
        WHEN $has_lost_site THEN 'fewer_sites'
        WHEN file NOT IN (SELECT parse_filename(name) FROM files) THEN 'file_unread' END
    WHEN page IS NULL THEN 'unnamed'
    WHEN state = 'unreachable' THEN 'unreachable'
    WHEN state = 'error' AND NOT $is_decided THEN 'error'
    WHEN page IN (SELECT page FROM new_errors WHERE subject = 'page') THEN 'page_error'
    WHEN subject = 'entry' OR (subject = 'tag' AND NOT $had_pages)
        THEN if(page IN (SELECT url FROM entries), NULL, 'unlisted')
    WHEN state IS NULL THEN 'not_found'
    WHEN subject = 'tag' AND page IN (SELECT page FROM new_errors WHERE subject = 'tag') THEN 'page_error'
    WHEN (code, page) IN (SELECT code, page FROM still_faulty) THEN 'same_fault'
    WHEN $is_decided THEN NULL
    WHEN subject <> 'link' AND NOT listed AND EXISTS (FROM new_errors WHERE subject = 'file') THEN 'file_error'
    WHEN target IN (FROM unseen_targets) THEN 'target'
    WHEN state IN ('forbidden', 'soft_404') THEN state
    WHEN subject = 'page' THEN NULL
    WHEN state = 'redirect' THEN 'redirect'
    WHEN is_shell THEN 'shell'
    WHEN subject = 'link' AND (page, target) IN (SELECT page, target FROM unfollowed) THEN 'nofollow'
    WHEN subject = 'tag' AND state = 'noindex' AND earlier_state IS DISTINCT FROM state THEN 'noindex'
    END AS doubt
FROM gone LEFT JOIN present USING (page)
"""
_CHANGED_PAGES = """
CREATE TABLE changed_pages AS
WITH present AS (SELECT redacted(url) AS url, state FROM url_states WHERE $compares_pages)
SELECT url, earlier.state AS before, present.state AS now,
    CASE WHEN now = 'indexable' THEN 'gained'
         WHEN before = 'indexable' THEN if(now IS NULL OR now = 'unreachable', 'dropped', 'lost')
         ELSE 'other' END AS kind
FROM earlier_pages earlier FULL JOIN present USING (url) WHERE before IS DISTINCT FROM now AND $compares_pages
"""


@dataclass(frozen=True)
class Changes:
    """Counts of findings, by code."""

    new: dict[str, int]
    fixed: dict[str, int]
    """The baseline's findings that are gone, where their page was seen again and is sound."""
    unseen: dict[str, int]
    """The other findings that are gone. They are no longer seen, and may still be there."""
    limitation: str | None
    """Why this audit may have missed any of the baseline's findings. None of them then counts as fixed."""
    lost_pages: int | None
    """The pages that were indexable, and were seen not to be now. None where the pages cannot be compared."""


def compare_with_baseline(
    baseline: Baseline, facts: Facts, codes: list[str], sites: list[str], coverage: Coverage | None
) -> Changes:
    """Mark the new findings, and judge those that are gone. Makes the tables `gone` and `changed_pages`."""
    facts.database.from_arrow(baseline.findings).create("earlier_findings")
    facts.database.from_arrow(baseline.pages).create("earlier_pages")
    facts.execute(_MARK_NEW)
    facts.execute(_GONE)
    limitation = "the site is closed" if "site-closed" in codes else _limitation(baseline, coverage)
    conditions = {
        "codes": codes,
        "is_limited": bool(limitation),
        "has_lost_site": bool(sites) and not all(overlap([site], sites) for site in baseline.sites),
        "is_sample": bool(coverage and coverage.sampled < coverage.listed),
        "had_pages": baseline.mode is not None,
        "is_decided": baseline.mode in ("verify", "moved"),
    }
    facts.execute(_JUDGE_GONE, conditions)
    compares_pages = bool(coverage and baseline.pages.num_rows and baseline.is_staging == bool(coverage.set_aside))
    facts.execute(_CHANGED_PAGES, {"compares_pages": compares_pages})
    new = _counts(facts, "findings WHERE is_new")
    return Changes(
        new={code: new[code] for code in codes if code in new},
        fixed=_counts(facts, "gone WHERE doubt IS NULL"),
        unseen=_counts(facts, "gone WHERE doubt IS NOT NULL"),
        limitation=limitation,
        lost_pages=facts.count("changed_pages WHERE kind = 'lost'") if compares_pages else None,
    )


def _counts(facts: Facts, rows: str) -> dict[str, int]:
    return dict(facts.rows(f"SELECT code, count(*) FROM {rows} GROUP BY code ORDER BY code"))


def _limitation(baseline: Baseline, coverage: Coverage | None) -> str | None:
    """Say why this audit may have missed the baseline's findings, if it may have."""
    mode = coverage.mode if coverage else None
    sees_as_much = baseline.mode in (None, mode) or (baseline.mode, mode) == ("live", "crawl")
    if not sees_as_much:
        command = "verify" if baseline.mode == "verify" else f"--{baseline.mode}"
        return f"the baseline was made with {command}"
    if baseline.mode is None and mode in ("verify", "moved"):
        return "the baseline is a check of sitemaps"
    if not coverage:
        return None
    if coverage.set_aside and not baseline.is_staging:
        return "--staging sets aside what closes the site, and did not for the baseline"
    if baseline.rendered and not coverage.rendered:
        return "the baseline was made with --render"
    if any(pattern not in baseline.excluded for pattern in coverage.excluded):
        return "--exclude leaves out more than it did for the baseline"
    return "this check was cut short" if coverage.cut_short else None
