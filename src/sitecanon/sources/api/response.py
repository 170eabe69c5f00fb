"""Requesting one page of an API, and reading its response."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl, quote, urlsplit

from ada_url import URL, URLSearchParams

from sitecanon.errors import SourceError, suggest
from sitecanon.net import LONGEST_RETRY_AFTER, Client, NetError, Response, authority_of, without_secrets
from sitecanon.rules.schema.sources import Api, Keyset
from sitecanon.sources.api.hints import Hint, KeyPath, Meaning, hints_in
from sitecanon.sources.api.rate_limits import retry_delay
from sitecanon.urls.cells import CellError, cell, read_flag, read_integer

ABSENT = object()

_MAX_OBJECTS = 2_000_000
"""The limit on a response's objects and arrays. Each takes a few hundred bytes, however short its JSON."""
_ROW_RANGE = re.compile(r"(?!bytes)(?:\w+ )?(?:[0-9]+-[0-9]+|\*)/([0-9]+)")
"""A Content-Range that counts rows, as PostgREST sends it."""


@dataclass(frozen=True)
class PageRequest:
    url: str
    position: Any = None
    """The page's number, offset, cursor or key."""


def request_at(api: Api, position: object) -> PageRequest:
    """Ask for the page at `position`. The rest of the query keeps its spelling, since it may be signed."""
    if api.graphql or position is None:
        return PageRequest(api.url, position)
    url = URL(api.url)
    parameter = api.parameter or ""
    kept = [pair for pair in url.search[1:].split("&") if pair and not URLSearchParams(pair).has(parameter)]
    url.search = "&".join([*kept, f"{parameter}={quote(cell(position), safe='')}"])
    return PageRequest(url.href, position)


def fetch(client: Client, api: Api, request: PageRequest, place: str) -> "ApiResponse":
    """Request one page and parse its JSON. `place` starts the message of any fault."""
    try:
        response = _send_request(client, api, request)
    except NetError as error:
        raise SourceError(f"{place}: {error.reason}. Check the API and try again.") from None
    if response.body.count(b"{") + response.body.count(b"[") > _MAX_OBJECTS:
        raise SourceError(f"{place}: the answer holds over {_MAX_OBJECTS:,} objects and arrays. Ask for smaller pages.")
    body = ABSENT
    with suppress(ValueError, RecursionError):
        body = json.loads(response.body)
    is_range = response.status == 206 and _ROW_RANGE.fullmatch(response.headers.get("Content-Range", ""))
    if response.status != 200 and not is_range:
        detail = _graphql_error(api, body)
        raise SourceError(f"{place}: the API answered {response.status}{detail}. {_advice_for_status(api, response)}")
    if body is ABSENT:
        raise SourceError(f"{place}: the answer is not whole JSON. Check `url` and `headers`.")
    # GraphQL and JSON:API report a failure with status 200, the former beside part of the data.
    if isinstance(body, dict) and (body.get("errors") or body.get("error")):
        detail = _graphql_error(api, body)
        raise SourceError(f"{place}: the answer reports an error{detail}. Check the API and try again.")
    return ApiResponse(api, place, request, response, body)


def _send_request(client: Client, api: Api, request: PageRequest) -> Response:
    """POST the GraphQL query, or GET the URL. A GET follows one redirect, if that changes only the query."""
    if api.graphql:
        position = {} if request.position is None else {api.parameter: request.position}
        query = json.dumps({"query": api.graphql, "variables": api.variables | position}, default=cell)
        return client.fetch(request.url, body=query.encode(), headers={"Content-Type": "application/json"})
    response = client.fetch(request.url)
    if response.redirect and _differs_only_in_query(response.redirect, request.url):
        return client.fetch(response.redirect)  # Storyblok adds the version of its cache in this way.
    return response


def _differs_only_in_query(url: str, other: str) -> bool:
    return without_secrets(url) == without_secrets(URL(other).href)


def _advice_for_status(api: Api, response: Response) -> str:
    """Write the sentence that suggests a fix for a response with an unexpected status."""
    if response.status in (401, 403):
        return "Check the credentials in `headers`."
    wait = retry_delay(response) or 0
    if wait > LONGEST_RETRY_AFTER:
        return f"It asks for a wait of {wait:g} seconds. Try again after that."
    if response.redirect:
        return "Redirects are not followed, so put the final address in `url`."
    knows_its_end = api.total or api.total_header or api.more
    if (api.page or api.offset) and response.status in (400, 404) and not knows_its_end:
        return "If that is how the API ends its pages, set `total`, `total_header` or `more`."
    return "Check the API and try again."


def _graphql_error(api: Api, body: Any) -> str:
    """Quote a GraphQL server's first error, which is the only clue to a mistake in the query."""
    with suppress(LookupError, TypeError):
        message = " ".join(str(body["errors"][0]["message"]).split())
        url = urlsplit(api.url)
        sent = [*api.headers.values(), *map(cell, api.variables.values()), *dict(parse_qsl(url.query)).values()]
        for secret in " ".join([*sent, url.password or "", *url.path.split("/")]).split():
            if len(secret) > 7:
                message = message.replace(secret, "***")
        return f" ({message[:200].rstrip('.')})" if api.graphql else ""
    return ""


@dataclass(frozen=True)
class ApiResponse:
    """One page of an API, read by the paging keys of its source."""

    api: Api
    place: str
    request: PageRequest
    http: Response
    body: Any

    def fault(self, complaint: str) -> SourceError:
        return SourceError(f"{self.place}: {complaint}")

    def at(self, path: str) -> Any:
        """Return the body's value at a dotted path, or ABSENT."""
        return value_at(self.body, path)

    def suggest_path(self, path: str) -> str:
        """Write a sentence that suggests the body's nearest path to `path`."""
        others = (other for other in map(".".join, paths_in(self.body)) if other != path)
        return suggest(path, others, "Check the path against the API's answer.")

    @cached_property
    def rows(self) -> list[object]:
        return list(self.at(self.rows_name) if self._rows_path else self.body)

    @property
    def rows_name(self) -> str:
        return ".".join(self._rows_path)

    @cached_property
    def hints(self) -> list[Hint]:
        hints = list(hints_in(self.body, self._rows_path, self.http.headers))
        if self.http.links("next"):
            hints.append(Hint(Meaning.LINK, "Link", in_header=True))
        return hints

    def hint(self, *meanings: Meaning) -> Hint | None:
        """Find a hint that has one of these meanings. Of several counts it is the largest, as one may be a page's."""
        matching = [hint for hint in self.hints if hint.meaning in meanings]
        return max(matching, key=lambda hint: hint.number, default=None)

    @cached_property
    def total(self) -> int | None:
        """The API's count of all rows, from `total_header`, `total` or else Content-Range, or None without any.

        Raises SourceError if a configured header or path holds no number.
        """
        header = self.api.total_header
        if header:
            total = read_integer(self.http.headers.get(header, "").rpartition("/")[2])  # As in Content-Range.
            if total is None:
                raise self.fault(f'there is no number in the header "{header}". Check `total_header`.')
            return total
        path = self.api.total
        if path:
            total = read_integer(cell(self.at(path)))
            if total is None:
                raise self.fault(f'there is no number at "{path}". {self.suggest_path(path)}')
            return total
        row_range = _ROW_RANGE.fullmatch(self.http.headers.get("Content-Range", ""))
        return int(row_range[1]) if row_range else None

    def positions(self, keyset: Keyset) -> list[Any]:
        """List each row's key, formatted as the parameter value that asks for the rows after that row.

        Raises SourceError if a key is no text or integer, two are equal, or integer keys do not ascend.
        """
        keys = [value_at(row, keyset.key) for row in self.rows]
        if not all(isinstance(key, str | int) for key in keys):
            fix = suggest(keyset.key, map(".".join, paths_in(self.rows[0])), "Check `keyset.key`.")
            raise self.fault(f'a row has no text or whole number at "{keyset.key}". {fix}')
        if len(set(keys)) < len(keys):
            raise self.fault(f'two rows have the same "{keyset.key}". Set `keyset.key` to a field that is unique.')
        # The order of texts depends on the API's collation. If they are not sorted, the pages soon overlap.
        if all(isinstance(key, int) for key in keys) and keys != sorted(keys):
            raise self.fault(f'the rows are not in ascending order of "{keyset.key}". Have the API sort by it.')
        return keys if keyset.format == "{}" else [keyset.format.replace("{}", str(key)) for key in keys]

    @cached_property
    def more(self) -> bool | None:
        """The flag that `api.more` names."""
        path = self.api.more
        if not path:
            return None
        try:
            return read_flag(cell(self.at(path)), path)
        except CellError:
            raise self.fault(f'there is no true or false at "{path}". {self.suggest_path(path)}') from None

    @property
    def denies_more(self) -> bool:
        """Whether a false "more" flag outranks any cursor or link."""
        if self.more is not None:
            return not self.more
        return bool(self.hint(Meaning.NO_MORE)) and not self.hint(Meaning.MORE)

    def misspelled_as(self, path: str) -> str | None:
        """Find a filled value whose path is nearly `path`."""
        filled = [name for name in map(".".join, paths_in(self.body)) if _is_filled(self.at(name))]
        return next(iter(get_close_matches(path, filled, n=1, cutoff=0.85)), None)

    def next_url(self) -> str | None:
        """Find the next page's URL, if a link gives one. Raise if it is on another host."""
        url = self._next_link()
        if url is None:
            return None
        if authority_of(url) != authority_of(self.api.url):
            raise self.fault(
                f"the next page is on another host ({authority_of(url)}), and requests go only to the host of `url`."
                " Use `page`, `offset` or `cursor`."
            )
        # An API behind a proxy often links to http://, where the headers would travel in the clear.
        return URL(self.api.url).protocol + url.partition(":")[2]

    def _next_link(self) -> str | None:
        """Read the link at the path that `api.next` names or, without one, in the Link header."""
        path = self.api.next
        if not path:
            links = self.http.links("next")
            return links[0][0] if links else None
        link = self.at(path)
        if isinstance(link, dict):
            link = link.get("href", link)
        if link is ABSENT or not link:
            return None
        if not isinstance(link, str) or not re.search("[/?]", link):
            raise self.fault(f'"{path}" is not a URL. Set `next` to a link, or use `cursor` or `page`.')
        return self.http.absolute(link)

    @cached_property
    def _rows_path(self) -> KeyPath:
        """The path of the array of rows: `api.rows`, or else the only likely array. Raises SourceError otherwise."""
        if isinstance(self.body, list) and not self.api.rows:
            return ()
        arrays = [path for path in paths_in(self.body) if isinstance(self.at(".".join(path)), list)]
        if self.api.rows:
            named = [path for path in arrays if ".".join(path) == self.api.rows]
            if not named:
                raise self.fault(f'there is no array at "{self.api.rows}". {self.suggest_path(self.api.rows)}')
            return named[0]
        if self.api.graphql:
            likely = [path for path in arrays if path[0] == "data"]
        else:
            likely = [path for path in arrays if len(path) == 1]
        if len(likely) != 1:
            names = ", ".join(map(".".join, arrays[:5]))
            fix = f"Set `rows` to the right one of: {names}." if arrays else "Check `url`."
            raise self.fault(f"the answer holds {len(likely)} arrays{'' if self.api.graphql else ' at its top'}. {fix}")
        return likely[0]


def _is_filled(value: Any) -> bool:
    return isinstance(value, str | int) and bool(value)


def value_at(value: Any, path: str) -> Any:
    """Follow a dotted path. A key may itself hold dots, and in an array of links a step names the `rel`."""
    if isinstance(value, list):
        links = (link for link in value if isinstance(link, dict))
        value = {cell(link.get("rel") or link.get("relation")): {"href": link.get("url"), **link} for link in links}
    if not isinstance(value, Mapping):
        return ABSENT
    if path in value:
        return value[path]
    for key in value:
        if path.startswith(f"{key}."):
            inner = value_at(value[key], path[len(key) + 1 :])
            if inner is not ABSENT:
                return inner
    return ABSENT


def paths_in(value: Any, depth: int = 8) -> Iterator[KeyPath]:
    """Give the path of every value within nested objects."""
    if isinstance(value, dict) and depth:
        for key, inner in value.items():
            yield (key,)
            yield from ((key, *path) for path in paths_in(inner, depth - 1))
