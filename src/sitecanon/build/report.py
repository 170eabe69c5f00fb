"""What a build tells its user about the rows that it left out or had to fix."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sitecanon.build.feeds import Feeds
from sitecanon.build.layout import Layout
from sitecanon.build.sql.values import listed
from sitecanon.build.workspace import Workspace
from sitecanon.policy.deciding import Policy
from sitecanon.policy.overrides import CanonicalWarning, canonical_warnings
from sitecanon.quoting import literal

EXAMPLES = 3
_CHECKED_AT_ONCE = 20_000

_EXCLUDED = """
    SELECT pages.* REPLACE (coalesce(reason, verdict) AS reason), verdict
    FROM pages LEFT JOIN outranked USING (route, locale, row_number, number)
    WHERE reason IS NOT NULL OR verdict IS NOT NULL"""
_REPORTED = {
    "duplicate": "rows claim a URL that an earlier row owns",
    "shadowed": "pages are left out because a better-matching route answers at their URL",
    "too_long": "pages are left out because their URL has 2,048 characters or more",
    "unknown_locale": "rows are left out because their locale is not in [locales]",
    "other_host": "URLs are left out because their scheme or host is not the origin's",
    "invalid_url": "rows are left out because they hold no URL",
}
_MENDED = {
    "faulty_lastmod": "pages have a lastmod that is unreadable, zero or in the future, so they get none",
    "digit_slug": "pages have a slug of digits alone, which a request would read as an id, so they use their id",
    "faulty_extension": "pages are listed without a faulty element",
}


def warning(count: int, what: str, examples: Sequence[str]) -> str:
    shown = [example if len(example) < 300 else example[:300] + "..." for example in examples[:EXAMPLES]]
    printable = "".join(c if c.isprintable() else repr(c)[1:-1] for c in ", ".join(shown))
    return f"{what[0].upper()}{what[1:]} ({count:,}): {printable}{', ...' if count > len(shown) else ''}"


@dataclass(frozen=True)
class Report:
    workspace: Workspace
    layout: Layout
    origin: str

    def excluded(self) -> dict[str, int]:
        return dict(self._rows(f"SELECT reason, count(*) FROM ({_EXCLUDED}) GROUP BY ALL ORDER BY ALL"))

    def warnings(self) -> Iterator[str]:
        problem = "coalesce(verdict, reason)"
        reported = self._rows(f"""
            SELECT {problem}, count(*), min(coalesce(path, detail), {EXAMPLES}) FROM ({_EXCLUDED})
            WHERE {problem} IN ({listed(_REPORTED)}) GROUP BY ALL ORDER BY 1""")
        for reason, count, examples in reported:
            yield warning(count, _REPORTED[reason], examples or [])
        unusable = self._rows(f"""
            SELECT route, count(*), min(detail, {EXAMPLES}) FROM pages
            WHERE route IN (SELECT route FROM pages WHERE reason = 'no_path')
            GROUP BY route HAVING count(path) = 0 ORDER BY route""")
        for route, count, examples in unusable:
            what = f'no row of route "{self.layout.routes[route].name}" can build a path. Check its columns\' types'
            yield warning(count, what, examples)
        for column, what in _MENDED.items():
            ((count, examples),) = self._rows(f"""
                SELECT count(*), min(path || ' (' || {column} || ')', {EXAMPLES})
                FROM listed WHERE {column} IS NOT NULL""")
            if count:
                yield warning(count, what, examples)

    def canonical_warnings(self, policy: Policy, feeds: Feeds) -> Iterator[str]:
        def check(page: tuple[str, str]) -> list[CanonicalWarning]:
            path, canonical = page
            origin = self.origin
            return canonical_warnings(
                canonical, origin + path, origin, lambda url: policy.decide(url, feeds.lookup, origin)
            )

        counts: Counter[str] = Counter()
        examples: dict[str, list[str]] = {}
        query = "SELECT path, detail FROM pages WHERE reason = 'canonical_elsewhere'"
        for batch in self.workspace.stream(query, _CHECKED_AT_ONCE):
            pages = list(zip(batch["path"].to_pylist(), batch["detail"].to_pylist(), strict=True))
            for (path, _), found in feeds.settle(check, pages):
                for problem in found:
                    counts[problem.code] += 1
                    examples[problem.code] = sorted([*examples.get(problem.code, ()), f"{path}: {problem.message}"])[
                        :EXAMPLES
                    ]
        for code, count in sorted(counts.items()):
            yield warning(count, f"pages have a canonical of their own with the fault `{code}`", examples[code])

    def write_excluded(self, file: Path) -> None:
        """CSV. A cell that a spreadsheet would run as a formula gets an apostrophe before it."""
        names = f"[{listed(route.name for route in self.layout.routes)}]"
        number = "CASE WHEN isfinite(order_number) THEN printf('%.16g', order_number) END"
        order = f"coalesce(nullif(order_text, ''), {number})"
        columns = {"route": f"{names}[route + 1]", "order": order, "reason": "reason", "detail": "detail"}
        safe = [rf"""regexp_replace({sql}, '^([=+@\t\r-])', '''\1') AS "{name}" """ for name, sql in columns.items()]
        query = f"SELECT {literal(self.origin)} || path AS url, {', '.join(safe)} FROM ({_EXCLUDED})"
        self.workspace.database.execute(
            f"COPY ({query}) TO {literal(str(file))} (FORMAT csv, HEADER, USE_TMP_FILE false)"
        )

    def _rows(self, query: str) -> list[tuple[Any, ...]]:
        return self.workspace.database.execute(query).fetchall()
