"""Apps from the real `create-next-app`, wired by the manual alone, with their rows in PostgreSQL."""

import itertools
import os
import random
import re
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

import sitecanon
from tests.running import ROOT
from tests.servers import free_port, nextjs
from tests.servers.nextjs import head_of
from tests.servers.postgresql import postgresql
from tests.servers.service import serving
from tests.sites import ORIGIN, example, expected
from tests.web.user_agents import GOOGLEBOT

pytestmark = pytest.mark.heavy

GUIDE, _, WITH_NEXT_INTL = (ROOT / "docs/guides/nextjs.md").read_text().partition("## With next-intl")
ROWS = """
DROP TABLE IF EXISTS posts, moves;
CREATE TABLE posts AS SELECT slug, slug = 'thank-you' AS hidden
FROM unnest('{green-tea, thank-you, oolong, rooibos, mate, größe}'::text[]) slug;
CREATE TABLE moves (old_path text, target text)
"""
IN_DATABASE = """
sql = "SELECT slug, hidden FROM posts"
order = "slug"
[database]
url = "{url}"
[routes.moved]
paths = ["{{old_path}}"]
columns.old_path = "url"
source = "moves"
localized = false
redirect_to = {{ column = "target" }}
[sources.moves]
sql = "SELECT old_path, target FROM moves"
order = "old_path"
"""
OWN_FILES = {
    "app/login/page.tsx": "export default function Login() { return <h1>Log in</h1>; }",
    "app/[slug]/loading.tsx": "export default function Loading() { return <p>Wait</p>; }",
    "app/api/route.ts": "export function GET() { return Response.json({}); }",
    "app/static/page.tsx": """
        export default async function Static() {
          return <h1>Made in {process.env.NEXT_PHASE ?? "production"}</h1>;
        }
    """,
    "public/0123abcd.txt": "0123abcd",
}
# next-intl's own set-up.
NEXT_INTL_FILES = {
    "i18n/routing.ts": """
        import { defineRouting } from "next-intl/routing";
        export const routing = defineRouting({
          locales: ["en", "de"], defaultLocale: "en", localePrefix: "as-needed", alternateLinks: false,
        });
    """,
    "i18n/request.ts": """
        import { getRequestConfig } from "next-intl/server";
        export default getRequestConfig(async ({ locale }) => ({ locale: locale ?? "en", messages: {} }));
    """,
    "app/[locale]/layout.tsx": """
        export const generateStaticParams = () => [{ locale: "en" }, { locale: "de" }];
        export default async function Layout({ children, params }: LayoutProps<"/[locale]">) {
          return <html lang={(await params).locale}><body>{children}</body></html>;
        }
    """,
}


def write(app, files):
    for name, text in files.items():
        (app / name).parent.mkdir(parents=True, exist_ok=True)
        (app / name).write_text(text)


def edit(file, old, new):
    assert old in file.read_text(), (file, old)
    file.write_text(file.read_text().replace(old, new))


def follow(manual, app):
    """Write a manual's titled blocks to an app. Each hunk of a diff is a paragraph."""
    for language, name, text in re.findall(r'(?ms)^```(\w+) title="(.*?)"\n(.*?)^```', manual):
        if language != "diff":
            write(app, {name: text})
            continue
        for hunk in text.split("\n\n"):
            old = "\n".join(line[1:] for line in hunk.splitlines() if line[0] != "+")
            new = "\n".join(line[1:] for line in hunk.splitlines() if line[0] != "-")
            edit(app / name, old, new)


def with_defaults(app):
    return ""


def with_next_intl(app):
    (app / "app/[locale]").mkdir()
    for name in ("page.tsx", "[slug]", "login", "static"):
        shutil.move(app / "app" / name, app / "app/[locale]")
    (app / "app/layout.tsx").unlink()
    write(app, NEXT_INTL_FILES)
    follow(WITH_NEXT_INTL, app)
    edit(app / "next.config.ts", "(nextConfig)", "(createNextIntlPlugin()(nextConfig))")
    edit(app / "next.config.ts", "import type", 'import createNextIntlPlugin from "next-intl/plugin";\nimport type')
    edit(app / "app/[locale]/page.tsx", "generateMetadata()", 'generateMetadata({ params }: PageProps<"/[locale]">)')
    edit(app / "app/[locale]/page.tsx", 'getMetadata("/")', 'getMetadata("/[locale]", params)')
    edit(app / "app/[locale]/[slug]/page.tsx", '"/[slug]">', '"/[locale]/[slug]">')
    edit(app / "app/[locale]/[slug]/page.tsx", 'getMetadata("/[slug]"', 'getMetadata("/[locale]/[slug]"')
    edit(app / "site.toml", "[robots]", '[robots]\n[locales]\ndefault = "en"\nlist = ["en", "de"]\nhreflang = ["head"]')
    return ""


def with_classic_isr_and_a_base_path(app):
    edit(app / "next.config.ts", "cacheComponents: true", 'basePath: "/docs"')
    edit(app / "next.config.ts", "partialPrefetching: true", 'output: "standalone"')
    for page, setting in {
        "app/page.tsx": 'dynamic = "force-static"',
        "app/[slug]/page.tsx": "revalidate = 600",
    }.items():
        edit(app / page, '"use cache";', "")
        edit(app / page, "export default", f"export const {setting};\nexport default")
    edit(app / "site.toml", "[robots]", 'base_path = "/docs"')
    return "/docs"


@dataclass
class Site:
    app: Path
    root: str
    """The public URL under which the pages are."""
    rules: Path

    @contextmanager
    def running(self, database):
        """Yields the service and a function that requests a path, for a new copy of the build and new rows."""
        database.run(ROWS)
        self.use(database)
        shutil.rmtree(self.app / ".next")
        shutil.copytree(self.app / "built", self.app / ".next", symlinks=True)
        with ExitStack() as services:
            port = free_port()

            def request(path, *args, **headers):
                return send(self.root + path, *args, **headers)

            request.start_service = lambda: services.enter_context(serving(self.rules, "--max-age", "0", port=port))
            request.stop_service = services.close
            request.start_service()
            with nextjs.started(self.app, f"http://127.0.0.1:{port}") as send:
                request.address = send.address
                yield request

    def use(self, database):
        rules = (self.app / "site.toml").read_text().partition('file = "posts.csv"')[0]
        self.rules.write_text(rules + IN_DATABASE.format(url=database.url))


@pytest.fixture(scope="module")
def created(tmp_path_factory):
    return nextjs.create_app(tmp_path_factory.mktemp("next"), "next-intl@4")


@pytest.fixture(scope="module")
def database():
    with postgresql() as server:
        yield server


@pytest.fixture(scope="module", params=[with_defaults, with_next_intl, with_classic_isr_and_a_base_path])
def site(request, created, database, tmp_path_factory):
    app = nextjs.copy_app(created, tmp_path_factory.mktemp("next") / "app")
    follow(GUIDE, app)
    write(app, OWN_FILES)
    made = Site(app, ORIGIN + request.param(app), app.with_name("site.toml"))
    database.run(ROWS)
    made.use(database)
    with sitecanon.load(made.rules) as rules:
        rules.build()
    with serving(made.rules) as service:
        nextjs.build(app, service.url)
    shutil.copytree(app / ".next", app / "built", symlinks=True)
    return made


def test_verify_finds_nothing_and_pages_are_cached_with_their_tags(site, database):
    with site.running(database) as request, sitecanon.load(site.rules) as rules:
        for path in ("", "/green-tea"):
            page = request(path)
            assert (page.headers["x-nextjs-cache"], head_of(page)) == (
                "HIT",
                [rules.resolve(site.root + path).canonical],
            )
        report = rules.verify(all=True, via=request.address, rate=0)
    # Under a base path, robots.txt is not the app's.
    codes = {finding.code for finding in report.findings}
    if site.root != ORIGIN:
        codes.discard("sitemap-not-in-robots")
    assert (codes, report.coverage.sampled >= 6) == (set(), True), report.findings


def test_the_apps_own_routes_and_drafts_outrank_a_placeholder(site, database):
    with site.running(database) as request:
        database.run("INSERT INTO posts VALUES ('login', false)")
        for path in ("/login", "/api", "/next.svg", "/favicon.ico", "/0123abcd.txt"):
            assert request(path, user_agent=GOOGLEBOT).status_code == 200, path
        database.run("DELETE FROM posts WHERE slug = 'login'")
        assert "Log in" in request("/login").text
        assert request("/unpublished", cookie="__prerender_bypass=guess").status_code == 404
        draft = request("/unpublished", cookie=nextjs.draft_cookie(site.app), user_agent=GOOGLEBOT)
        assert (draft.status_code, draft.headers["x-robots-tag"], head_of(draft)) == (200, "noindex", ["noindex"])
        assert request("/unpublished").status_code == 404


def test_a_changed_row_shows_at_once_in_the_status_the_headers_and_the_head(site, database):
    def crawl(path):
        return request(path, user_agent=GOOGLEBOT)

    with site.running(database) as request:
        assert head_of(crawl("/thank-you")) == ["noindex,follow"]
        database.run(f"""
            UPDATE posts SET hidden = NOT hidden WHERE slug IN ('green-tea', 'thank-you', 'größe');
            DELETE FROM posts WHERE slug = 'oolong';
            UPDATE posts SET slug = 'redbush' WHERE slug = 'rooibos';
            INSERT INTO moves VALUES ('{site.root}/rooibos', '{site.root}/redbush')
        """)
        for path in ("/green-tea", "/größe"):
            hidden = crawl(path)
            assert (hidden.headers["x-robots-tag"], head_of(hidden)) == ("noindex,follow", ["noindex,follow"])
        assert head_of(crawl("/thank-you")) == head_of(request("/thank-you")) == [f"{site.root}/thank-you"]
        assert crawl("/oolong").status_code == 404
        assert crawl("/rooibos").headers["location"] == f"{site.root}/redbush"
        assert head_of(crawl("/redbush")) == [f"{site.root}/redbush"]


def test_a_static_page_that_takes_no_tags_is_not_rendered_again(site, database):
    with site.running(database) as request:
        database.run("INSERT INTO posts VALUES ('static', false)")
        assert request("/static", user_agent=GOOGLEBOT).headers["link"].startswith(f"<{site.root}/static>")
        assert "phase-production-build" in request("/static").text


def assert_fault_is_borne(site, request):
    for path in ("", "/green-tea", "/thank-you", "/new", "/nothing"):
        crawled = request(path, user_agent=GOOGLEBOT)
        if path or crawled.status_code != 200:  # The home page needs no row.
            assert (crawled.status_code, crawled.headers["retry-after"]) == (503, "60"), path
    for path in ("/green-tea", "/new", "/new", "/login"):
        visited = request(path)
        assert (visited.status_code, "no-store" in visited.headers["cache-control"]) == (200, True), path
        assert "</h1>" in visited.text and not re.search(r'\\"digest\\":\\"\d', visited.text), path
    assert request("/next.svg", user_agent=GOOGLEBOT).status_code == 200


def test_with_the_service_stopped_crawlers_wait_and_visitors_get_pages(site, database):
    with site.running(database) as request:
        database.run("INSERT INTO posts VALUES ('new', false), ('newer', false)")
        request.stop_service()
        assert_fault_is_borne(site, request)
        assert request("/sitemap.xml").status_code == 503
        request("/newer")
        request.start_service()
        assert head_of(request("/new", user_agent=GOOGLEBOT)) == [f"{site.root}/new"]
        assert f'rel="canonical" href="{site.root}/newer"' in request("/newer").text


def test_with_the_database_stopped_crawlers_wait_and_visitors_get_pages(site):
    with ExitStack() as servers, site.running(servers.enter_context(postgresql())) as request:
        servers.close()
        assert_fault_is_borne(site, request)
        assert request("/sitemap.xml").status_code == 200


def test_while_a_table_comes_and_goes_no_crawler_lacks_tags_and_no_visitor_gets_an_error(site, database):
    def browse(headers):
        answers = []
        while not flapping.done():
            # The clients share the few newest pages, which nothing has rendered before.
            number = next(requests) // 3 + chance.randrange(4)
            answers.append(request(f"/new-{number}", **headers))
        return answers

    def flap():
        for _ in range(50):
            for old, new in (("posts", "away"), ("away", "posts")):
                database.run(f"ALTER TABLE {old} RENAME TO {new}")
                time.sleep(0.15)

    with site.running(database) as request, ThreadPoolExecutor(7) as pool:
        database.run("INSERT INTO posts SELECT 'new-' || n, false FROM generate_series(0, 9999) n")
        requests = itertools.count()
        chance = random.Random(0)
        flapping = pool.submit(flap)
        crawlers = pool.map(browse, [{"user_agent": GOOGLEBOT}] * 3)
        visitors = pool.map(browse, [{}] * 3)
        crawled = {(page.status_code, bool(head_of(page))) for pages in crawlers for page in pages}
        visited = {page.status_code for pages in visitors for page in pages}
    assert (crawled, visited) == ({(200, True), (503, False)}, {200})


def test_a_revalidation_during_a_fault_keeps_the_last_good_page(site, database):
    with site.running(database) as request:
        request.stop_service()
        stale = time.time() - 3600
        for file in site.app.glob(".next/**/server/app/**/mate.*"):
            os.utime(file, (stale, stale))
        for _ in range(3):
            page = request("/mate")
            assert (page.status_code, head_of(page)) == (200, [f"{site.root}/mate"])
            time.sleep(0.5)


def test_a_build_with_no_decision_fails(site, tmp_path):
    app = nextjs.copy_app(site.app, tmp_path / "app")
    shutil.rmtree(next(app.glob("app/**/[[]slug]")))
    done = nextjs.attempt(app, "npm", "run", "build", SITECANON_URL=f"http://127.0.0.1:{free_port()}")
    assert done.returncode != 0 and "sitecanon: there is no decision for /" in done.stderr, done.stderr


def test_the_development_server_shows_the_tags_and_the_apps_404_page(site, database, tmp_path):
    database.run(ROWS)
    site.use(database)
    app = nextjs.copy_app(site.app, tmp_path / "app")
    with serving(site.rules) as service, nextjs.started(app, service.url, script="dev") as request:
        page = request(f"{site.root}/green-tea", user_agent=GOOGLEBOT)
        missing = request(f"{site.root}/nothing")
    assert head_of(page) == [f"{site.root}/green-tea"]
    assert (missing.status_code, "<h1>_not-found" in missing.text) == (404, False)
    assert "<title>404" in missing.text


def test_the_chinese_quick_start_makes_a_site_that_follows_the_rules(created, tmp_path):
    app = nextjs.copy_app(created, tmp_path / "app")
    follow((ROOT / "docs/quickstart.zh.md").read_text(), app)
    rules = example("short-drama", tmp_path / "rules")
    rules.write_text(f"{rules.read_text()}\n[robots]\n")
    with sitecanon.load(rules) as loaded:
        loaded.build()
        with serving(rules) as service:
            nextjs.build(app, service.url)
            with nextjs.started(app, service.url) as request:
                report = loaded.verify(all=True, via=request.address, rate=0)
    assert (report.errors, report.coverage.sampled) == (0, len(expected("short-drama", "sitemap.jsonl"))), (
        report.findings
    )
