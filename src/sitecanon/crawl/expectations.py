"""Choose the addresses that `verify` requests, and store what the rules expect of each."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass

import pyarrow as pa

from sitecanon.audit.ledger import Ledger
from sitecanon.crawl.tables import EXPECTED, AlternateSets, Expected, RowBuffer
from sitecanon.formats.directives import restrictions
from sitecanon.policy.decision import Decision
from sitecanon.progress import Progress
from sitecanon.sampling import SampledAddress
from sitecanon.urls.keys import page_key

_FEWEST_OF_A_GROUP = 5
_SAMPLED = pa.schema({"url": pa.string(), "stands_for": pa.float64(), "in_depth": pa.bool_()})

# Each section in each locale gets its share of the sample. The filter spares the sort all but a few of its rows.
# A listed URL that comes only from a drawn row is left out, or the sample of listed URLs would double.
_CHOSEN = f"""
CREATE TABLE chosen AS
WITH groups AS (
    SELECT section, locale, count(*) AS urls, greatest({_FEWEST_OF_A_GROUP}, ceil(urls * $share)) AS quota
    FROM listed GROUP BY section, locale),
lots AS (
    SELECT *, md5_number_lower($seed || ':' || loc) / pow(2, 64) AS lot
    FROM listed JOIN groups USING (section, locale)),
drawn AS (
    SELECT loc FROM lots WHERE lot < (2 * quota + 50) / urls
    QUALIFY row_number() OVER (PARTITION BY section, locale ORDER BY lot) <= quota),
wanted AS (
    SELECT loc, max(stands_for) AS stands_for, bool_or(in_depth) AS always
    FROM (SELECT url AS loc, stands_for, in_depth FROM sampled UNION ALL SELECT loc, 0, true FROM drawn) GROUP BY loc),
found AS (SELECT loc, filename FROM listed SEMI JOIN wanted USING (loc))
SELECT loc, filename, stands_for FROM wanted LEFT JOIN found USING (loc) WHERE always OR filename IS NULL
"""


@dataclass
class Chosen:
    """The counts that `Coverage` gives."""

    listed: int = 0
    unlisted: int = 0
    aliases: int = 0
    aliases_in_all: float = 0


def choose_addresses(ledger: Ledger, addresses: Iterable[SampledAddress], share: float, seed: int) -> None:
    """Make the table `chosen`, from `addresses` and from that share of the view `listed`."""
    ledger.database.from_arrow(_SAMPLED.empty_table()).create("sampled")
    rows = RowBuffer(ledger, "sampled", _SAMPLED)
    for address in addresses:
        rows.append(address)
    rows.flush()
    ledger.database.execute(_CHOSEN, {"share": share, "seed": str(seed)})
    ledger.database.execute("DROP TABLE sampled")


def expect_decisions(
    ledger: Ledger,
    decide: Callable[[str], Decision],
    files: Mapping[str, int],
    carriers: Collection[str],
    progress: Progress,
) -> Chosen:
    """Fill `expected` from `chosen`. `files` numbers the URL lists, and `carriers` must hold the alternates."""
    rows, sets, chosen = RowBuffer(ledger, "expected", EXPECTED), AlternateSets(ledger, "decision"), Chosen()
    seen: set[str] = set()
    (total,) = next(ledger.rows("SELECT count(*) FROM chosen"))
    for done, (url, url_list, stands_for) in enumerate(ledger.rows("FROM chosen ORDER BY filename IS NULL, loc")):
        progress("Deciding", done, total)
        if (key := page_key(url)) in seen:
            continue
        seen.add(key)
        decision, file = decide(url), files.get(url_list)
        entry = Expected(key, url, file, listed=file is not None, canonical=key)
        chosen.listed += entry.listed
        chosen.unlisted += not entry.listed
        if decision.status == 500:
            ledger.report("unreachable", (file, None), url, f"the rules give no decision ({decision.reasons[-1]})")
        elif entry.listed and not decision.in_sitemap:
            ledger.report("release-stale", (file, None), url, decision.reasons[-1])
            rows.append(entry)  # Crawlers are still sent to it.
        else:
            rows.append(_as_decided(entry, decision, sets, carriers))
            if stands_for and _is_alias(decision):
                chosen.aliases += 1
                chosen.aliases_in_all += stands_for
    rows.flush()
    sets.flush()
    return chosen


def _as_decided(entry: Expected, decision: Decision, sets: AlternateSets, carriers: Collection[str]) -> Expected:
    given = restrictions(decision.robots or "")
    return entry._replace(
        status=decision.status,
        redirect=decision.redirect and page_key(decision.redirect),
        canonical=decision.canonical and page_key(decision.canonical),
        robots=",".join(f"no{rule}" if f"no{rule}" in given else rule for rule in ("index", "follow")),
        link_set=sets.name([(code, page_key(url)) for code, url in decision.alternates.items()]),
        head_required="head" in carriers,
        header_required="header" in carriers,
    )


def _is_alias(decision: Decision) -> bool:
    """An address that leads to another, or that used to be a page."""
    return bool(decision.redirect) or decision.status == 410 or decision.canonical not in (None, decision.url)
