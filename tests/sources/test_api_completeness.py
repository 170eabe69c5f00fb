"""A response that may have more rows is never taken for a whole one."""

import json

import pytest

from sitecanon.errors import SourceError
from tests.net.serving import serving
from tests.sources.tables import read

ROWS = [{"id": 1, "slug": "a", "next": "/b", "total": 900, "hasMore": True}, {"id": 2, "slug": "b"}]
NEXT = "/posts?after=2"

MORE = [
    *({key: 300} for key in ("total", "count", "totalDocs", "total_entries", "totalElements", "@odata.count")),
    *({key: 2} for key in ("total_pages", "pageCount", "last_page")),
    *({key: True} for key in ("has_more", "hasNextPage", "has_next")),
    *({key: NEXT} for key in ("next", "next_page_url", "@odata.nextLink")),
    {"nextPageToken": "YWJj"},
    {"links": {"next": {"href": NEXT}}},
    {"_links": {"next": {"href": NEXT}}, "page": {"size": 2}},
    {"meta": {"total_count": 300}, "count": 2},
    {"meta": {"page": {"total": 300}}},
    {"response_metadata": {"next_cursor": "YWJj"}},
    {"has_more": False, "total": 300},
    {"tags": {"has_more": False}, "meta": {"next_cursor": "YWJj"}},
]
MORE_HEADERS = [*({name: 300} for name in ("X-Total", "X-Total-Count", "X-WP-Total")), {"X-WP-TotalPages": 2}]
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


@cases([{}, {"limit": 1000}, {"suivant": NEXT}], [{"Content-Range": "0-1/*"}])
def test_a_lone_response_is_not_taken_for_all_the_rows(fetched, envelope, headers):
    with pytest.raises(SourceError, match=r"nothing shows that these 2 rows are all.* Set .* whole = true"):
        fetched(envelope, headers)
    assert len(fetched(envelope, headers, "whole = true")) == 2


def test_an_api_that_caps_its_rows_in_silence_is_read_whole_or_not_at_all(tmp_path):
    rows = [{"id": number, "slug": f"p{number}"} for number in range(2500)]

    def capped(request):
        offset = int(request.path.partition("offset=")[2] or 0)
        return 200, {}, json.dumps(rows[offset : offset + 1000])

    with serving(capped) as server:
        source = f'[sources.posts.api]\nurl = "{server.url}/posts"\n'
        for wrong in ("", 'next = "next"', 'cursor = { from = "next_cursor", into = "after" }', 'more = "has_more"'):
            with pytest.raises(SourceError):
                read(tmp_path, source + wrong)
        assert len(read(tmp_path, source + 'offset = "offset"')) == 2500


@cases(MORE, MORE_HEADERS)
def test_a_hint_of_more_rows_outranks_paging_that_has_ended(fetched, envelope, headers):
    with pytest.raises(SourceError, match=r"Set .* whole = true"):
        fetched({"onward": None, **envelope}, headers, 'next = "onward"')


@cases(WHOLE, WHOLE_HEADERS)
def test_other_fields_are_no_hint(fetched, envelope, headers):
    assert fetched({"onward": None, **envelope}, headers, 'next = "onward"') == [("1", "a"), ("2", "b")]


@pytest.mark.parametrize(
    ("envelope", "settings"),
    [
        ({"suivant": NEXT}, 'next = "next"'),
        ({"links": {"self": "/", "suivant": NEXT}}, 'next = "links.suite"'),
        ({"meta": {"weiter": "YWJj"}}, 'cursor = { from = "meta.next_cursor", into = "after" }'),
        ({"weiter": "YWJj"}, 'cursor = { from = "wieter", into = "after" }\nmore = "mehr"'),
        ({"onward": NEXT}, 'next = "onwrd"\nwhole = true'),
    ],
)
def test_a_mistyped_path_never_passes_for_the_last_page(fetched, envelope, settings):
    with pytest.raises(SourceError, match=r"(?i)there is no"):
        fetched(envelope, {}, settings)


def test_an_answer_can_be_declared_whole(fetched):
    assert len(fetched({"total": 300, "has_more": True}, {}, "whole = true")) == 2


def test_a_lone_page_may_leave_its_link_out(fetched):
    assert len(fetched({}, {}, 'next = "nextLink"\nwhole = true')) == 2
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
