"""Anything that was to be checked, and could not be seen."""

from collections.abc import Iterator
from functools import partial

from sitecanon.audit.check import ALIKE, ALL_MODES, PAGE_MODES, Check, Query, Values
from sitecanon.audit.checks.entries import loc_missing, loc_not_absolute
from sitecanon.audit.checks.files import (
    empty_sitemap,
    file_too_large,
    missing_sitemap,
    not_a_sitemap,
    too_many_files,
    wrong_encoding,
    xml_malformed,
)
from sitecanon.audit.phrases import redirect_end
from sitecanon.plurals import counted

_HIDING_OLD_URLS = (
    *(xml_malformed, not_a_sitemap, wrong_encoding, empty_sitemap, file_too_large, missing_sitemap, too_many_files),
    *(loc_missing, loc_not_absolute),
)
"""The checks that find why some of a sitemap's URLs were not read."""

_CHALLENGES = """
SELECT root_of(url) AS url, firewall AS target, count(*) AS urls
FROM (SELECT url, firewall FROM fetch_failures UNION SELECT url, firewall FROM responses)
WHERE firewall IS NOT NULL GROUP BY ALL
"""


def _describe_challenge(values: Values) -> str:
    urls = counted(values["urls"], "URL")
    return (
        f"the firewall of {values['target']} answers in the site's place, for {urls}. Let this machine pass, or send"
        " the requests to the origin server with --via"
    )


def _describe_failed_move(values: Values) -> str:
    return f"it {redirect_end(values)}failed: {values['failure']}" if values["steps"] else str(values["failure"])


def _unread_old_urls() -> Iterator[Query]:
    """Borrow those checks' queries for `--moved`. An old sitemap's faults no longer matter, but unread URLs do."""
    for check in (module.CHECK for module in _HIDING_OLD_URLS):
        for query in check.queries:
            if "sitemaps" in query.modes:
                yield Query(modes={"moved"}, sql=query.sql, subject="file", detail=partial(_as_clause, check, query))


def _as_clause(check: Check, query: Query, values: Values) -> str:
    sentence = check.describe(query, values)
    return sentence[0].lower() + sentence[1:].removesuffix(".")


CHECK = Check(
    code="unreachable",
    severity="error",
    subject="page",
    title="URL that could not be checked",
    message="Not checked: {}.",
    why="What was not seen has not passed.",
    fix="Remove the cause and run the check again. For a slow or protected site, see --timeout, --rate, --header.",
    queries=[
        Query(
            modes=ALL_MODES,
            sql="SELECT file, line, url, reason FROM fetch_failures WHERE cause = 'unreachable' AND firewall IS NULL",
            detail="{reason}",
            cause="url",
            pattern=ALIKE,
            subject="file",
        ),
        Query(
            modes=PAGE_MODES,
            sql="SELECT file, line, url, failure FROM compared WHERE failure IS NOT NULL AND firewall IS NULL",
            detail="{failure}",
            cause="url",
            pattern="failure",
        ),
        Query(
            modes={"crawl"},
            sql="SELECT url, final_url FROM lone_homes WHERE problem = 'leaves_scope'",
            detail="the home page redirects to {final_url}. Name that address",
            subject="file",
        ),
        Query(
            modes={"verify"},
            sql="SELECT file, url, reason FROM undecided",
            detail="the rules give no decision ({reason})",
        ),
        Query(
            modes={"moved"},
            sql="""
                SELECT file, line, url, end_url AS target, steps, failure
                FROM moves WHERE failure IS NOT NULL AND firewall IS NULL
            """,
            detail=_describe_failed_move,
            cause="url",
            pattern="failure",
        ),
        Query(modes=ALL_MODES, sql=_CHALLENGES, detail=_describe_challenge, subject="file", cause="url", pages="urls"),
        *_unread_old_urls(),
    ],
)
