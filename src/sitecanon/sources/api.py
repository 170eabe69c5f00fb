"""A paged JSON API as a source. Messages name the page and never its URL, which may hold a token."""

import json
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import sha256
from itertools import count
from typing import Any

from ada_url import URL, URLSearchParams

from sitecanon.errors import RuleError, SourceError, suggest
from sitecanon.net import Client, NetError, Response, host_of
from sitecanon.rules.model import Rules
from sitecanon.rules.sources import Api
from sitecanon.sources.reader import Reader
from sitecanon.sources.spool import spooled
from sitecanon.urls.cells import cell, read_integer

_ABSENT = object()
# Where Django REST framework, JSON:API, Laravel and Microsoft's APIs put the link.
_USUAL_NEXT = ("next", "links.next", "next_page_url", "@odata.nextLink")
# Where Django REST framework, Laravel and Strapi put the number of rows; and WordPress and json-server.
_USUAL_TOTAL = ("count", "total", "meta.total", "meta.pagination.total")
_USUAL_TOTAL_HEADER = ("X-WP-Total", "X-Total-Count")


@contextmanager
def open_api(rules: Rules, name: str, api: Api) -> Iterator[Reader]:
    if not host_of(api.url):
        raise RuleError(f"{rules.name}: sources.{name}.api.url: this is not a URL. Start it with https:// or http://.")
    place = f'source "{name}"'
    with spooled(_rows(api, place, rules.database.timeout), place, rules.scratch_folder) as spool:
        yield spool


def _rows(api: Api, place: str, seconds: float) -> Iterator[object]:
    deadline = time.monotonic() + seconds
    first = _first_number(api)
    url: str | None = _numbered(api.url, api.page, first) if api.page else api.url
    seen: dict[bytes, int] = {}
    read, total = 0, None
    with Client([api.url], headers={"Accept": "application/json", **api.headers}, timeout=min(seconds, 60)) as client:
        for number in count(first):
            if url is None:
                break
            if time.monotonic() > deadline:
                raise SourceError(f"{place}: still paging after {seconds:g} s. Fix the API, or raise database.timeout.")
            page = _fetch(client, api, url, f"{place}, page {number}")
            rows = page.rows()
            # Empty pages are all alike, and only their address can show a loop.
            earlier = seen.setdefault(sha256(json.dumps(rows or url).encode()).digest(), number)
            if earlier != number:
                raise page.fault(f"it repeats page {earlier}. Check `page` or `next`, and set `total` if there is one.")
            if number == first:
                total = page.total()
                page.check_paging()
            elif (now := page.total() if rows else total) != total:
                raise page.fault(f"the total changed from {total} to {now} while the pages were read. Try again.")
            read += len(rows)
            yield from rows
            if not api.page:
                url = page.next_url()
            else:
                url = _numbered(api.url, api.page, number + 1) if rows and (total is None or read < total) else None
    if total is not None and read != total:
        raise SourceError(f"{place}: {read:,} rows came, but the API's total is {total:,}. Check `page` or `next`.")


def _first_number(api: Api) -> int:
    given = api.page and URLSearchParams(URL(api.url).search).get(api.page)
    return int(given) if given and given.isdecimal() else 1


def _numbered(url: str, parameter: str, number: int) -> str:
    """The rest of the query keeps its spelling, since it may be signed."""
    address = URL(url)
    kept = [pair for pair in address.search[1:].split("&") if pair and not URLSearchParams(pair).has(parameter)]
    address.search = "&".join([*kept, f"{parameter}={number}"])
    return address.href


def _fetch(client: Client, api: Api, url: str, place: str) -> "_Page":
    try:
        response = client.fetch(url)
    except NetError as error:
        raise SourceError(f"{place}: {error.reason}. Check the API and try again.") from None
    if response.status != 200:
        fix = "Check the API and try again."
        if response.status in (401, 403):
            fix = "Check the credentials in `headers`."
        elif response.redirect:
            fix = "Redirects are not followed, so put the final address in `url`."
        elif api.page and response.status in (400, 404) and not (api.total or api.total_header):
            fix = "If that is how the API ends its pages, set `total` or `total_header`."
        raise SourceError(f"{place}: the API answered {response.status}. {fix}")
    try:
        return _Page(api, place, response, json.loads(response.body))
    except (ValueError, RecursionError):
        raise SourceError(f"{place}: the answer is not whole JSON. Check `url` and `headers`.") from None


@dataclass(frozen=True)
class _Page:
    api: Api
    place: str
    response: Response
    body: Any

    def fault(self, complaint: str) -> SourceError:
        return SourceError(f"{self.place}: {complaint}")

    def rows(self) -> list[object]:
        if self.api.rows:
            rows = _at(self.body, self.api.rows)
            if not isinstance(rows, list):
                raise self.fault(f'there is no array at "{self.api.rows}". {self._nearest(self.api.rows)}')
        elif isinstance(self.body, list):
            rows = self.body
        else:
            arrays = [path for path in _paths(self.body) if isinstance(_at(self.body, path), list)]
            keys = [path for path in arrays if "." not in path]
            if len(keys) != 1:
                fix = f"Set `rows` to the right one of: {', '.join(arrays[:5])}." if arrays else "Check `url`."
                raise self.fault(f"the answer holds {len(keys)} arrays at its top. {fix}")
            rows = self.body[keys[0]]
        # GraphQL and JSON:API report a failure with status 200, the former beside part of the data.
        if isinstance(self.body, dict) and (self.body.get("errors") or self.body.get("error")):
            raise self.fault("the answer reports an error. Check the API and try again.")
        return list(rows)

    def total(self) -> int | None:
        if header := self.api.total_header:
            total = read_integer(self.response.headers.get(header, ""))
            if total is None:
                raise self.fault(f'there is no number in the header "{header}". Check `total_header`.')
            return total
        if path := self.api.total:
            total = read_integer(cell(_at(self.body, path)))
            if total is None:
                raise self.fault(f'there is no number at "{path}". {self._nearest(path)}')
            return total
        return None

    def check_paging(self) -> None:
        """Refuse the settings under which the first page would pass for the whole."""
        api = self.api
        if api.page or api.total or api.total_header:
            return
        if api.next and _at(self.body, api.next) is _ABSENT:
            raise self.fault(
                f'there is no "{api.next}". {self._nearest(api.next)} If a lone page leaves it out, set `total` too.'
            )
        if self.next_url():
            return
        for path in _USUAL_NEXT:
            if isinstance(link := _at(self.body, path), str) and link:
                raise self.fault(f'the answer links to more pages. Set next = "{path}".')
        totals = {f'total = "{path}"': _at(self.body, path) for path in _USUAL_TOTAL}
        totals |= {f'total_header = "{name}"': self.response.headers.get(name) for name in _USUAL_TOTAL_HEADER}
        held = len(self.rows())
        for setting, value in totals.items():
            if (total := read_integer(cell(value)) or 0) > held:
                raise self.fault(f"the answer holds {held:,} of {total:,} rows. Set `page` or `next`, and {setting}.")

    def next_url(self) -> str | None:
        if self.api.next:
            link = _at(self.body, self.api.next)
            if link is _ABSENT or not link:
                return None
            if not isinstance(link, str) or not re.search("[/?]", link):
                raise self.fault(f'"{self.api.next}" is not a URL. Set `next` to a link, or use `page`.')
            url = self.response.absolute(link)
        elif links := self.response.links("next"):
            url = links[0][0]
        else:
            return None
        if host_of(url) != host_of(self.api.url):
            raise self.fault(f"the next page is on another host ({host_of(url)}), which is not asked. Use `page`.")
        # An API behind a proxy often links to http://, where the headers would travel in the clear.
        return URL(self.api.url).protocol + url.partition(":")[2]

    def _nearest(self, path: str) -> str:
        return suggest(path, _paths(self.body), "Check the path against the API's answer.")


def _at(value: Any, path: str) -> Any:
    """The value at a dotted path. A key may itself hold dots."""
    if not isinstance(value, dict):
        return _ABSENT
    first, dot, rest = path.partition(".")
    return value.get(path, _ABSENT) if path in value or not dot else _at(value.get(first), rest)


def _paths(value: Any, depth: int = 3) -> Iterator[str]:
    if isinstance(value, dict) and depth:
        for key, inner in value.items():
            yield key
            yield from (f"{key}.{path}" for path in _paths(inner, depth - 1))
