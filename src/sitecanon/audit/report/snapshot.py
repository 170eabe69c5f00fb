"""What a JSON report keeps for the day when it is a baseline: the site, and every finding's page and page's state.

The tables are Parquet in Base64, which is a small fraction of their size as JSON.
"""

import io
from base64 import b64decode, b64encode
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import pyarrow as pa

from sitecanon.audit.findings import FINDING_ORDER
from sitecanon.crawl.facts import Facts
from sitecanon.urls.origin import is_local_host

FINDINGS = pa.schema({name: pa.string() for name in ("subject", "file", "page", "target", "cause")})
PAGES = pa.schema({name: pa.string() for name in ("url", "state")})

# The target of a finding about a file may be a sitemap's URL, whose query may be secret.
_FINDINGS = f"""
SELECT subject, parse_filename(name) AS file_name, redacted(page),
    if(subject = 'file', NULL, redacted(reported.target)), cause_target
FROM reported LEFT JOIN files USING (file)
JOIN (SELECT cause_id, target AS cause_target FROM causes) USING (cause_id)
ORDER BY list_position(?::VARCHAR[], code), {FINDING_ORDER}
"""
_PAGES = "SELECT redacted(url), state FROM url_states WHERE state <> 'listed' ORDER BY url"
_LISTED_HOSTS = """
WITH hosts AS (SELECT host_of(url) AS host, count(*) AS urls FROM entries WHERE absolute GROUP BY host)
SELECT host, without_port(host) FROM hosts WHERE NOT contains(host, '@') ORDER BY urls DESC, host LIMIT 100
"""


@dataclass(frozen=True)
class Snapshot:
    sites: list[str]
    """Each is a host and a folder, as in `example.com/docs/`."""
    findings: str
    """A row for each fingerprint, in their order."""
    pages: str


def take_snapshot(facts: Facts, sites: list[str], codes: list[str], has_pages: bool) -> Snapshot:
    findings = _pack(facts.batches(_FINDINGS, [codes]), FINDINGS) if codes else ""
    pages = _pack(facts.batches(_PAGES), PAGES) if has_pages else ""
    return Snapshot(sites, findings, pages)


def sites_of(facts: Facts, folders: Sequence[str], roots: Sequence[str]) -> list[str]:
    """Say which sites an audit is of: the named `folders`, and on other hosts the named `roots` and listed hosts."""
    sites = without_schemes(folders)
    listed = [f"{host}/" for host, name in facts.rows(_LISTED_HOSTS) if not is_local_host(name)]
    whole_hosts = [root for root in without_schemes(roots) + listed if not overlap([root], sites)]
    return sorted({*sites, *whole_hosts})


def without_schemes(urls: Iterable[str]) -> list[str]:
    return [url.partition("://")[2] for url in urls]


def overlap(sites: Collection[str], others: Collection[str]) -> bool:
    """Tell whether one of `sites` holds one of `others`, or lies within it."""
    return any(site.startswith(other) or other.startswith(site) for site in sites for other in others)


def unpack(packed: str, schema: pa.Schema) -> pa.Table:
    """Read a table of a snapshot. Raises ValueError or OSError if it is damaged."""
    if not packed:
        return schema.empty_table()
    import pyarrow.parquet as pq

    return pq.ParquetFile(io.BytesIO(b64decode(packed))).read().cast(schema)


def _pack(batches: Iterable[pa.RecordBatch], schema: pa.Schema) -> str:
    import pyarrow.parquet as pq

    packed = io.BytesIO()
    with pq.ParquetWriter(packed, schema, compression="zstd", store_schema=False, write_statistics=False) as writer:
        for batch in batches:
            writer.write_batch(pa.record_batch(batch.columns, schema=schema))
    return b64encode(packed.getbuffer()).decode()
