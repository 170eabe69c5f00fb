"""An answer that may have more rows is never taken for a whole one, whatever the API calls things."""

import json

import pytest

from sitecanon.errors import SourceError
from tests.net.serving import serving
from tests.sources.tables import read

ROWS = [{"id": 1, "slug": "a", "next": "/b", "total": 900, "hasMore": True}, {"id": 2, "slug": "b"}]
NEXT = "/posts?after=2"

MORE = [
    *({key: 300} for key in ("total", "count", "totalDocs", "total_entries", "totalElements", "nbHits", "numFound")),
    *({key: "300"} for key in ("@odata.count", "hydra:totalItems", "TotalResults", "total_posts", "number_of_results")),
    *({key: 300} for key in ("found", "totalSize", "estimatedTotalHits", "recordsTotal", "totalcount", "remaining")),
    *({key: 2} for key in ("total_pages", "pageCount", "last_page", "nbPages", "pages", "max_num_pages", "nextPage")),
    *({key: True} for key in ("has_more", "hasNextPage", "more", "IsTruncated", "moreResultsAvailable", "has_next")),
    *({key: True} for key in ("more_items_in_collection", "exceededTransferLimit", "hasMoreWidgets")),
    *({key: False} for key in ("last", "isLast", "is_last_page", "done", "end_of_stream")),
    *({key: NEXT} for key in ("next", "next_page_url", "@odata.nextLink", "nextRecordsUrl", "after_url")),
    *(
        {key: "YWJj"}
        for key in ("nextPageToken", "cursor", "continuationToken", "NextMarker", "_scroll_id", "bookmark")
    ),
    {"has_more": "true"},
    {"has_more": 1},
    {"offset": "itrAbCdEf/recGhIjKl"},
    {"offset": "itr50"},
    {"LastEvaluatedKey": {"id": {"N": "2"}}},
    {"links": {"next": {"href": NEXT}}},
    {"_links": {"next": {"href": NEXT}}, "page": {"size": 2}},
    {"link": [{"relation": "self", "url": "/"}, {"relation": "next", "url": NEXT}]},
    {"paging": {"next": {"after": "2"}}},
    {"paging": {"cursors": {"before": "a", "after": "b"}}},
    {"meta": {"total_count": 300}},
    {"meta": {"nextCursor": "YWJj"}},
    {"meta": {"page": {"total": 300}}},
    {"pages": {"page": 1, "total": 2}},
    {"hits": {"total": {"value": 300, "relation": "eq"}}},
    {"response_metadata": {"next_cursor": "YWJj"}},
    {"a": {"b": {"c": {"d": {"pageInfo": {"hasNextPage": True}}}}}},
    {"has_more": False, "total": 300},
    {"total": 2, "next": NEXT},
    {"tags": {"has_more": False}, "meta": {"next_cursor": "YWJj"}},
    {"incomplete_results": False, "next": NEXT},
    {"meta": {"pagination": {"page": 1, "pageSize": 2}}},
    {"pagination": {"page": 1, "per_page": 25, "total_widgets": 300}},
]
MORE_HEADERS = [
    *({name: 300} for name in ("X-Total", "X-Total-Count", "X-WP-Total", "Total", "X-Pagination-Item-Count")),
    *({name: 2} for name in ("X-WP-TotalPages", "X-Next-Page", "X-Page-Count")),
    {"Content-Range": "0-1/300"},
    {"X-Has-More": "true"},
    {"x-ms-continuation": "YWJj"},
]
WHOLE = [
    *({key: 1700000000} for key in ("generated_at", "took", "version", "total_views", "view_count", "totalBytes")),
    *({key: 5000} for key in ("total_time_ms", "total_price", "word_count", "limit", "max_page_size", "page_views")),
    *({key: 5000} for key in ("total_users", "status", "size", "year", "next_refresh_in", "max_results", "discount")),
    {"total": 2, "count": 2, "limit": 2, "page": 1, "pages": 1, "last_page": 1, "next": None, "next_page": False},
    {"has_more": False, "next_cursor": "YWJj"},
    {"offset": "UTC+08:00", "meta": {"offset": None}},
    {"pageInfo": {"hasNextPage": False, "startCursor": "YQ", "endCursor": "Yg"}},
    {"last": True, "first": True, "empty": False, "numberOfElements": 2, "sort": {"sorted": False}},
    {"next_cursor": 0, "next_page_token": "", "prev_cursor": "YQ"},
    {"nextSyncToken": "YWJj", "@odata.deltaLink": NEXT, "next_update": "2030-01-01"},
    {"links": {"self": NEXT, "first": NEXT, "last": NEXT, "next": None}},
    {"rate_limit": {"total": 5000, "remaining": 4999}, "_shards": {"total": 5}, "comments": {"count": 70}},
    {"facets": {"color": {"count": 70}}, "tags": [{"count": 70, "total": 90}], "settings": {"show_read_more": True}},
]
WHOLE_HEADERS = [
    {"X-RateLimit-Limit": 5000, "X-RateLimit-Remaining": 4999, "X-Total-Time": 120, "X-Query-Count": 12, "Age": 900},
    {"X-Total-Count": 2, "X-WP-TotalPages": 1, "X-Next-Page": "", "Content-Range": "0-1/*", "X-Cache-Hits": 70},
    {"Retry-After": 120, "X-Nextjs-Cache": "HIT"},
]


@pytest.fixture(scope="module")
def server():
    with serving(lambda request: served.answer) as served:
        yield served


@pytest.fixture
def fetched(server, tmp_path):
    def fetch(envelope, headers, settings=""):
        server.answer = 200, headers, json.dumps({"data": ROWS, **envelope})
        return read(tmp_path, f'[sources.posts.api]\nurl = "{server.url}/posts"\nrows = "data"\n{settings}')

    return fetch


def cases(envelopes, headers):
    pairs = [*((each, {}) for each in envelopes), *(({}, each) for each in headers)]
    return pytest.mark.parametrize(("envelope", "headers"), pairs, ids=[json.dumps(a or b)[:50] for a, b in pairs])


@cases(MORE, MORE_HEADERS)
def test_a_sign_of_more_rows_stops_the_build(fetched, envelope, headers):
    with pytest.raises(SourceError, match=r"Set .* whole = true"):
        fetched(envelope, headers)


@cases(WHOLE, WHOLE_HEADERS)
def test_a_whole_answer_passes(fetched, envelope, headers):
    assert fetched(envelope, headers) == [("1", "a"), ("2", "b")]


def test_an_answer_can_be_declared_whole(fetched):
    assert len(fetched({"total": 300, "has_more": True}, {}, "whole = true")) == 2


def test_a_lone_page_may_leave_its_link_out(fetched):
    assert len(fetched({"links": {"self": "/"}}, {}, 'next = "links.next"')) == 2
    with pytest.raises(SourceError, match='Did you mean "onward"'):
        fetched({"onward": NEXT}, {}, 'next = "onwrd"')


@pytest.mark.parametrize(
    ("envelope", "settings", "advice"),
    [
        ({"meta": {"pagination": {"page": 1, "pages": 3, "next": 2}}}, "", 'Set page = "page"'),
        ({"totalPages": 3}, 'page = "page"', "If it counts its pages from 0, give page=0"),
        ({"next_cursor": "x"}, 'cursor = { from = "next_cursor", into = "cursor" }', 'Check that "cursor" is the'),
    ],
)
def test_the_advice_is_not_the_setting_that_has_just_failed(fetched, envelope, settings, advice):
    with pytest.raises(SourceError, match=advice):
        fetched(envelope, {}, settings)
