"""A site: its rules, and everything that can be asked of them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

from sitecanon.errors import RuleError, SitecanonError, SourceError, suggest
from sitecanon.lookup.finder import Lookup
from sitecanon.policy.decision import Decision
from sitecanon.policy.links import link_url
from sitecanon.policy.origin import choose_origin
from sitecanon.policy.overrides import CanonicalWarning, canonical_warnings
from sitecanon.policy.policy import Policy, noindex_if_closed
from sitecanon.rules.loader import load_rules
from sitecanon.rules.model import Route, Rules
from sitecanon.site.options import BuildOptions, Clock, system_clock, with_build_options, with_scratch
from sitecanon.sources.passed import replayable
from sitecanon.urls.cells import Row
from sitecanon.urls.columns import Probe

if TYPE_CHECKING:
    from sitecanon.audit import Report
    from sitecanon.publish.releases import Releases
    from sitecanon.publish.result import BuildResult


class Site:
    """A loaded rule file, which `load` makes. Threads may share it."""

    def __init__(self, rules: Rules, objects: Mapping[str, object], clock: Callable[[], datetime]) -> None:
        """Set up the policy and the look-ups. An origin that a source holds is not read yet."""
        self._rules = rules
        self._objects = replayable(rules, objects)
        self._clock = clock
        self._policy = Policy(rules)
        self._lookup = Lookup(rules, self._objects)
        # The row that it was chosen from, and the origin. They change together, in one assignment.
        self._origin: tuple[Row | None, str | None] = (None, self._chosen_origin(None))

    @property
    def warnings(self) -> tuple[str, ...]:
        """The warnings about the rule file."""
        return self._rules.warnings

    def resolve(self, url: str) -> Decision:
        """Look the URL's row up, and decide. A source that fails gives status 500, not an exception."""
        return noindex_if_closed(self._resolve_ignoring_closed(url), self._rules)

    def decide(self, route: str, row: Row | None, url: str, *, versions: Iterable[Row] = ()) -> Decision:
        """Decide from the row that the application already holds, with no I/O.

        `row` is None where the route has no source, or where there is no such row. `versions` are the rows of the
        page's other locales.
        """
        known = self._route(route)
        rows: list[Row] = []
        held_rows = [] if row is None else [row, *versions]
        for held in held_rows:
            mapping = self._respell_booleans(known, dict(held))  # A sqlite3.Row lacks `get`.
            if mapping not in rows:
                rows.append(mapping)
        try:
            decision = self._policy.decide(url, lambda *_: rows, self._origin[1], known)
        except KeyError as error:
            column = error.args[0]
            if column not in known.needs:
                raise
            fix = suggest(column, [name for held in rows for name in held if name not in known.needs], "Add it.")
            raise RuleError(f'{known.needs[column]} reads "{column}", which the row lacks. {fix}') from None
        return noindex_if_closed(decision, self._rules)

    def url_for(
        self, route: str, row: Row | None = None, /, *, page: int = 1, locale: str | None = None, **values: object
    ) -> str:
        """Build the URL of a page, from its row or from `values`. Without a valid origin it is only the path."""
        known = self._route(route)
        return link_url(known, self._respell_booleans(known, {**(row or {}), **values}), locale, page, self._origin[1])

    def check_canonical(self, canonical: str | None, url: str | None = None) -> list[CanonicalWarning]:
        """Find what is wrong with `canonical` as the editor's own canonical of the page at `url`."""
        own = self.resolve(url or "/")._own_url  # This also finds the origin.
        others = self._policy.router.origins
        return canonical_warnings(
            canonical, own if url else None, self._origin[1], self._resolve_ignoring_closed, others
        )

    def build(self, out: str | PathLike[str] | None = None, **options: Unpack[BuildOptions]) -> "BuildResult":
        """Build the sitemaps and publish them. Raises `NotPublishedError` where the live ones stay as they were."""
        from sitecanon.site.build import build
        from sitecanon.site.rule_source import RuleSource

        rules = with_build_options(self._rules, options, out)
        return build(RuleSource(rules, self._policy, self._objects, self._clock), rules, out, options, self._clock)

    def releases(self, out: str | PathLike[str] | None = None) -> "Releases":
        """Open what was published to `out`."""
        from sitecanon.site.releases import open_releases

        return open_releases(self._rules, out, self._clock)

    def verify(self, out: str | PathLike[str] | None = None, **options: Any) -> "Report":
        """Compare the running site with the rules and the live release. The keywords are the options of `verify`."""
        from sitecanon.site.releases import open_releases
        from sitecanon.site.verification import verify_release

        rules = with_scratch(self._rules, *(options.pop(name, None) for name in ("memory", "threads", "temp")))
        with Site(rules, self._objects, self._clock) as site:  # Its look-ups use that scratch space too.
            return verify_release(rules, self._objects, open_releases(rules, out, self._clock), site.resolve, options)

    def close(self) -> None:
        """Close the connections that look-ups hold. They open again when needed."""
        self._lookup.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _resolve_ignoring_closed(self, url: str) -> Decision:
        """Look a URL up and decide it, as if `robots.closed` were false. A failing source gives status 500."""
        try:
            origin = self._current_origin()
        except SitecanonError as error:
            decision = self._policy.decide(url, lambda route, probes: (), None)
            if decision.status in (400, 414):
                return decision
            return Decision(url, 500, reasons=(str(error),), matched=decision.matched, _error=error)
        return self._policy.decide(url, self._find, origin)

    def _source_faults(self) -> list[str]:
        """Try one source of each database, and every other source, and give the messages of those that fail."""
        rules = self._rules
        faults = []
        used = {name: source for name, source in rules.sources.items() if rules.needs(name)}
        places = {(s.url or "") if s.in_database else name: name for name, s in reversed(used.items())}
        for name in places.values():
            try:
                self._lookup.check(name)
            except SitecanonError as error:
                faults.append(str(error))
        return faults

    def _route(self, name: str) -> Route:
        if name not in self._rules.routes:
            raise RuleError(f'{self._rules.name}: there is no route "{name}". {suggest(name, self._rules.routes)}')
        return self._rules.routes[name]

    def _respell_booleans(self, route: Route, row: dict[str, object]) -> Row:
        """Spell the row's booleans in place as the route's source does: `true`, or `1` in a typed table. Return it."""
        booleans = [name for name, value in row.items() if type(value) is bool and name not in route.flags]
        if booleans and route.source and not _has_typed_columns(self._rules, route.source, self._objects):
            row.update({name: str(row[name]).lower() for name in booleans if name in (*route.needs, *route.wants)})
        return row

    def _find(self, route: Route, wanted: Sequence[Sequence[Probe]]) -> Sequence[Row]:
        return self._lookup.rows(route.source or "", wanted)

    def _current_origin(self) -> str | None:
        """Give the site's origin, reading and remembering it anew if a source holds it.

        While that source is down, the last origin stands. If there is none, the source's error is raised.
        """
        setting = self._rules.site.origin
        seen, origin = self._origin
        if isinstance(setting, str):
            return origin
        try:
            row = self._lookup.first_row(setting.source)
        except SitecanonError:
            if origin is None:
                raise
            return origin
        if row != seen:
            origin = self._chosen_origin(row)
            self._origin = row, origin
        return origin

    def _chosen_origin(self, row: Row | None) -> str | None:
        try:
            return choose_origin(self._rules.site, row, for_tags=True)
        except SourceError:
            return None


def _has_typed_columns(rules: Rules, name: str, objects: Mapping[str, object]) -> bool:
    if name in objects:
        return hasattr(objects[name], "__arrow_c_stream__") or hasattr(objects[name], "iloc")
    source = rules.sources[name]
    return source.in_database or (source.file or "").lower().endswith(".parquet")


def load(
    path: str | PathLike[str],
    *,
    sources: Mapping[str, object] | None = None,
    origin: str | None = None,
    base_path: str | None = None,
    clock: Clock = system_clock,
) -> Site:
    """Read a rule file.

    `sources` gives Python objects for sources, by name. `origin` and `base_path` stand in for the rule file's.
    An origin that a source holds is read now, if it can be, so that `decide` and `url_for` never have to.
    """
    site = load_offline(path, sources=sources, origin=origin, base_path=base_path, clock=clock)
    with suppress(SitecanonError):
        site._current_origin()
    return site


def load_offline(
    path: str | PathLike[str],
    *,
    sources: Mapping[str, object] | None = None,
    origin: str | None = None,
    base_path: str | None = None,
    clock: Clock = system_clock,
) -> Site:
    """Read a rule file without asking any source, for a caller that will not call `decide` or `url_for`."""
    rules = load_rules(Path(path), sources or (), origin=origin, base_path=base_path)
    if origin is not None:
        try:
            choose_origin(rules.site, for_tags=True, key="origin")
        except SourceError as error:
            raise RuleError(str(error)) from None
    return Site(rules, dict(sources or {}), clock)
