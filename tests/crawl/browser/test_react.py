"""`--render` on a real React app, whose tags come from react-helmet."""

import pytest

from sitecanon.audit import check_sitemaps
from tests.audit.browser import find_chromium
from tests.audit.test_crawl import found, listing
from tests.audit.writing import SITE, html_page, write
from tests.net.serving import serving
from tests.servers import nextjs

pytestmark = pytest.mark.heavy

APP = """
import { lazy, Suspense, useEffect, useState } from "react";
import { createRoot } from "react-dom/client";
import { Helmet } from "react-helmet";

const Menu = lazy(() => import("./menu.jsx"));

function App() {
  const [page, setPage] = useState();
  useEffect(() => {
    fetch("https://analytics.example.org/hit").catch(() => {});
    fetch(`/api${location.pathname}`).then((response) => response.json()).then(setPage);
  }, []);
  return page && (
    <main>
      <Helmet>
        <title>{page.title}</title>
        {page.canonical && <link rel="canonical" href={page.canonical} />}
        {page.robots && <meta name="robots" content={page.robots} />}
      </Helmet>
      <h1>{page.title}</h1>
      <p>Every page of this app has a text of its own, and this one is about {page.title}.</p>
      <Suspense><Menu links={page.links ?? []} /></Suspense>
    </main>
  );
}
createRoot(document.getElementById("root")).render(<App />);
"""
MENU = "export default ({ links }) => links.map((link) => <a key={link} href={link}>{link}</a>);"
DATA = {
    "/": '{"title": "Home", "canonical": "/", "links": ["/sale", "/draft", "/second", "/new", "/typo"]}',
    "/sale": '{"title": "Sale", "canonical": "/"}',
    "/draft": '{"title": "Draft", "robots": "noindex"}',
    "/second": '{"title": "Second", "canonical": "/second"}',
    "/new": '{"title": "New", "canonical": "/new"}',
}
# Helmet replaces a tag that it has marked as its own, and adds to any other.
RAW_HEADS = {
    "/sale": '<link rel="canonical" href="/sale" data-react-helmet="true">',
    "/second": '<link rel="canonical" href="/">',
}


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    nextjs.need_node()
    find_chromium()
    app = write(tmp_path_factory.mktemp("react"), {"package.json": "{}", "app.jsx": APP, "menu.jsx": MENU})
    nextjs.install(app, "react@19", "react-dom@19", "react-helmet@6", "esbuild@0.25", "--legacy-peer-deps")
    options = ("--bundle", "--minify", "--splitting", "--format=esm", "--jsx=automatic", "--outdir=js")
    nextjs.run(app, "node_modules/.bin/esbuild", "app.jsx", *options)
    return {
        f"/js/{file.name}": (200, {"Content-Type": "text/javascript"}, file.read_bytes()) for file in app.glob("js/*")
    }


def test_the_app_is_an_empty_shell_until_it_is_rendered(bundle):
    files = bundle | listing("/", "/sale", "/draft", "/second")

    def answer(request):
        if request.path.startswith("/api/"):
            return 200, {}, DATA.get(request.path.removeprefix("/api"), '{"title": "Nothing here"}')
        body = '<div id="root"></div><script type="module" src="/js/app.js"></script>'
        return files.get(request.path) or html_page(RAW_HEADS.get(request.path, ""), body)

    with serving(answer) as server:
        raw = check_sitemaps(SITE, crawl=True, via=server.url, rate=0)
        rendered = check_sitemaps(SITE, crawl=True, render=True, via=server.url, rate=0)
    assert raw.counts["empty-shell"] == 4
    assert found(rendered) == [
        ("link-not-canonical", "/"),
        ("page-not-listed", "/new"),
        ("render-differs", "/sale"),
        ("render-differs", "/second"),
        ("soft-404", "/typo"),
        ("url-noindex", "/draft"),
    ]
    assert rendered.coverage.refused_hosts == ("analytics.example.org",)
    assert {request.headers["Host"] for request in server.requests} == {"www.example.com"}
