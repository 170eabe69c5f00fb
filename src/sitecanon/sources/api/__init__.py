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
from sitecanon.sources.api.response import ABSENT, ApiAnswer, PageRequest, fetch, request_at
from sitecanon.urls.cells import cell, read_integer


def open_api(rules: Rules, name: str, api: Api) -> Spool:
    if not authority_of(api.url):
        raise RuleError(f"{rules.name}: sources.{name}.api.url: this is not a URL. Start it with https:// or http://.")
    return spooled(_rows(api, name, rules.database.timeout), f'source "{name}"', rules.scratch)


def _rows(api: Api, name: str, seconds: float) -> Iterator[object]:
    deadline = time.monotonic() + seconds
    tally = PagesRead(api)
    place = f'source "{name}"'
    request: PageRequest | None = _first_request(api)
    headers = {"Accept": "application/json", **api.headers}
    with Client([api.url], headers=headers, proxied=True, timeout=min(seconds, 60), retry_delay=retry_delay) as client:
        while request:
            if time.monotonic() > deadline:
                raise SourceError(f"{place}: still paging after {seconds:g} s. Fix the API, or raise database.timeout.")
            answer = fetch(client, api, request, f"{place}, page {tally.pages + 1}")
            tally.add(answer)
            yield from answer.rows
            if not (request := _next_request(api, answer, tally)):
                tally.finish(answer)
        if api.keyset and tally.first and tally.rows == len(tally.first.rows):
            _confirm_key_range(client, api.keyset, tally.first)
        if api.page and _given_start(api) is None and not tally.is_at_total and _has_page_zero(client, api, tally):
            raise SourceError(
                f"{place}: the API counts its pages from 0, so the first was missed. Give {api.page}=0 to start with,"
                f" in {'`variables`' if api.graphql else 'the query of `url`'}."
            )


def _first_request(api: Api) -> PageRequest:
    if not (api.page or api.offset):
        return PageRequest(api.url)
    start = _given_start(api)
    return request_at(api, (1 if api.page else 0) if start is None else start)


def _given_start(api: Api) -> int | None:
    parameter = api.parameter or ""
    given = api.variables.get(parameter) if api.graphql else URLSearchParams(URL(api.url).search).get(parameter)
    return read_integer(cell(given))


def _has_page_zero(client: Client, api: Api, tally: PagesRead) -> bool:
    """Ask for the page before the first, which an API that counts from 1 refuses, repeats or leaves empty."""
    try:
        return tally.lacks_rows_of(fetch(client, api, request_at(api, 0), ""))
    except SourceError:
        return False


def _confirm_key_range(client: Client, keyset: Keyset, only_page: ApiAnswer) -> None:
    """Confirm that the key's parameter works, by asking for the last row again. A wrong one may find nothing."""
    api = only_page.api
    positions = only_page.positions(keyset)
    if len(positions) < 2:
        return
    answer = fetch(client, api, request_at(api, positions[-2]), only_page.place)
    if not (answer.rows or answer.next_url()):
        raise only_page.fault(f'"{keyset.into}" finds no row after a key that has one. Check `keyset`.')


def _next_request(api: Api, answer: ApiAnswer, tally: PagesRead) -> PageRequest | None:
    position = answer.request.position
    if answer.more is False:
        return None
    if api.cursor:
        cursor = answer.at(api.cursor.from_)
        has_ended = cursor is ABSENT or cursor in (None, "", "0", 0) or (cursor == position and not answer.rows)
        return None if has_ended or answer.denies_more else request_at(api, cursor)
    if api.keyset and answer.rows:
        return request_at(api, answer.positions(api.keyset)[-1])
    if api.keyset or not api.parameter:
        return PageRequest(url) if (url := answer.next_url()) else None
    if not answer.rows and not (api.page and answer.more):
        return None
    if tally.is_at_total and not (tally.pages == 1 and answer.hint(Meaning.LINK, Meaning.CURSOR, Meaning.MORE)):
        return None  # If a first page still leads on, the second shows whether the total is only one page's count.
    return request_at(api, position + (1 if api.page else len(answer.rows)))
