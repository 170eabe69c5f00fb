"""A canonical that leads to a page which may not be indexed or fetched."""

from sitecanon.audit.check import Check, Values, canonical_fault
from sitecanon.audit.phrases import canonical_end, noindex_carrier


def _describe_noindex(values: Values) -> str:
    return f"{canonical_end(values)} is marked noindex by {noindex_carrier(values)}"


def _describe_forbidden(values: Values) -> str:
    return f"{canonical_end(values)} is forbidden by robots.txt, {values['rule']}"


CHECK = Check(
    code="canonical-target-noindex",
    severity="error",
    subject="tag",
    title="Canonical to a page that cannot be indexed",
    message="The page's canonical {}.",
    why="The page gives way to a URL that is noindex or that robots.txt forbids, so both may be lost.",
    fix="Point the canonical at an indexable page. If its target should be indexed, remove that restriction instead.",
    queries=[
        canonical_fault("noindex", _describe_noindex),
        canonical_fault("forbidden", _describe_forbidden, cause="rule_text(rule)"),
    ],
)
