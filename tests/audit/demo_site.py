"""An invented shop with a few planted faults. `python -m tests.audit.demo_site` renews docs/report.png from it."""

import json
import tempfile
from pathlib import Path

from sitecanon.audit import check_sitemaps
from tests.audit.browser import opened
from tests.audit.writing import NOW, SITE, alternates, html_page, url, urlset
from tests.net.serving import serving
from tests.running import ROOT

PRODUCTS = [f"/products/tea-{number}" for number in range(180)]
POSTS = [f"/blog/post-{number}" for number in range(60)]
GUIDES = [f"/guides/brewing-{number}" for number in range(12)]
GREEN_TEA = "/products/%E7%BB%BF%E8%8C%B6"
ROBOTS = f"User-agent: *\nDisallow: /cart\nDisallow: /guides/\nSitemap: {SITE}/sitemap.xml"
REDIRECTS = {"/sale": "/offers", "/offers": "/deals", "/deals": "/products/"}


def link(path, text):
    return f'<a href="{path}">{text}</a>'


def shop(is_earlier=False):
    """The responses by path. Earlier, its footer was sound, and three posts had other dead links."""
    footer = link("/", "Home") + link("/cart", "Cart") + ("" if is_earlier else link("/shipping", "Shipping"))

    def page(path, title, *links, head="", canonical=None):
        head += f'<link rel="canonical" href="{canonical or SITE + path}">'
        body = f"<main><h1>{title}</h1>{''.join(links)}</main><footer>{footer}</footer>"
        return {path: html_page(head, body, title=f"{title} | Leaf and Kettle")}

    def listing(path, title, paths):
        return page(path, title, *(link(each, f"{title} {number}") for number, each in enumerate(paths)))

    pages = listing("/", "Shop", ["/products/", "/blog/", "/account", "/sale", "/de/", *GUIDES])
    pages |= listing("/products/", "Tea", [*PRODUCTS, "/products/?sort=price"])
    pages |= listing("/blog/", "Post", POSTS)
    for path in PRODUCTS + POSTS + GUIDES:
        pages |= page(path, path.split("/")[-1].replace("-", " ").capitalize())
    for path in POSTS[20:]:
        pages |= page(path, "A post", canonical=f"http://localhost:3000{path}")
    for number, path in enumerate(POSTS[:3]):
        pages |= page(path, f"Post {number}", link(f"/blog/{'draft' if is_earlier else 'old'}-{number}", "Read on"))
    pages |= page(PRODUCTS[0], "Tea 0", link(GREEN_TEA, "绿茶"))
    pages |= page(GREEN_TEA, "绿茶", link("/products/oolong", '<img src="/o.png" alt="Oolong">'))
    pages |= page("/products/?sort=price", "Tea", canonical=f"{SITE}/products/")
    pages |= page("/de/", "Laden", head=alternates({"de": f"{SITE}/de/", "en": f"{SITE}/"}))
    pages["/account"] = html_page('<meta name="robots" content="noindex">', title="Your account")
    pages |= {path: (301, {"Location": target}, "") for path, target in REDIRECTS.items()}
    listed = ["/", "/de/", "/products/", "/blog/", GREEN_TEA, *PRODUCTS, *POSTS[:20], *GUIDES]
    entries = (url(SITE + path, f"<lastmod>2026-0{1 + len(path) % 5}-14</lastmod>") for path in listed)
    if not is_earlier:
        pages[POSTS[2]] = html_page(status=500)
    return pages | {"/robots.txt": (200, {}, ROBOTS), "/sitemap.xml": (200, {}, urlset(*entries))}


def audit(pages, **options):
    with serving(lambda request: pages.get(request.path) or html_page(status=404, title="Not found")) as server:
        return check_sitemaps(SITE, crawl=True, via=server.url, rate=0, now=NOW, **options)


def write_report(folder):
    """Audit the shop against its earlier self, and give the report and its page."""
    baseline = folder / "baseline.json"
    baseline.write_text(json.dumps(audit(shop(is_earlier=True)).as_dict()))
    return audit(shop(), baseline=baseline, html=folder / "report.html"), folder / "report.html"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name, opened(write_report(Path(name))[1], height=1000) as page:
        page.screenshot(path=ROOT / "docs" / "report.png")
