"""The pages at whose URL a rival pattern may find a row, which need not have that URL as its own."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from sitecanon.pages.bulk_lookup import BulkLookup, key_hash
from sitecanon.pages.overlap import Rivals
from sitecanon.pages.rows import SourceRows
from sitecanon.pages.sql.pieces import every_piece
from sitecanon.pages.sql.query import literals
from sitecanon.pages.table import IDENTITY
from sitecanon.pages.workspace import Table, Workspace
from sitecanon.policy.request import MAX_REQUEST_LENGTH, parse_request
from sitecanon.policy.router import UrlPattern
from sitecanon.quoting import literal
from sitecanon.rules.model import Route
from sitecanon.urls.template import Placeholder

_COLUMNS = f"{IDENTITY}, pattern, path"
_MAX_GROUPS = 9  # As many as regexp_extract can name.
# A path that a request's normal form leaves as it is.
_NORMAL = r"(?:/(?:[A-Za-z0-9._~!*'()-]|%(?:[89A-F][0-9A-F]|2[02-6BCF]|3[A-F]|40))+)*/?"

_Captures = tuple[str, ...] | None
"""SQL for the keys that a rival reads from a URL, as `Suspects._captures` gives it."""
_Challenged = dict[int, list[int]]
"""For the position of a rival, those of the patterns whose URLs it may take."""


@dataclass(frozen=True)
class Suspects:
    """A page is a suspect where its URL fits a rival, and a row of the rival's route has the keys in that URL."""

    workspace: Workspace
    patterns: Sequence[UrlPattern]
    rivals: Rivals
    rows: Mapping[Route, SourceRows]
    lookup: BulkLookup
    lower: bool

    def among(self, pages: Table, settled: Table) -> Table:
        """Find the suspects among `pages`, apart from the `settled` ones. Give their IDENTITY, `pattern` and `path`."""
        contested = self._save_contested(pages, settled)
        table = self.workspace.name("suspects")
        self.workspace.append(table, f"SELECT {_COLUMNS} FROM {contested} LIMIT 0")
        if not self.workspace.is_empty(contested):
            for query in self._suspect_queries(contested):
                self.workspace.append(table, query)
        return self.workspace.finish(table)

    def _suspect_queries(self, contested: Table) -> Iterator[str]:
        """Write the SQL queries that together select the suspects among the `contested` pages."""
        keyless: dict[tuple[int, ...], list[str]] = {}
        for (regex, captures), challenged in self._alike_rivals().items():
            patterns = tuple(sorted({number for numbers in challenged.values() for number in numbers}))
            fitting = _fitting_pages_sql(contested, patterns, [regex])
            if captures is None:
                yield f"SELECT {_COLUMNS} {fitting} AND contains(path, '?')"
            elif not captures:
                keyless.setdefault(patterns, []).append(regex)
            elif self.workspace.fetch(f"{fitting} LIMIT 1"):
                key_queries = [
                    query for rival in challenged for query in self._key_queries(rival, challenged, captures)
                ]
                keys = " UNION ALL ".join(key_queries)
                with_groups = f"SELECT *, {_captured_groups_sql(regex)} {fitting}"
                keyed = f"SELECT *, {key_hash(captures)} AS key_hash FROM ({with_groups})"
                join = f"SEMI JOIN ({keys}) AS keys ON page.key_hash = keys.key_hash AND pattern >= rival_of"
                yield f"SELECT {_COLUMNS} FROM ({keyed}) AS page {join}"
        for patterns, regexes in keyless.items():  # Together, since a site may have thousands of fixed paths.
            yield f"SELECT {_COLUMNS} {_fitting_pages_sql(contested, patterns, regexes)}"

    def _alike_rivals(self) -> dict[tuple[str, _Captures], _Challenged]:
        """Group the rivals by their regex and the keys that they read from a URL, so that each group needs one join."""
        groups: dict[tuple[str, _Captures], _Challenged] = {}
        for number, rivals in self.rivals.items():
            for rival in rivals:
                regex = self.patterns[rival].regex
                captures = self._captures(self.patterns[number], self.patterns[rival])
                challenged = groups.setdefault((regex, captures), {})
                challenged.setdefault(rival, []).append(number)
        return groups

    def _save_contested(self, pages: Table, settled: Table) -> Table:
        """Find the pages that fit any rival, each with the path that a request for it is matched by: `bare`."""
        regexes = dict.fromkeys(self.patterns[rival].regex for rivals in self.rivals.values() for rival in rivals)
        with_rivals = f"FROM {pages} WHERE reason IS NULL AND pattern IN {[*self.rivals]}"
        bare = f"SELECT {_COLUMNS}, {self._bare_path_sql('path')} AS bare {with_rivals}"
        fitting = f"FROM ({bare}) WHERE regexp_full_match(bare, {literal(_any_of(regexes))})"
        return self.workspace.save("contested", f"FROM ({fitting}) ANTI JOIN {settled} USING ({IDENTITY})")

    def _bare_path_sql(self, url: str) -> str:
        """Write SQL for the path that a request for `url` is matched by."""
        lower = self.lower
        path = f"split_part({url}, '?', 1)"
        in_python = self.workspace.python(lambda text: parse_request("/" + text.lstrip("/"), lower).path, path)
        return f"""
            CASE WHEN regexp_full_match({path}, {literal(_NORMAL)}) THEN rtrim({path}, '/')
                 WHEN strlen({path}) < {MAX_REQUEST_LENGTH} THEN {in_python} END"""

    @staticmethod
    def _captures(pattern: UrlPattern, rival: UrlPattern) -> _Captures:
        """Write SQL for the keys that `rival` reads from a URL of `pattern`.

        With no keys, every page that fits is a suspect. With None, every page that fits and has a query is one.
        """
        if (rival.template.query and not pattern.has_query) or (pattern is rival and pattern.misreads_own_urls):
            return None  # Once a template with a query fits, none without one is tried, even if it has no row.
        if rival.template.is_stored:
            return ("found.g0", "split_part(path, '?', 2)") if pattern.by_parameters else ("found.g0",)
        groups = () if rival.route.matches_anything else rival.key_groups
        return tuple(f"found.g{group}" for group in groups if group < _MAX_GROUPS)

    def _key_queries(self, number: int, challenged: _Challenged, captures: Sequence[str]) -> Iterator[str]:
        """Write queries for the `key_hash` of a rival's rows.

        Each row is a rival of the patterns from the position `rival_of` on.
        """
        rival = self.patterns[number]
        if rival.template.is_stored:
            tables = [self._save_stored_keys(rival, with_query=len(captures) > 1)]
            is_ambiguous = "min(spelling) <> max(spelling) OR bool_or(is_untidy)"
        else:
            holes = [part for part in rival.template.path if isinstance(part, Placeholder)]
            combinations = product(*(holes[group].columns for group in rival.key_groups[: len(captures)]))
            tables = [self.lookup.index(rival.route, columns) for columns in combinations]
            is_ambiguous = "min(row_number) <> max(row_number)"
        keys = " UNION ALL ".join(f"FROM {table}" for table in tables)
        if challenged[number] != [number]:
            yield f"SELECT key_hash, {number + 1} AS rival_of FROM ({keys})"
        if number in challenged[number]:
            yield f"SELECT key_hash, {number} AS rival_of FROM ({keys}) GROUP BY ALL HAVING {is_ambiguous}"

    def _save_stored_keys(self, rival: UrlPattern, with_query: bool) -> Table:
        """Save a table of the `key_hash` of each stored URL of a rival's rows, with its `spelling` and `is_untidy`.

        `spelling` is a hash of the URL as it is written. An untidy URL is one with a doubled slash.
        """
        rows = self.rows[rival.route]
        query = rows.query()
        query.add(url=f"unnest({every_piece(query, rival.template.placeholders[0].columns[0])})")
        query.add(bare=self._bare_path_sql("url"), query="split_part(url, '?', 2)")
        columns = {
            "key_hash": key_hash(["bare", "query"] if with_query else ["bare"]),
            "spelling": "hash(url)",
            "is_untidy": "contains(url, '//')",
        }
        return rows.derive("keys", query.select(columns, f"contains(url, '?') = {rival.by_parameters}"))


def _fitting_pages_sql(contested: Table, patterns: Sequence[int], regexes: Sequence[str]) -> str:
    """Write a query for the pages of those patterns whose path fits one of the regexes."""
    regex = literal(_any_of(regexes))
    return f"FROM {contested} WHERE pattern IN {list(patterns)} AND regexp_full_match(bare, {regex})"


def _any_of(regexes: Iterable[str]) -> str:
    return "|".join(f"(?:{regex})" for regex in regexes)


def _captured_groups_sql(regex: str) -> str:
    """Write SQL for the column `found`: the groups that `regex` captures in `bare`, as `g0`, `g1` and so on."""
    names = literals(f"g{group}" for group in range(min(re.compile(regex).groups, _MAX_GROUPS)))
    return f"regexp_extract(bare, {literal(f'^(?:{regex})$')}, [{names}]) AS found"
