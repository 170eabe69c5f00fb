"""One self-contained page for a reader who does not use a terminal."""

import re
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from hashlib import sha256
from importlib.resources import files
from typing import Any

from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup

from sitecanon.audit.findings import KINDS
from sitecanon.audit.ledger import Ledger
from sitecanon.audit.report.report import Report
from sitecanon.audit.report.text import counted, place
from sitecanon.urls.hreflang import spell_code

_BARS = 10
_GRID_SIDE = 24

Bars = list[tuple[str, int]]

# A finding about a whole entry, not one link, falls on the diagonal.
_GRID = """
SELECT lower(coalesce(locale, 'unknown')) AS source, lower(coalesce(hreflang, source)), count(*)
FROM findings LEFT JOIN (SELECT written, min(locale) AS locale FROM listed_pages GROUP BY ALL) ON written = url
WHERE starts_with(code, 'hreflang-') AND list_contains(?, code) GROUP BY ALL ORDER BY 3 DESC, 1, 2
"""
_STATUSES = "SELECT coalesce(status::VARCHAR, 'no answer'), count(*) FROM pages GROUP BY status ORDER BY status"
_DEPTHS = f"""
SELECT CASE WHEN level IS NULL THEN 'not reached'
            WHEN level = {_BARS - 2} THEN level || ' or more' ELSE level::VARCHAR END,
       count(*)
FROM (SELECT if(depth > {_BARS - 2}, {_BARS - 2}, depth) AS level FROM pages WHERE robots IS NOT NULL)
GROUP BY level ORDER BY level
"""
# In the order in which pages.js reads them.
_PAGES = """
SELECT redacted(url), status, robots, redacted(coalesce(redirect, nullif(canonical, url))), listed::INTEGER, depth,
       inbound, (redirect IS NOT NULL)::INTEGER, indexable::INTEGER
FROM pages ORDER BY url
"""
_CHAINS = """
SELECT [redacted(step) FOR step IN chain], statuses, loops FROM redirects ORDER BY loops DESC, steps DESC, url LIMIT 200
"""
_TITLES = {"live": "Check of listed pages", "crawl": "Site audit", "moved": "Migration check", "verify": "Verification"}


@dataclass(frozen=True)
class _Grid:
    locales: list[str]
    cells: dict[tuple[str, str], int]
    left_out: int


@dataclass(frozen=True)
class _Requested:
    rows: list[tuple[Any, ...]]
    chains: list[tuple[Any, ...]]
    redirects: int


def render(report: Report, ledger: Ledger, subjects: Sequence[str], now: datetime) -> str:
    def text_of(name: str) -> str:
        return files(__package__).joinpath(name).read_text("utf-8")

    environment = Environment(
        loader=FunctionLoader(text_of), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"number": "{:,}".format, "counted": counted, "place": place, "code": _spelled}
    environment.filters["link"] = _link
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    script, locales = text_of("report.js") + text_of("pages.js"), _counts(ledger, "coalesce(locale, '')")
    charts = {
        "Pages by status": list(ledger.rows(_STATUSES)) if report.coverage else [],
        "Pages by clicks from the home page": list(ledger.rows(_DEPTHS)) if _is_crawl(report) else [],
        "URLs by section": _largest(_counts(ledger, "coalesce(section, '')"), "top level"),
        "URLs by locale": _largest(locales, "no locale") if any(locale for locale, _ in locales) else [],
        "URLs by last change": _periods(ledger),
    }
    return environment.get_template("report.html").render(
        report=report,
        kinds=KINDS,
        subjects=subjects,
        date=f"{now.astimezone(UTC):%Y-%m-%d, %H:%M} UTC",
        title=_TITLES[report.coverage.mode] if report.coverage else "Sitemap check",
        charts={title: bars for title, bars in charts.items() if bars},
        grid=_grid(ledger, report, [locale for locale, _ in locales if locale]),
        requested=_requested(ledger) if report.coverage else None,
        style=text_of("report.css"),
        script=script,
        script_digest=b64encode(sha256(script.encode()).digest()).decode(),
    )


def _is_crawl(report: Report) -> bool:
    return report.coverage is not None and report.coverage.mode == "crawl"


def _requested(ledger: Ledger) -> _Requested:
    (redirects,) = next(ledger.rows("SELECT count(*) FROM redirects"))
    return _Requested(list(ledger.rows(_PAGES)), list(ledger.rows(_CHAINS)), redirects)


def _link(url: str | None) -> str:
    """A link where the URL is http or https, and otherwise text."""
    is_web = re.match(r"https?://", url or "", re.IGNORECASE)
    return Markup('<a href="{0}" rel="noreferrer">{0}</a>').format(url) if is_web else url or ""


def _spelled(code: str) -> str:
    return spell_code(code)[:12]


def _counts(ledger: Ledger, label: str) -> Bars:
    """The largest groups, and then all the rest as one."""
    query = f"""
    SELECT if(rank <= {_GRID_SIDE}, label, NULL), sum(urls) FROM (
        SELECT {label} AS label, count(*) AS urls, row_number() OVER (ORDER BY count(*) DESC, label) AS rank
        FROM listed_pages GROUP BY label)
    GROUP BY 1 ORDER BY min(rank)"""
    return list(ledger.rows(query))


def _largest(bars: Bars, unnamed: str) -> Bars:
    if len(bars) > _BARS:
        bars = [*bars[: _BARS - 1], ("all others", sum(urls for _, urls in bars[_BARS - 1 :]))]
    return [(label or unnamed, urls) for label, urls in bars]


def _periods(ledger: Ledger) -> Bars:
    """By month where those fit, else by year; the latest first."""
    for length in (len("2026-03"), len("2026")):
        period = f"left(regexp_extract(lastmod, '^[12][0-9]{{3}}(-[01][0-9])?'), {length})"
        urls = dict(
            ledger.rows(f"SELECT coalesce({period}, ''), count(*) FROM listed_pages GROUP BY 1 ORDER BY 1 DESC")
        )
        undated = [("no date", urls.pop(""))] if "" in urls else []
        if len(urls) < _BARS:
            return [*urls.items(), *undated]
    bars = list(urls.items())
    return [*bars[: _BARS - 2], ("earlier", sum(count for _, count in bars[_BARS - 2 :])), *undated]


def _grid(ledger: Ledger, report: Report, locales: list[str]) -> _Grid:
    cells = {(source, target): count for source, target, count in ledger.rows(_GRID, list(report.counts))}
    # Where not all fit, those with the most faults do.
    names = dict.fromkeys([*(name for pair in cells for name in pair), *map(str.lower, locales)])
    shown = sorted(list(names)[:_GRID_SIDE])
    left_out = sum(count for pair, count in cells.items() if not set(pair) <= set(shown))
    return _Grid(shown, cells, left_out)
