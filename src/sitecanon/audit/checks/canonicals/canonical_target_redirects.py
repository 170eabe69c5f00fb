"""A canonical that redirects."""

from sitecanon.audit.check import Check, canonical_fault

CHECK = Check(
    code="canonical-target-redirects",
    severity="warning",
    subject="tag",
    title="Canonical that redirects",
    message="The page's canonical {}.",
    why="The tag and the redirect name different URLs to index, so Google may trust neither.",
    fix="Write the final URL in the canonical. Check its scheme, its host and its trailing slash.",
    queries=[canonical_fault("redirects", "{target} redirects to {end_url}")],
)
