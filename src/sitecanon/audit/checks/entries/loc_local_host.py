"""An entry on a private or loopback host, unless the user pointed the audit at that host."""

from sitecanon.audit.check import SITEMAP_MODES, Check, Query

_LOCAL_ENTRIES = """
WITH authorities AS (SELECT DISTINCT host_of(key) AS authority FROM locs WHERE absolute),
local_hosts AS MATERIALIZED (
    SELECT authority, regexp_replace(authority, '.*@', '') AS host FROM authorities
    WHERE host NOT IN (FROM named_hosts) AND is_local_host(without_port(host)))
SELECT file, line, clipped(loc) AS url, host FROM locs JOIN local_hosts ON authority = host_of(key) WHERE absolute
"""

CHECK = Check(
    code="loc-local-host",
    severity="error",
    subject="loc",
    title="Sitemap that lists a local host",
    message="The host {} is not reachable from the internet.",
    why="The sitemap was probably built with a development setting.",
    fix="Build it with the public origin.",
    queries=[
        Query(
            modes=SITEMAP_MODES,
            sql=_LOCAL_ENTRIES,
            detail="{host}",
            cause="host",
        ),
    ],
)
