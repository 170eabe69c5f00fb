"""The URLs that path templates build."""

from tests.policy.routes import route
from tests.sites import paths


def test_a_file_name_never_gains_a_trailing_slash(make_site, out):
    more = 'pages = { max = 2, suffix = "index_{n}.html" }\n[routes.feed]\npaths = ["/feed.xml"]'
    make_site(route("/{slug}.html", "/all/", more=more), rows=[{"slug": "a"}, {"slug": None}]).build()
    assert paths(out) == {"/a.html", "/a.html/index_2.html", "/all/", "/all/index_2.html", "/feed.xml"}
