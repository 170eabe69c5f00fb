"""Choosing the URLs that `verify` requests, and recording what the rules expect of each."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from sitecanon.crawl.alternate_sets import AlternateSets
from sitecanon.crawl.facts import Facts
from sitecanon.formats.directives import restrictions
from sitecanon.policy.decision import Decision
from sitecanon.progress import Progress
from sitecanon.rules.model import Rules
from sitecanon.sampling import RowSample
from sitecanon.urls.keys import page_key

_MIN_OF_A_GROUP = 5

# Each section in each locale gets its share of the sample. The filter spares the sort all but a few of its rows.
# A listed URL that comes only from a drawn row is left out, or the sample of listed URLs would double.
_CHOSEN = f"""
WITH groups AS (
    SELECT section, locale, count(*) AS urls, greatest({_MIN_OF_A_GROUP}, ceil(urls * $share)) AS quota
    FROM release_urls GROUP BY section, locale),
lots AS (
    SELECT *, md5_number_lower($seed || ':' || loc) / pow(2, 64) AS lot
    FROM release_urls JOIN groups USING (section, locale)),
drawn AS (
    SELECT loc FROM lots WHERE lot < (2 * quota + 50) / urls
    QUALIFY row_number() OVER (PARTITION BY section, locale ORDER BY lot) <= quota),
wanted AS (
    SELECT loc, max(stands_for) AS stands_for, bool_or(in_depth) AS always
    FROM (SELECT url AS loc, stands_for, in_depth FROM sampled UNION ALL SELECT loc, 0, true FROM drawn) GROUP BY loc),
found AS (SELECT loc, filename FROM release_urls SEMI JOIN wanted USING (loc))
SELECT loc, filename, stands_for, count(*) OVER () AS total
FROM wanted LEFT JOIN found USING (loc) WHERE always OR filename IS NULL ORDER BY filename IS NULL, loc
"""


@dataclass
class Chosen:
    """The counts that `Coverage` gives."""

    listed: int = 0
    unlisted: int = 0
    aliases: int = 0
    aliases_in_all: float = 0


def expect_decisions(
    facts: Facts,
    sample: RowSample,
    decide: Callable[[str], Decision],
    files: Mapping[str, int],
    rules: Rules,
    progress: Progress,
) -> Chosen:
    """Fill `expected` with the decisions for the table `sampled`, and for a sample of the release's URLs.

    `files` has the number of each URL list's shard.
    """
    sets = AlternateSets(facts, "decision")
    chosen = Chosen()
    seen: set[str] = set()
    urls = facts.rows(_CHOSEN, {"share": sample.share, "seed": str(sample.seed)})
    for done, (url, url_list, stands_for, total) in enumerate(urls):
        progress("Deciding", done, total)
        key = page_key(url)
        if key in seen:
            continue
        seen.add(key)
        file = files.get(url_list)
        is_listed = file is not None
        chosen.listed += is_listed
        chosen.unlisted += not is_listed
        decision = decide(url)
        entry = {"url": key, "written": url, "file": file, "listed": is_listed}
        if decision.status == 500:
            facts.record("undecided", file=file, url=url, reason=decision.reasons[-1])
        else:
            stale_reason = decision.reasons[-1] if is_listed and not decision.in_sitemap else None
            facts.record("expected", **entry, **_as_decided(decision, sets, rules), stale_reason=stale_reason)
            if stands_for and not stale_reason and _is_alias(decision):
                chosen.aliases += 1
                chosen.aliases_in_all += stands_for
    return chosen


def _as_decided(decision: Decision, sets: AlternateSets, rules: Rules) -> dict[str, object]:
    """Turn a decision into its columns of `expected`."""
    given = restrictions(decision.robots or "")
    carriers = rules.languages.hreflang
    route = rules.routes.get(decision.route or "")
    return {
        "status": decision.status,
        "redirect": decision.redirect and page_key(decision.redirect),
        "canonical": decision.canonical and page_key(decision.canonical),
        "robots": ",".join(f"no{rule}" if f"no{rule}" in given else rule for rule in ("index", "follow")),
        "link_set": sets.store([(code, page_key(url)) for code, url in decision.alternates.items()]),
        "head_required": "head" in carriers,
        "header_required": "header" in carriers,
        "may_redirect": bool(route and route.rule.login_redirect) and "noindex" in given,
    }


def _is_alias(decision: Decision) -> bool:
    """Tell whether a URL leads to another, or used to be a page."""
    return bool(decision.redirect) or decision.status == 410 or decision.canonical not in (None, decision.url)
