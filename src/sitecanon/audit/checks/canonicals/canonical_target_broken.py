"""A canonical that leads to no page."""

from sitecanon.audit.check import Check, canonical_fault
from sitecanon.audit.phrases import canonical_end

_ORIGIN = "regexp_extract(end_url, '^[^:]*:(//[^/]*)?')"

CHECK = Check(
    code="canonical-target-broken",
    severity="error",
    subject="tag",
    title="Broken canonical",
    message="The page's canonical {}.",
    why="The page asks to be dropped in favour of a URL that cannot be indexed, so both may be lost.",
    fix="Make the canonical the page's public URL. If many pages have this, correct the site's base URL.",
    queries=[
        canonical_fault("not_http", lambda values: f"{canonical_end(values)} is no http or https URL", cause=_ORIGIN),
        canonical_fault("local_host", lambda values: f"{canonical_end(values)} is on a local host", cause=_ORIGIN),
        canonical_fault(
            "two_origins", lambda values: f"{canonical_end(values)} has a URL where its path should be", cause="NULL"
        ),
        canonical_fault(
            "no_slash", lambda values: f"{canonical_end(values)} lacks the slash after its host", cause="NULL"
        ),
        canonical_fault("redirect_loop", "{target} redirects without end"),
        canonical_fault("status", lambda values: f"{canonical_end(values)} answers {values['status']}"),
        canonical_fault("soft_404", lambda values: f"{canonical_end(values)} is empty, or the site's error page"),
    ],
)
