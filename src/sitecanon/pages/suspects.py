"""The pages at whose URL a rival pattern may find a row, which need not have that URL as its own."""

import re
from collections.abc import Iterator, Mapping, Sequence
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
        """The IDENTITY, `pattern` and `path` of the suspects, apart from the pages that are `settled`."""
        contested, table = self._contested(pages, settled), self.workspace.name("suspects")
        self.workspace.append(table, f"SELECT {_COLUMNS} FROM {contested} LIMIT 0")
        # Rivals that read the same keys from a URL share one join.
        alike: dict[tuple[str, tuple[str, ...] | None], dict[int, list[int]]] = {}
        for own, rivals in self.rivals.items() if not self.workspace.is_empty(contested) else ():
            for rival in rivals:
                kind = self.patterns[rival].regex, self._captures(self.patterns[own], self.patterns[rival])
                alike.setdefault(kind, {}).setdefault(rival, []).append(own)
        keyless: dict[tuple[int, ...], list[str]] = {}
        for (regex, captures), owners in alike.items():
            own_patterns = sorted({own for some in owners.values() for own in some})
            fitting = _fitting(contested, own_patterns, [regex])
            if captures is None:
                self.workspace.append(table, f"SELECT {_COLUMNS} {fitting} AND contains(path, '?')")
            elif not captures:
                keyless.setdefault(tuple(own_patterns), []).append(regex)
            elif self.workspace.fetch(f"{fitting} LIMIT 1"):
                keys = " UNION ALL ".join(query for rival in owners for query in self._keys(rival, owners, captures))
                keyed = f"SELECT *, {key_hash(captures)} AS key_hash FROM (SELECT *, {_groups(regex)} {fitting})"
                found = f"SEMI JOIN ({keys}) AS keys ON page.key_hash = keys.key_hash AND pattern >= rival_of"
                self.workspace.append(table, f"SELECT {_COLUMNS} FROM ({keyed}) AS page {found}")
        for owned, regexes in keyless.items():  # Together, since a site may have thousands of fixed paths.
            self.workspace.append(table, f"SELECT {_COLUMNS} {_fitting(contested, owned, regexes)}")
        return self.workspace.finish(table)

    def _contested(self, pages: Table, settled: Table) -> Table:
        """The pages that fit any rival, each with the path that a request for it is matched by: `bare`."""
        regex = "|".join({f"(?:{self.patterns[n].regex})": 0 for rivals in self.rivals.values() for n in rivals})
        own = f"FROM {pages} WHERE reason IS NULL AND pattern IN {[*self.rivals]}"
        bare = f"SELECT {_COLUMNS}, {self._bare('path')} AS bare {own}"
        fitting = f"FROM ({bare}) WHERE regexp_full_match(bare, {literal(regex)})"
        return self.workspace.save("contested", f"FROM ({fitting}) ANTI JOIN {settled} USING ({IDENTITY})")

    def _bare(self, url: str) -> str:
        lower, path = self.lower, f"split_part({url}, '?', 1)"
        other = self.workspace.python(lambda text: parse_request("/" + text.lstrip("/"), lower).path, path)
        return f"""
            CASE WHEN regexp_full_match({path}, {literal(_NORMAL)}) THEN rtrim({path}, '/')
                 WHEN strlen({path}) < {MAX_REQUEST_LENGTH} THEN {other} END"""

    @staticmethod
    def _captures(own: UrlPattern, rival: UrlPattern) -> tuple[str, ...] | None:
        """SQL for the keys that `rival` reads from a URL. With none, every page that fits is a suspect.

        None stands for every page that fits and has a query.
        """
        if (rival.template.query and not own.has_query) or (own is rival and own.misreads_own_urls):
            return None  # Once a template with a query fits, none without one is tried, even if it has no row.
        if rival.template.is_stored:
            return ("found.g0", "split_part(path, '?', 2)") if own.by_parameters else ("found.g0",)
        groups = () if rival.route.matches_anything else rival.key_groups
        return tuple(f"found.g{group}" for group in groups if group < _MAX_GROUPS)

    def _keys(self, number: int, owners: Mapping[int, list[int]], captures: Sequence[str]) -> Iterator[str]:
        """Queries for the `key_hash` of a rival's rows. Each is a `rival_of` the patterns from that position on."""
        rival = self.patterns[number]
        if rival.template.is_stored:
            tables = [self._stored_keys(rival, with_query=len(captures) > 1)]
            is_ambiguous = "min(spelling) <> max(spelling) OR bool_or(is_untidy)"
        else:
            holes = [part for part in rival.template.path if isinstance(part, Placeholder)]
            columns = product(*(holes[group].columns for group in rival.key_groups[: len(captures)]))
            tables = [self.lookup.index(rival.route, some) for some in columns]
            is_ambiguous = "min(row_number) <> max(row_number)"
        keys = " UNION ALL ".join(f"FROM {table}" for table in tables)
        if owners[number] != [number]:
            yield f"SELECT key_hash, {number + 1} AS rival_of FROM ({keys})"
        if number in owners[number]:
            yield f"SELECT key_hash, {number} AS rival_of FROM ({keys}) GROUP BY ALL HAVING {is_ambiguous}"

    def _stored_keys(self, rival: UrlPattern, with_query: bool) -> Table:
        rows = self.rows[rival.route]
        query = rows.query()
        query.add(url=f"unnest({every_piece(query, rival.template.placeholders[0].columns[0])})")
        query.add(bare=self._bare("url"), query="split_part(url, '?', 2)")
        columns = {
            "key_hash": key_hash(["bare", "query"] if with_query else ["bare"]),
            "spelling": "hash(url)",
            "is_untidy": "contains(url, '//')",
        }
        return rows.derive("keys", query.select(columns, f"contains(url, '?') = {rival.by_parameters}"))


def _fitting(contested: Table, patterns: Sequence[int], regexes: Sequence[str]) -> str:
    """A query for the pages of those patterns whose path fits one of the regexes."""
    regex = "|".join(f"(?:{each})" for each in regexes)
    return f"FROM {contested} WHERE pattern IN {list(patterns)} AND regexp_full_match(bare, {literal(regex)})"


def _groups(regex: str) -> str:
    names = literals(f"g{group}" for group in range(min(re.compile(regex).groups, _MAX_GROUPS)))
    return f"regexp_extract(bare, {literal(f'^(?:{regex})$')}, [{names}]) AS found"
