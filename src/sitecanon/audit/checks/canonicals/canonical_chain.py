"""A canonical whose page has another canonical."""

from sitecanon.audit.check import Check, canonical_fault

CHECK = Check(
    code="canonical-chain",
    severity="warning",
    subject="tag",
    title="Canonical that leads to another canonical",
    message="The page's canonical {}.",
    why="Google may not follow the chain, and then chooses a canonical by itself.",
    fix="Name the last page of the chain directly.",
    queries=[canonical_fault("chain", "{target} has the canonical {next_canonical}")],
)
