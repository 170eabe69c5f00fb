"""One self-contained page for a reader who does not use a terminal."""

import re
from base64 import b64encode
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC
from hashlib import sha256
from importlib.resources import files
from urllib.parse import unquote

from jinja2 import Environment, FunctionLoader, StrictUndefined

from sitecanon.audit.causes import Cause
from sitecanon.audit.checks import CHECKS
from sitecanon.audit.report import wording
from sitecanon.audit.report.html.charts import charts_and_grid
from sitecanon.audit.report.html.data import pack_data
from sitecanon.audit.report.html.overview import STATES, read_overview
from sitecanon.audit.report.outcome import Outcome
from sitecanon.crawl.facts import Facts
from sitecanon.plurals import counted
from sitecanon.urls.hreflang import spell_code

_TITLES = {"live": "Check of listed pages", "crawl": "Site audit", "moved": "Migration check", "verify": "Verification"}
_STYLES = ("base", "frame", "parts", "summary", "charts", "lists", "phone", "print")
_SCRIPTS = ("data", "text", "elements", "list", "causes", "pages", "changes", "router")
_ESCAPED_CHARACTERS = re.compile("(?:%[89A-F][0-9A-F])+")


def render(report: Outcome, facts: Facts, subjects: Sequence[str]) -> str:
    """Write the whole page. `subjects` say what was audited."""
    style = "\n".join(_asset(f"styles/{name}.css") for name in _STYLES)
    script = "\n".join(_asset(f"scripts/{name}.js") for name in _SCRIPTS)
    overview = read_overview(report, facts)
    template = _environment().get_template("page.html")
    charts, grid = charts_and_grid(report, facts)
    return template.render(
        report=report,
        causes_by_code=_by_code(report.causes),
        subjects=subjects,
        date=f"{facts.now.astimezone(UTC):%Y-%m-%d, %H:%M} UTC",
        title=_TITLES[report.coverage.mode] if report.coverage else "Sitemap check",
        overview=overview,
        charts=charts,
        grid=grid,
        data=pack_data(report, facts, overview),
        style=style,
        script=script,
        script_digest=b64encode(sha256(script.encode()).digest()).decode(),
    )


def _environment() -> Environment:
    environment = Environment(
        loader=FunctionLoader(_asset), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.globals |= {"wording": wording, "checks": CHECKS, "states": STATES}
    environment.filters |= {"number": "{:,}".format, "counted": counted, "code": _spelled, "readable": _readable}
    return environment


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


def _by_code(causes: Sequence[Cause]) -> dict[str, list[Cause]]:
    by_code = defaultdict(list)
    for cause in causes:
        by_code[cause.code].append(cause)
    return by_code


def _spelled(code: str) -> str:
    return spell_code(code)[:12]


def _readable(text: str) -> str:
    """Decode the visible characters beyond ASCII in a URL, as a browser's address bar does."""

    def decoded(escapes: re.Match[str]) -> str:
        characters = unquote(escapes[0], errors="surrogateescape")
        return characters if characters.isprintable() else escapes[0]

    return _ESCAPED_CHARACTERS.sub(decoded, text)
