"""The page table of a list of finished URLs, which has no rules."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime

from sitecanon.errors import RuleError
from sitecanon.pages import ownership
from sitecanon.pages.list_columns import column_warnings, known_columns
from sitecanon.pages.report import WarningTally
from sitecanon.pages.rows import SourceRows
from sitecanon.pages.sql import cells, times
from sitecanon.pages.sql.query import RowQuery, first_case
from sitecanon.pages.sql.urls import ENCODED_PATH, absolute_url
from sitecanon.pages.table import PageLayout, Pages, page_view, select_pages, without_credentials
from sitecanon.pages.workspace import Table, Workspace
from sitecanon.quoting import literal
from sitecanon.rules.schema.locales import NO_LOCALE, Locale, locale_value
from sitecanon.sources.listing import EXCLUSION_DETAIL, EXCLUSION_REASON, EXTENSIONS, Listing
from sitecanon.urls import listed
from sitecanon.urls.cells import cell
from sitecanon.urls.hreflang import code_fault, spell_code
from sitecanon.urls.times import Calendar


@dataclass(frozen=True)
class UrlList:
    """What the flags of `build` say about a list."""

    name: str
    origins: tuple[str, ...]
    """The origins that URLs may have. A bare path is on the first."""
    base_path: str
    calendar: Calendar
    x_default: str | None
    excluded: str | None
    """A regular expression for the paths to leave out."""

    def pages(self, workspace: Workspace, listing: Listing, now: datetime) -> Pages:
        """Build the page table of a list."""
        reader = listing.reader
        header = reader.columns() or ["url"]
        spelled = known_columns(header, self.name) | {name: name for name in listing.generated_columns}
        codes = self._read_locale_codes(listing, spelled["locale"]) if "locale" in spelled else {}
        layout = self._make_layout(sorted({*codes.values()} - {""}))
        batches = reader.batches(list(spelled.values())) if reader.columns() else ()
        rows = SourceRows(workspace, self.name, list(spelled), batches)
        saved = rows.derive("saved", self._pages_sql(rows.query(), layout, codes, now))
        pages = page_view(workspace, saved, layout)
        shared = ownership.sharing_a_url(workspace, pages, saved)
        owned = ownership.with_conflicts(workspace, pages, [ownership.duplicates(workspace, pages, shared)])
        return Pages(
            owned,
            saved,
            layout,
            now,
            listing.namespaces | ({"xhtml"} if len(layout.locales) > 1 else set()),
            places=(self.name,),
            warnings=(*listing.warnings, *column_warnings(header, spelled), *_slash_warnings(workspace, shared)),
            rejections={0: listing.rejections} if listing.rejections else {},
            holds=tuple(listing.holds),
        )

    def _read_locale_codes(self, listing: Listing, column: str) -> dict[str, str]:
        """Map each value of the locale column to its hreflang code. Raises RuleError for one that is not valid."""
        codes: dict[str, str] = {}
        done = 0
        for batch in listing.reader.batches([column]):
            values = batch.column(0)
            for value in values.unique().to_pylist():
                text = cell(value)
                if text in codes:
                    continue
                code = spell_code(locale_value(text))
                codes[text] = code
                fault = code_fault(code) if code else None
                if fault:
                    row = done + values.to_pylist().index(value) + 1
                    raise RuleError(f'{self.name}, row {row:,}: column "locale": {fault}')
            done += len(values)
        return codes

    def _make_layout(self, codes: list[str]) -> PageLayout:
        """Make the layout of one route with these locales. Raises RuleError if `x_default` is not among them."""
        default = spell_code(self.x_default or "")
        if default and default not in codes:
            fix = f"Choose from: {', '.join(codes)}." if codes else 'Add the columns "locale" and "group".'
            raise RuleError(f'--x-default: no row has the locale "{self.x_default}". {fix}')
        locales = (NO_LOCALE, *map(Locale, codes))
        return PageLayout(("urls",), ("pages",), locales, self.origins, Locale(default) if default else None)

    def _pages_sql(self, query: RowQuery, layout: PageLayout, codes: Mapping[str, str], now: datetime) -> str:
        """Write the query that turns the list's rows into rows of the page table."""
        columns = self._optional_columns(query, layout, codes, now)
        self._add_location(query)
        query.add(is_noindex=cells.flag(query.cell("noindex")) if "noindex" in query.columns else "false")
        self._add_reason(query)
        details = [("path IS NULL", query.cell("url").sql), ("is_noindex", "'noindex is true'")]
        columns["detail"] = without_credentials(first_case(details, f"nullif({query.cell(EXCLUSION_DETAIL)}, '')"))
        columns |= {name: name for name in ("host", "row_number", "path", "reason")}
        return select_pages(query, columns | {"route": "0", "pattern": "0", "number": "1", "last_number": "1"})

    def _optional_columns(
        self, query: RowQuery, layout: PageLayout, codes: Mapping[str, str], now: datetime
    ) -> dict[str, str]:
        """Write SQL for the page table's columns that follow from those which a list may lack."""
        columns = cells.order(query.cell("id") if "id" in query.columns else None)
        if "lastmod" in query.columns:
            columns |= times.lastmod(query.cell("lastmod"), self.calendar, now)
        if "group" in query.columns and len(layout.locales) > 1:
            columns["group_key"] = cells.group(query.cell("group"))
        if EXTENSIONS in query.columns:
            columns["extensions"] = f"nullif({query.cell(EXTENSIONS)}, '')"
            columns["is_news"] = f"contains({query.cell(EXTENSIONS)}, '<news:news>')"
        positions = {text: layout.locales.index(Locale(code)) for text, code in {**codes, "": ""}.items()}
        columns["locale"] = cells.locale(query.cell("locale"), positions.get, list(positions)[:100]) if codes else "0"
        return columns

    def _add_location(self, query: RowQuery) -> None:
        """Add each row's absolute `url`, its `host`, and its `path`, which is NULL on an origin that is not allowed."""
        url = query.cell("url")
        site_origin = self.origins[0]
        # The usual case comes first, because RE2 compares a literal after ^ without running its automaton.
        is_final = url.matches(f"^{re.escape(site_origin)}{ENCODED_PATH}")
        normalised = absolute_url(url, site_origin, lambda text, _: listed.absolute_url(text, site_origin))
        query.add(url=first_case([(is_final, url.sql)], normalised))
        hosts = [(f"prefix(url, {literal(origin + '/')})", str(n)) for n, origin in enumerate(self.origins)]
        query.add(on_host=first_case(hosts))
        paths = [(f"on_host = {n}", f"substr(url, {len(origin) + 1})") for n, origin in enumerate(self.origins)]
        query.add(path=first_case(paths), host="coalesce(on_host, 0)")

    def _add_reason(self, query: RowQuery) -> None:
        """Add the column `reason` to the query: why a row is left out, or NULL."""
        in_base = f"regexp_matches(path, {literal(f'^{re.escape(self.base_path)}(?:[/?]|$)')})"
        reasons = [
            ("url IS NULL", "'invalid_url'"),
            (f"{query.cell(EXCLUSION_REASON)} <> ''", query.cell(EXCLUSION_REASON).sql),
            ("path IS NULL", "'other_host'"),
            (f"NOT {in_base}" if self.base_path else "false", "'outside_base_path'"),
            (f"regexp_full_match(path, {literal(self.excluded)})" if self.excluded else "false", "'excluded'"),
            ("is_noindex", "'noindex'"),
            (f"strlen(url) > {listed.MAX_URL_LENGTH}", "'too_long'"),
        ]
        query.add(reason=first_case(reasons))


def _slash_warnings(workspace: Workspace, shared: Table) -> Iterator[str]:
    """Warn of the URLs that are listed both with and without a trailing slash."""
    twins = f"SELECT min(path) AS path FROM {shared} WHERE reason IS NULL GROUP BY host, rtrim(path, '/')"
    [(count, examples)] = workspace.fetch(f"SELECT count(*), min(path, 3) FROM ({twins} HAVING min(path) <> max(path))")
    if count:
        message = "URLs are listed both with and without a trailing slash. Keep the canonical one"
        yield str(WarningTally(message, count, examples))
