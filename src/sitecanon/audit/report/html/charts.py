"""The numbers behind the HTML report's charts and its grid of hreflang faults."""

from dataclasses import dataclass

from sitecanon.audit.report.outcome import Outcome
from sitecanon.crawl.facts import Facts

Bars = list[tuple[str, int]]

_BARS = 10
_GRID_SIDE = 24
_DEEPEST_BAR = _BARS - 2

# The locale is the code by which a URL is linked.
_FROM_ENTRIES = """
SELECT coalesce(written, url) AS written, lastmod, locale
FROM entries LEFT JOIN (
    SELECT href AS url, min(code) AS locale FROM alternates WHERE lower(code) <> 'x-default' GROUP BY href) USING (url)
"""
_FROM_RELEASE = "SELECT loc AS written, lastmod, nullif(locale, '') AS locale FROM release_urls"

# A finding about a whole entry, not one link, falls on the diagonal.
_GRID = """
SELECT lower(coalesce(locale, 'unknown')) AS source, lower(coalesce(hreflang, source)), count(*)
FROM findings LEFT JOIN (SELECT written, min(locale) AS locale FROM listed_pages GROUP BY ALL) ON written = url
WHERE starts_with(code, 'hreflang-') AND list_contains(?, code) GROUP BY ALL ORDER BY 3 DESC, 1, 2
"""
# The largest, and then all the rest as one.
_LOCALES = f"""
SELECT if(rank <= {_GRID_SIDE}, label, NULL), sum(urls) FROM (
    SELECT coalesce(locale, '') AS label, count(*) AS urls, row_number() OVER (ORDER BY urls DESC, label) AS rank
    FROM listed_pages GROUP BY label)
GROUP BY 1 ORDER BY min(rank)
"""
_STATUSES = "SELECT coalesce(status::VARCHAR, 'no answer'), count(*) FROM pages GROUP BY status ORDER BY status"
_DEPTHS = f"""
SELECT if(depth > {_DEEPEST_BAR}, {_DEEPEST_BAR}, depth) AS level, count(*)
FROM pages WHERE robots IS NOT NULL GROUP BY level ORDER BY level
"""
_DEPTH_LABELS = {None: "not reached", _DEEPEST_BAR: f"{_DEEPEST_BAR} or more"}


@dataclass(frozen=True)
class Grid:
    locales: list[str]
    cells: dict[tuple[str, str], int]
    """Faults by the page's locale and the link's."""
    left_out: int


def charts_and_grid(report: Outcome, facts: Facts) -> tuple[dict[str, Bars], Grid]:
    """Count the bars of each chart that has any, by its title, and the cells of the grid."""
    mode = report.coverage.mode if report.coverage else None
    listed = _FROM_RELEASE if mode == "verify" else _FROM_ENTRIES
    facts.execute(f"CREATE VIEW listed_pages AS {listed}")
    by_locale = list(facts.rows(_LOCALES))
    locales = [locale for locale, _ in by_locale if locale]
    charts = {
        "Pages by status": list(facts.rows(_STATUSES)) if mode else [],
        "Pages by clicks from the home page": _depths(facts) if mode == "crawl" else [],
        "Listed URLs by locale": _largest(by_locale) if locales else [],
        "Listed URLs by last change": _periods(facts),
    }
    return {title: bars for title, bars in charts.items() if bars}, _grid(facts, report, locales)


def _depths(facts: Facts) -> Bars:
    return [(_DEPTH_LABELS.get(level, str(level)), pages) for level, pages in facts.rows(_DEPTHS)]


def _largest(bars: Bars) -> Bars:
    if len(bars) > _BARS:
        bars = [*bars[: _BARS - 1], ("all others", sum(urls for _, urls in bars[_BARS - 1 :]))]
    return [(label or "no locale", urls) for label, urls in bars]


def _periods(facts: Facts) -> Bars:
    """Count the listed URLs by the month of their lastmod or, where those do not fit, its year. The latest is first."""
    for length in (len("2026-03"), len("2026")):
        period = f"left(regexp_extract(lastmod, '^[12][0-9]{{3}}(-[01][0-9])?'), {length})"
        urls = dict(facts.rows(f"SELECT coalesce({period}, ''), count(*) FROM listed_pages GROUP BY 1 ORDER BY 1 DESC"))
        undated = [("no date", urls.pop(""))] if "" in urls else []
        if len(urls) < _BARS:
            return [*urls.items(), *undated]
    bars = list(urls.items())
    return [*bars[: _BARS - 2], ("earlier", sum(count for _, count in bars[_BARS - 2 :])), *undated]


def _grid(facts: Facts, report: Outcome, locales: list[str]) -> Grid:
    """Count the hreflang faults for each pair of locales."""
    cells = {(source, target): count for source, target, count in facts.rows(_GRID, [list(report.counts)])}
    # Where not all fit, those with the most faults do.
    names = dict.fromkeys([*(name for pair in cells for name in pair), *map(str.lower, locales)])
    shown = sorted(list(names)[:_GRID_SIDE])
    left_out = sum(count for pair, count in cells.items() if not set(pair) <= set(shown))
    return Grid(shown, cells, left_out)
