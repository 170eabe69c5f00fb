"""Asking for many pages, and recording how each differs from what was expected."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from sitecanon.check import limits
from sitecanon.check.ledger import Ledger
from sitecanon.check.live.comparison import Expected, compare
from sitecanon.check.live.server import UNDECIDED, Server, trouble
from sitecanon.check.values import origin_of, url_key
from sitecanon.net import NetError, Response
from sitecanon.progress import Progress

FAILURES_IN_A_ROW = 20
"""A host that fails this often is not asked again: it is down, or it wants to be left alone."""

_CHOSEN = """
CREATE TABLE chosen AS
SELECT * FROM (
    SELECT DISTINCT ON (url) * FROM entries WHERE absolute ORDER BY url, link_set IS NULL, file, line)
"""
_WITH_LINKS = """
SELECT file, line, coalesce(written, url), code, href FROM chosen LEFT JOIN alternates USING (link_set)
ORDER BY file, line, url
"""


def listed_pages(ledger: Ledger, sample: int | None, seed: int) -> tuple[Iterator[Expected], int, int]:
    """What the sitemaps promise of each URL, or of a sample; how many those are; and of how many."""
    if sample:
        ledger.database.execute(f"{_CHOSEN} ORDER BY md5(? || url) LIMIT ?", [f"{seed}:", sample])
    else:
        ledger.database.execute(_CHOSEN)
    counts = "SELECT (SELECT count(*) FROM chosen), count(DISTINCT url) FROM entries WHERE absolute"
    chosen, listed = next(ledger.rows(counts))

    def pages() -> Iterator[Expected]:
        for (file, line, url), rows in groupby(ledger.rows(_WITH_LINKS), lambda row: row[:3]):
            alternates = [(code, href) for *_, code, href in rows if code is not None]
            yield Expected(url, url, alternates=alternates or None, place=(file, line))

    return pages(), chosen, listed


def visit(server: Server, origins: Iterable[str], pages: Iterable[Expected], total: int, progress: Progress) -> int:
    """Gives the number of pages that answered. `origins` are those of the pages."""
    robots = {origin: server.robots(origin) for origin in origins if server.client.allows(origin)}
    failures: dict[str, list[str]] = {origin: [] for origin in robots}
    done = answered = 0

    def finish(expected: Expected, faults: Iterable[tuple[str, str]]) -> None:
        nonlocal done
        for code, detail in faults:
            server.ledger.report(code, expected.place, expected.url, detail)
        done += 1
        progress("Fetching pages", done, total)

    def to_ask() -> Iterator[tuple[str, tuple[str, Expected]]]:
        for expected in pages:
            origin = origin_of(url_key(expected.url) or "https:///")
            if origin not in robots:
                finish(expected, [("unreachable", server.refusal(expected.url))])
            elif len(failures[origin]) >= FAILURES_IN_A_ROW:
                reason = f"not asked, after {FAILURES_IN_A_ROW} failures in a row ({failures[origin][-1]})"
                finish(expected, [("unreachable", reason)])
            else:
                yield expected.url, (origin, expected)

    def examine(asked: tuple[str, Expected], answer: Response | NetError) -> None:
        nonlocal answered
        origin, expected = asked
        if isinstance(answer, NetError) or answer.status in UNDECIDED:
            failures[origin].append(trouble(answer))
            finish(expected, [("unreachable", trouble(answer))])
            return
        failures[origin].clear()
        answered += 1
        rules = robots[origin]
        # Keeping crawlers from aliases and noindex pages is the site's own choice.
        blocked = expected.canonical == expected.url and rules and not rules.can_fetch(expected.url, "Googlebot")
        finish(
            expected,
            [*([("blocked-by-robots", "a Disallow rule matches")] if blocked else []), *compare(expected, answer)],
        )

    server.client.fetch_each(to_ask(), examine, first_bytes=limits.PAGE_BYTES)
    return answered
