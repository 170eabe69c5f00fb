"""A paged JSON API as a source. Messages name the page and never its URL, which may hold a token."""

import time
from collections.abc import Iterator

from ada_url import URL, URLSearchParams

from sitecanon.errors import RuleError, SourceError
from sitecanon.formats.tables.spool import Spool, spooled
from sitecanon.net import Client, authority_of
from sitecanon.rules.model import Rules
from sitecanon.rules.schema.sources import Api, Keyset
from sitecanon.sources.api.completeness import PagesRead
from sitecanon.sources.api.hints import Meaning
from sitecanon.sources.api.rate_limits import retry_delay
from sitecanon.sources.api.response import ABSENT, ApiResponse, PageRequest, fetch, request_at
from sitecanon.urls.cells import cell, read_integer


def open_api(rules: Rules, name: str, api: Api) -> Spool:
    """Read every page of an API into a spool."""
    if not authority_of(api.url):
        raise RuleError(f"{rules.name}: sources.{name}.api.url: this is not a URL. Start it with https:// or http://.")
    return spooled(_fetch_rows(api, name, rules.database.timeout), f'source "{name}"', rules.scratch)


def _fetch_rows(api: Api, name: str, seconds: float) -> Iterator[object]:
    """Request page after page, and yield their rows. Raise SourceError if any may be missing, or after `seconds`."""
    deadline = time.monotonic() + seconds
    pages_read = PagesRead(api)
    place = f'source "{name}"'
    request: PageRequest | None = _first_request(api)
    headers = {"Accept": "application/json", **api.headers}
    with Client([api.url], headers=headers, proxied=True, timeout=min(seconds, 60), retry_delay=retry_delay) as client:
        while request:
            if time.monotonic() > deadline:
                raise SourceError(f"{place}: still paging after {seconds:g} s. Fix the API, or raise database.timeout.")
            response = fetch(client, api, request, f"{place}, page {pages_read.pages + 1}")
            pages_read.add(response)
            yield from response.rows
            request = _next_request(api, response, pages_read)
            if not request:
                pages_read.finish(response)
        if api.keyset and pages_read.first and pages_read.rows == len(pages_read.first.rows):
            _confirm_key_range(client, api.keyset, pages_read.first)
        may_have_missed_a_page = api.page and _configured_start(api) is None and not pages_read.is_at_total
        if may_have_missed_a_page and _has_page_zero(client, api, pages_read):
            raise SourceError(
                f"{place}: the API counts its pages from 0, so the first was missed. Give {api.page}=0 to start with,"
                f" in {'`variables`' if api.graphql else 'the query of `url`'}."
            )


def _first_request(api: Api) -> PageRequest:
    """Make the request for the first page: at the configured start, or else at page 1 or offset 0."""
    if not (api.page or api.offset):
        return PageRequest(api.url)
    start = _configured_start(api)
    if start is None:
        start = 1 if api.page else 0
    return request_at(api, start)


def _configured_start(api: Api) -> int | None:
    """Read the first page number or offset from the rule file's query or variables, if it has one."""
    parameter = api.parameter or ""
    value = api.variables.get(parameter) if api.graphql else URLSearchParams(URL(api.url).search).get(parameter)
    return read_integer(cell(value))


def _has_page_zero(client: Client, api: Api, pages_read: PagesRead) -> bool:
    """Tell whether page 0 has unread rows. An API that counts from 1 refuses it, repeats page 1 or leaves it empty."""
    try:
        return pages_read.lacks_rows_of(fetch(client, api, request_at(api, 0), ""))
    except SourceError:
        return False


def _confirm_key_range(client: Client, keyset: Keyset, only_page: ApiResponse) -> None:
    """Confirm that the key's parameter works, by asking for the last row again. A wrong one may find nothing."""
    api = only_page.api
    positions = only_page.positions(keyset)
    if len(positions) < 2:
        return
    response = fetch(client, api, request_at(api, positions[-2]), only_page.place)
    if not (response.rows or response.next_url()):
        raise only_page.fault(f'"{keyset.into}" finds no row after a key that has one. Check `keyset`.')


def _next_request(api: Api, response: ApiResponse, pages_read: PagesRead) -> PageRequest | None:
    """Make the request for the page after `response`. Return None if that was the last."""
    position = response.request.position
    if response.more is False:
        return None
    if api.cursor:
        cursor = response.at(api.cursor.from_)
        has_ended = cursor is ABSENT or cursor in (None, "", "0", 0) or (cursor == position and not response.rows)
        return None if has_ended or response.denies_more else request_at(api, cursor)
    if api.keyset and response.rows:
        return request_at(api, response.positions(api.keyset)[-1])
    if api.keyset or not api.parameter:
        url = response.next_url()
        return PageRequest(url) if url else None
    if not response.rows and not (api.page and response.more):
        return None
    if pages_read.is_at_total:
        # If a first page still leads on, the second shows whether the total is only one page's count.
        first_page_leads_on = pages_read.pages == 1 and response.hint(Meaning.LINK, Meaning.CURSOR, Meaning.MORE)
        if not first_page_leads_on:
            return None
    step = 1 if api.page else len(response.rows)
    return request_at(api, position + step)
