"""One self-contained page for a reader who does not use a terminal."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from sitecanon.check.findings import KINDS
from sitecanon.check.ledger import Ledger
from sitecanon.check.output.text import counted, place
from sitecanon.check.report import Report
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


@dataclass(frozen=True)
class _Grid:
    locales: list[str]
    cells: dict[tuple[str, str], int]
    left_out: int


def render(report: Report, ledger: Ledger, subjects: Sequence[str]) -> str:
    folder = files(__package__)
    template, style, script = (folder.joinpath(f"report.{kind}").read_text("utf-8") for kind in ("html", "css", "js"))
    locales = _counts(ledger, "coalesce(locale, '')")
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"number": "{:,}".format, "counted": counted, "place": place, "code": _spelled}
    return environment.from_string(template).render(
        report=report,
        kinds=KINDS,
        subjects=subjects,
        charts={
            "URLs by section": _largest(_counts(ledger, "coalesce(section, '')"), "top level"),
            "URLs by locale": _largest(locales, "no locale"),
            "URLs by last change": _periods(ledger),
        },
        grid=_grid(ledger, report, [locale for locale, _ in locales if locale]),
        style=style,
        script=script,
        script_digest=b64encode(sha256(script.encode()).digest()).decode(),
    )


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
