"""A page whose hreflang links leave the page itself out."""

from sitecanon.audit.check import SITEMAP_MODES, Check, Query

CHECK = Check(
    code="hreflang-missing-self",
    severity="error",
    subject="tag",
    title="hreflang links that leave out their own page",
    message="The page's alternates do not include the page itself.",
    why="Each version must list itself as well as the others.",
    fix="Give every version the same full set of links.",
    queries=[Query(modes=SITEMAP_MODES, sql="SELECT DISTINCT file, line, url FROM selfless_pages")],
)
