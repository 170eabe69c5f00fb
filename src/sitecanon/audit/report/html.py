"""One self-contained page for a reader who does not use a terminal."""

import re
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC
from hashlib import sha256
from importlib.resources import files
from typing import Any

from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup

from sitecanon.audit.checks import CHECKS
from sitecanon.audit.report.charts import charts_and_grid
from sitecanon.audit.report.report import Report
from sitecanon.audit.report.text import place
from sitecanon.crawl.facts import Facts
from sitecanon.plurals import counted
from sitecanon.urls.hreflang import spell_code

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
class _Requested:
    rows: list[tuple[Any, ...]]
    chains: list[tuple[Any, ...]]
    redirects: int


def render(report: Report, facts: Facts, subjects: Sequence[str]) -> str:
    """Write the whole page. `subjects` say what was audited."""
    environment = Environment(
        loader=FunctionLoader(_asset), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        "number": "{:,}".format,
        "counted": counted,
        "place": place,
        "code": _spelled,
        "link": _link,
    }
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    script = _asset("report.js") + _asset("pages.js")
    charts, grid = charts_and_grid(report, facts)
    return environment.get_template("report.html").render(
        report=report,
        kinds=CHECKS,
        subjects=subjects,
        date=f"{facts.now.astimezone(UTC):%Y-%m-%d, %H:%M} UTC",
        title=_TITLES[report.coverage.mode] if report.coverage else "Sitemap check",
        charts=charts,
        grid=grid,
        requested=_requested(facts) if report.coverage else None,
        style=_asset("report.css"),
        script=script,
        script_digest=b64encode(sha256(script.encode()).digest()).decode(),
    )


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


def _requested(facts: Facts) -> _Requested:
    return _Requested(list(facts.rows(_PAGES)), list(facts.rows(_CHAINS)), facts.count("redirects"))


def _link(url: str | None) -> str:
    """Write an http or https URL as a link, and any other as text."""
    is_web = re.match(r"https?://", url or "", re.IGNORECASE)
    return Markup('<a href="{0}" rel="noreferrer">{0}</a>').format(url) if is_web else url or ""


def _spelled(code: str) -> str:
    return spell_code(code)[:12]
