"""An old URL that does not end at an indexable page or, where the map says so, at a 404."""

from sitecanon.audit.check import Check, Query, Values
from sitecanon.audit.phrases import noindex_carrier, redirect_end

_LOSSES = {
    "status": "answers {status}",
    "not_http": "is no http address",
    "noindex": "is marked noindex by {carrier}",
    "error_page": "is the site's error page",
    "empty": "answers 200 with an empty page",
    "shell": "answers 200 with a shell that only scripts fill (--render runs them)",
    "home_page": "answers 200 with the home page's text",
    "catch_all": "answers 200 with much the same page as most other old URLs",
    "forbidden": "is forbidden by robots.txt, {end_rule}",
}


def _describe(values: Values) -> str:
    if values["loss"]:
        loss = redirect_end(values) + _LOSSES[values["loss"]].format(**values, carrier=noindex_carrier(values))
    else:
        loss = f"is forbidden by robots.txt, {values['own_rule']}, so Googlebot does not see its redirect"
    mapped_to = "404 or 410" if values["removed"] else values["new"]
    return f"{loss}. The map expects {mapped_to}" if mapped_to else loss


CHECK = Check(
    code="moved-lost",
    severity="error",
    subject="page",
    title="Old URL that leads to no indexable page",
    message="The old URL {}.",
    why="Its place in search results, and the links that lead to it, are lost.",
    fix="Redirect it with 301 to the indexable page that replaces it. If it is gone, leave new empty in the map.",
    queries=[
        Query(
            modes={"moved"},
            sql="""
                SELECT file, line, url, end_url AS target,
                    steps, loss, status, noindex_by, end_rule, rule AS own_rule, removed, new
                FROM moves LEFT JOIN (
                    SELECT url AS old, rule FROM forbidden WHERE root_of(url) NOT IN (SELECT root FROM closed_sites)
                ) USING (old)
                WHERE NOT loops AND if(removed, status NOT IN (200, 404, 410), loss IS NOT NULL OR rule IS NOT NULL)
            """,
            detail=_describe,
            cause="url",
            pattern="if(loss = 'status', 'status ' || status, '')",
        ),
    ],
)
