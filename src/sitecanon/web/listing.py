"""The service's endpoint for the live release's URLs, from which a front end chooses the pages to prerender."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from sitecanon.errors import SitecanonError, suggest
from sitecanon.site.facade import Site
from sitecanon.urls.columns import is_digits

_DEFAULT_LIMIT = 1000
_MAX_LIMIT = 100_000


class Listing:
    """Answers `/pages` from the release in `out`."""

    def __init__(self, site: Site, out: str) -> None:
        self._site = site
        self._out = out

    async def pages(self, request: Request) -> Response:
        section = request.query_params.get("section", "")
        limit = request.query_params.get("limit", str(_DEFAULT_LIMIT))
        if not (is_digits(limit) and 1 <= float(limit) <= _MAX_LIMIT):
            return _response(400, error=f"limit must be a whole number from 1 to {_MAX_LIMIT:,}")
        try:
            return await run_in_threadpool(self._list, section, int(limit))
        except SitecanonError as error:
            return _response(503, error=str(error))

    def _list(self, section: str, limit: int) -> Response:
        releases = self._site.releases(self._out)
        release = releases.live()
        if not release:
            return _response(503, error="no release is live. Run sitecanon build with the service's --out")
        sections = sorted({name for shard in release.shards for name in shard.counts})
        if section and section not in sections:
            fix = suggest(section, sections, f"It has: {', '.join(sections)}.")
            return _response(400, error=f'the live release has no section "{section}". {fix}')
        with releases.url_lists(release) as lists:
            shards = zip(release.shards, lists, strict=True)
            wanted = [file for shard, file in shards if not section or section in shard.counts]
            urls = list(islice(_urls(wanted, section), limit))
        return _response(200, urls=urls)


def _urls(url_lists: list[Path], section: str) -> Iterator[str]:
    from pyarrow.parquet import ParquetFile  # A service that is never asked does not pay for it.

    for url_list in url_lists:
        with ParquetFile(url_list) as file:
            for batch in file.iter_batches(columns=["loc", "section"]):
                yield from (row["loc"] for row in batch.to_pylist() if section in ("", row["section"]))


def _response(status: int, **body: object) -> Response:
    return JSONResponse(body, status, {"Cache-Control": "no-store"})
