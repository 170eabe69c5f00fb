"""Mocks of five content APIs, each shaped after its maker's documentation, over the same posts."""

import json
from base64 import b64decode, b64encode
from urllib.parse import parse_qsl, urlencode, urlsplit

POSTS = [(number, f"post-{number}", f"2025-03-{number % 28 + 1:02}T09:00:00Z") for number in range(1, 231)]


def answer(request):
    """For `serving`. The path chooses the API."""
    url = urlsplit(request.path)
    apis = {"/spaces/": contentful, "/api/posts": strapi, "/jsonapi/": drupal, "/api/v2/": wagtail, "/graphql": graphql}
    api = next(api for start, api in apis.items() if url.path.startswith(start))
    body = api(dict(parse_qsl(url.query)), request)
    return 400 if "message" in body else 200, {"Content-Type": "application/json"}, json.dumps(body)


def contentful(query, request):
    skip, limit = int(query.get("skip", 0)), min(int(query.get("limit", 100)), 1000)
    items = [
        {"sys": {"id": f"e{number:04}", "type": "Entry", "updatedAt": time}, "fields": {"slug": slug}}
        for number, slug, time in POSTS[skip : skip + limit]
    ]
    return {"sys": {"type": "Array"}, "total": len(POSTS), "skip": skip, "limit": limit, "items": items}


def strapi(query, request):
    page, size = max(int(query.get("pagination[page]", 1)), 1), min(int(query.get("pagination[pageSize]", 25)), 100)
    data = [
        {"id": number, "documentId": f"d{number}", "slug": slug, "updatedAt": time}
        for number, slug, time in POSTS[(page - 1) * size : page * size]
    ]
    pagination = {"page": page, "pageSize": size, "pageCount": -(-len(POSTS) // size), "total": len(POSTS)}
    return {"data": data, "meta": {"pagination": pagination}}


def drupal(query, request):
    """It gives no total. It leaves out what the reader may not see after paging, so a page may be short or empty."""
    offset, limit = int(query.get("page[offset]", 0)), min(int(query.get("page[limit]", 50)), 50)
    stored = [*POSTS[:45], *[None] * 70, *POSTS[45:]]
    data = [
        {
            "type": "node--article",
            "id": f"00000000-0000-4000-8000-{number:012}",
            "attributes": {"drupal_internal__nid": number, "changed": time, "path": {"alias": f"/blog/{slug}/"}},
        }
        for number, slug, time in filter(None, stored[offset : offset + limit])
    ]

    def link(at):
        paged = urlencode({**query, "page[offset]": at, "page[limit]": limit})
        return {"href": f"http://{request.headers['Host']}{urlsplit(request.path).path}?{paged}"}

    links = {"self": link(offset)} | ({"next": link(offset + limit)} if offset + limit < len(stored) else {})
    return {"jsonapi": {"version": "1.0"}, "data": data, "links": links}


def wagtail(query, request):
    offset, limit = int(query.get("offset", 0)), int(query.get("limit", 20))
    if unknown := query.keys() - {"offset", "limit", "type", "order", "fields"}:
        return {"message": f"query parameter is not an operation or a recognised field: {unknown.pop()}"}
    if limit > 20:
        return {"message": "limit cannot be higher than 20"}
    items = [
        {"id": number, "meta": {"html_url": f"https://www.example.com/blog/{slug}/", "slug": slug}, "title": slug}
        for number, slug, _ in POSTS[offset : offset + limit]
    ]
    return {"meta": {"total_count": len(POSTS)}, "items": items}


def graphql(query, request):
    """A Relay connection. The last page has a cursor too."""
    sent = json.loads(request.body)
    if "posts(" not in sent["query"]:
        return {"errors": [{"message": f"Cannot query that field as {request.headers['Authorization']}."}]}
    variables = sent["variables"]
    after = int(b64decode(variables["after"])) if variables.get("after") else 0
    found = POSTS[after : after + variables.get("first", 10)]
    cursors = [b64encode(b"%d" % number).decode() for number, *_ in found] or [None]
    info = {"hasNextPage": after + len(found) < len(POSTS), "startCursor": cursors[0], "endCursor": cursors[-1]}
    nodes = [{"id": number, "slug": slug, "updatedAt": time} for number, slug, time in found]
    return {"data": {"posts": {"nodes": nodes, "pageInfo": {**info, "hasPreviousPage": False}}}}
