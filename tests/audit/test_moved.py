"""`check --moved`: old URLs, a map, and the site that should redirect them."""

import random

import pytest

from sitecanon import RuleError
from sitecanon.audit import check_sitemaps
from tests.audit.writing import SITE, html_page, url, urlset, write
from tests.net.serving import serving
from tests.running import sitecanon
from tests.servers import open_folder
from tests.servers.nginx import nginx

OLD = "https://old.example.com"


def page(path, head=""):
    return html_page(f'<link rel="canonical" href="{SITE}{path}">{head}', f"Text of {path}")


def redirect(target, status=301):
    return status, {"Location": SITE + target if target.startswith("/") else target}, ""


NEW_SITE = {
    "/robots.txt": (200, {}, "User-agent: *\nDisallow: /private"),
    "/": page("/"),
    "/tea": page("/tea"),
    "/cups": page("/cups"),
    "/plain": html_page(),
    "/guide.pdf": (200, {"Content-Type": "application/pdf"}, "%PDF"),
    "/hidden": html_page('<meta name="robots" content="noindex">'),
    "/private": page("/private"),
    "/tea?ref=1": page("/tea"),
    "/sorry": html_page(title="Page not found"),
    "/step": redirect("/tea"),
    "/back": redirect(f"{OLD}/loop"),
    "/busy": (503, {"Retry-After": "3600"}, ""),
}


def moved(folder, old_site, map_text=None):
    """The codes of each old path, where it has any."""
    write(folder, {"old.xml": urlset(*(url(OLD + path, "<lastmod>yesterday</lastmod>") for path in old_site))})
    options = {"map": write(folder, {"map.csv": map_text}) / "map.csv"} if map_text else {}

    def answer(request):
        site = old_site if request.headers["Host"] == "old.example.com" else NEW_SITE
        return site.get(request.path, (404, {}, ""))

    with serving(answer) as server:
        report = check_sitemaps(folder / "old.xml", moved=True, via=server.url, rate=0, **options)
    codes = {}
    for finding in report.findings:
        codes.setdefault(finding.url.removeprefix(OLD), set()).add(finding.code)
    return codes


def test_without_a_map(tmp_path):
    cases = {
        "/": (redirect("/"), ""),
        "/index.html": (redirect("/"), ""),
        "/kept": (html_page(), ""),
        "/301": (redirect("/tea"), ""),
        "/308": (redirect("/plain", 308), ""),
        "/anchor": (redirect("/tea#green"), ""),
        "/file": (redirect("/guide.pdf"), ""),
        "/instant": (html_page(f'<meta http-equiv="refresh" content="0; url={SITE}/tea">'), ""),
        "/delayed": (html_page(f'<meta http-equiv="refresh" content="5; url={SITE}/tea">'), "redirect-temporary"),
        "/302": (redirect("/tea", 302), "redirect-temporary"),
        "/307": (redirect("/tea", 307), "redirect-temporary"),
        "/chain": (redirect("/step"), "redirect-chain"),
        "/slow-chain": (redirect("/step", 302), "redirect-chain redirect-temporary"),
        "/loop": (redirect("/back"), "redirect-loop"),
        "/self": (redirect(f"{OLD}/self"), "redirect-loop"),
        "/404": ((404, {}, ""), "moved-lost"),
        "/410": ((410, {}, ""), "moved-lost"),
        "/to-404": (redirect("/nothing"), "moved-lost"),
        "/to-noindex": (redirect("/hidden"), "moved-lost"),
        "/to-forbidden": (redirect("/private"), "moved-lost"),
        "/to-error-page": (redirect("/sorry"), "moved-lost"),
        "/to-home": (redirect("/"), "moved-wrong-target"),
        "/to-alias": (redirect("/tea?ref=1"), "moved-wrong-target"),
        "/to-busy": (redirect("/busy"), "unreachable"),
    }
    codes = moved(tmp_path, {path: answer for path, (answer, _) in cases.items()})
    assert codes == {path: set(wanted.split()) for path, (_, wanted) in cases.items() if wanted}


def test_a_chain_is_endless_after_ten_steps(tmp_path):
    steps = {f"/{n}": redirect(f"{OLD}/{n - 1}" if n > 1 else "/tea") for n in range(1, 12)}
    codes = moved(tmp_path, steps)
    assert (codes["/10"], codes["/11"]) == ({"redirect-chain"}, {"redirect-loop"})


def test_with_a_map(tmp_path):
    cases = {
        "/right": (redirect("/tea"), f"{SITE}/tea", ""),
        "/home": (redirect("/"), f"{SITE}/", ""),
        "/meant": (redirect("/"), SITE, ""),
        "/kept": (html_page(), "/kept", ""),
        "/gone": ((410, {}, ""), "", ""),
        "/missing": ((404, {}, ""), "", ""),
        "/wrong": (redirect("/cups"), f"{SITE}/tea", "moved-wrong-target"),
        "/stays": (html_page(), f"{SITE}/tea", "moved-wrong-target"),
        "/alive": (html_page(), "", "moved-wrong-target"),
        "/forgotten": ((404, {}, ""), f"{SITE}/tea", "moved-lost"),
        "/dead-target": (redirect("/nothing"), f"{SITE}/nothing", "moved-lost"),
    }
    rows = "".join(f"{path},{new}\n" for path, (_, new, _) in cases.items())
    codes = moved(tmp_path, {path: case[0] for path, case in cases.items()}, f"old,new\n{rows}{OLD}/only-here,/tea\n")
    assert codes == {path: {case[2]} for path, case in cases.items() if case[2]} | {"/only-here": {"moved-lost"}}


@pytest.mark.parametrize(
    "text",
    [
        f"\ufeffRedirects, March\r\n\r\nNote;New ;OLD\r\n;;\r\nx; {SITE}/tea ;/a\r\n",
        f'old\tnew\n"{OLD}/a"\t"{SITE}/tea"\n/a\t{SITE}/tea',
        f"old,new\r/a,{SITE}/tea\r",
    ],
)
def test_a_map_as_spreadsheets_save_it(tmp_path, text):
    assert moved(tmp_path, {"/a": redirect("/cups")}, text) == {"/a": {"moved-wrong-target"}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Alt;Neu\n/a;/b", 'which the new: "Alt", "Neu"'),
        ("source,from,to\n/a,/b,/c", '"source", "from", "to"'),
        ("/a,/b\n/c,/d", "has no header"),
        ("Redirect 301 /a /b", "neither CSV"),
        ("old,new\n", "has no rows"),
        ("old,new\n/a,/b\n/a,/c", "map.csv:3: line 2 gives /a another target"),
        ("old,new\n/a,www.example.com/b", 'map.csv:2: new is "www.example.com/b"'),
        ("old,new\n/a,/b,c", "map.csv:2: the row has too many cells"),
        ('old,new\n"/a,/b', "not valid CSV"),
        ("old,new\n/ü,/b".encode("latin-1"), "not UTF-8"),
    ],
)
def test_a_bad_map(tmp_path, text, message):
    with pytest.raises(RuleError, match=message):
        moved(tmp_path, {"/a": redirect("/tea")}, text)


def test_an_old_sitemap_that_cannot_be_read_does_not_pass(tmp_path):
    write(tmp_path, {"old.xml": "<urlset"})
    assert check_sitemaps(tmp_path / "old.xml", moved=True).counts == {"unreachable": 1}


def test_the_maps_hosts_count_as_named(tmp_path):
    with serving(lambda request: html_page()) as new, serving(lambda request: redirect(f"{new.url}/b")) as old:
        write(tmp_path, {"old.txt": f"{old.url}/a\n", "map.csv": f"old,new\n{old.url}/a,{new.url}/b\n"})
        unnamed = check_sitemaps(tmp_path / "old.txt", moved=True, allow_hosts=[old.url], rate=0)
        assert (list(unnamed.counts), new.requests) == (["unreachable"], [])
        assert check_sitemaps(tmp_path / "old.txt", moved=True, map=tmp_path / "map.csv", rate=0).counts == {}


MIGRATION = """
map_hash_max_size 65536; map_hash_bucket_size 128;
map $uri $permanent { include ROOT/301.map; }
map $uri $temporary { include ROOT/302.map; }
server {
  listen LISTEN;
  if ($permanent) { return 301 https://www.example.com$permanent; }
  if ($temporary) { return 302 https://www.example.com$temporary; }
  location /new/ { default_type text/html; return 200 '<link rel="canonical" href="https://$host$uri"><p>$uri'; }
  location / { return 404; }
}
"""


@pytest.mark.heavy
def test_a_migration_of_10000_urls_through_nginx(tmp_path):
    numbers = random.Random(1).sample(range(10_000), 250)
    codes = ("redirect-chain", "redirect-loop", "redirect-temporary", "moved-wrong-target", "moved-lost")
    planted = {code: numbers[at::5] for at, code in enumerate(codes)}
    permanent = {f"/old/{n}": f"/new/{n}" for n in range(10_000)}
    temporary = {f"/old/{n}": permanent.pop(f"/old/{n}") for n in planted["redirect-temporary"]}
    for chain, loop, _, wrong, lost in zip(*planted.values(), strict=True):
        permanent |= {f"/old/{chain}": f"/step/{chain}", f"/step/{chain}": f"/new/{chain}"}
        permanent |= {f"/old/{loop}": f"/step/{loop}", f"/step/{loop}": f"/old/{loop}"}
        permanent |= {f"/old/{wrong}": f"/new/{wrong + 1}", f"/old/{lost}": "/nothing"}
    rows = "".join(f"/old/{n},/new/{n}\n" for n in range(10_000))
    write(
        tmp_path, {"old.xml": urlset(*(url(f"{SITE}/old/{n}") for n in range(10_000))), "map.csv": f"old,new\n{rows}"}
    )
    with open_folder() as root:
        for name, targets in (("301.map", permanent), ("302.map", temporary)):
            (root / name).write_text("".join(f"{old} {new};\n" for old, new in targets.items()))
        with nginx(server=MIGRATION.replace("ROOT", str(root))) as address:
            options = ("--map", tmp_path / "map.csv", "--via", address, "--rate", 0, "--json")
            done = sitecanon("check", tmp_path / "old.xml", "--moved", *options)
    findings = {(finding["code"], finding["url"]) for finding in done.json["findings"]}
    assert findings == {(code, f"{SITE}/old/{n}") for code, chosen in planted.items() for n in chosen}
    assert (done.returncode, done.json["counts"]) == (1, dict.fromkeys(codes, 50))


@pytest.mark.parametrize(("in_map", "listed"), [("cafe\u0301", "caf%C3%A9"), ("caf\u00e9", "cafe%CC%81")])
def test_a_row_of_the_map_matches_in_the_other_unicode_form(tmp_path, monkeypatch, in_map, listed):
    monkeypatch.setitem(NEW_SITE, f"/{listed}", html_page())
    old_site = {f"/a/{listed}": redirect(f"/{listed}"), f"/b/{listed}": redirect("/cups")}
    rows = f"old,new\n/a/{in_map},{SITE}/{in_map}\n/b/{in_map},{SITE}/tea\n"
    assert moved(tmp_path, old_site, rows) == {f"/b/{listed}": {"moved-wrong-target"}}


WELCOME = "Welcome to our shop, which has teas from all over the world, and cups to drink them from."
CATCH_ALLS = {
    "the home page's text": html_page(body=WELCOME),
    "a shell that only scripts fill": html_page(body='<div id="app"></div><script src="/app.js"></script>'),
    "an empty page": html_page(body=""),
    "much the same page as most": html_page(body=WELCOME.upper()),
}


@pytest.mark.parametrize("cause", CATCH_ALLS)
def test_old_urls_that_a_catch_all_answers_are_lost(tmp_path, cause):
    paths = [f"/post-{n}" for n in range(6)]
    write(tmp_path, {"old.txt": "\n".join(SITE + path for path in ["/index.html", "/tea", *paths])})
    home = html_page(body=WELCOME)
    pages = {"/": home, "/index.html": home, "/tea": page("/tea"), "/robots.txt": (404, {}, "")}
    pages["/sitecanon-no-such-page/"] = (404, {}, "")
    with serving(lambda request: pages.get(request.path, CATCH_ALLS[cause])) as server:
        report = check_sitemaps(tmp_path / "old.txt", moved=True, via=server.url, rate=0)
    assert [(f.code, f.url, cause in f.message) for f in report.findings] == [
        ("moved-lost", SITE + p, True) for p in paths
    ]


@pytest.mark.parametrize(
    ("catch_all", "code"),
    [
        (lambda path: redirect("/en/"), "moved-wrong-target"),
        (lambda path: html_page(body=f"{WELCOME} {path[-1]}", title="Shop"), "moved-lost"),
        (lambda path: html_page(f'<link rel="canonical" href="{path}">', "Loading<script></script>"), "moved-lost"),
        (lambda path: html_page(body=f"{WELCOME} {path * 2}", title="Shop"), None),
        (lambda path: html_page(f'<link rel="canonical" href="{path}">', f"{path}<script></script>"), None),
    ],
    ids=["a language's home", "a home that varies", "shells with canonicals", "one title", "short pages"],
)
@pytest.mark.heavy
def test_a_catch_all_in_disguise(tmp_path, catch_all, code):
    write(tmp_path, {"old.txt": "\n".join(f"{SITE}/post-{n}" for n in range(6))})
    pages = {"/": redirect("/en/"), "/en/": html_page(body=WELCOME, title="Shop"), "/robots.txt": (404, {}, "")}
    pages["/sitecanon-no-such-page/"] = (404, {}, "")
    with serving(lambda request: pages.get(request.path) or catch_all(request.path)) as server:
        report = check_sitemaps(tmp_path / "old.txt", moved=True, via=server.url, rate=0)
    assert report.counts == ({code: 6} if code else {})


def test_a_migration_is_checked_on_a_closed_staging_site(tmp_path):
    write(tmp_path, {"old.txt": f"{SITE}/step\n{SITE}/lost\n"})

    def answer(request):
        if request.path == "/robots.txt":
            return 200, {}, "User-agent: *\nDisallow: /"
        status, headers, body = NEW_SITE.get(request.path, (404, {}, ""))
        return status, headers | {"X-Robots-Tag": "noindex"}, body

    with serving(answer) as server:
        options = {"moved": True, "via": server.url, "rate": 0}
        assert check_sitemaps(tmp_path / "old.txt", **options).counts == {"site-closed": 1, "moved-lost": 1}
        assert check_sitemaps(tmp_path / "old.txt", staging=True, **options).counts == {"moved-lost": 1}
