"""A faulty rule file is refused with the key and the fix."""

import pytest

import sitecanon
from tests import running
from tests.sites import write_rules

HOME = '[routes.home]\npaths = ["/"]\n'
POST = '[routes.post]\npaths = ["/{slug}"]\nsource = "posts"\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HOME + "lastmdo = 2025-01-01", 'routes.home.lastmdo: unknown key. Did you mean "lastmod"?'),
        (HOME + "pages = { totl = 3 }", 'routes.home.pages.totl: unknown key. Did you mean "total"?'),
        (HOME + "[sitemaps]", 'sitemaps: unknown key. Did you mean "sitemap"?'),
        (HOME + '[columns]\nslug = { patern = "a" }', 'columns.slug.patern: unknown key. Did you mean "pattern"?'),
        (HOME + '[columns]\nid = "number"', "columns.id: found 'number'. It should be 'slug', 'id', 'path'"),
        (HOME + '[columns]\nslug = { pattern = "(" }', "columns.slug: `pattern` is not a regular expression"),
        ('[routes.home]\npaths = "/"', "routes.home.paths: found '/'. It should be a list, in square brackets."),
        ("[routes.home]", "routes.home.paths: missing."),
        ('[routes."a b"]\npaths = ["/"]', 'routes.a b: found \'a b\'. Use only letters, digits, "-" and "_"'),
        ("", "routes: missing."),
        ('[routes.a]\npaths = ["about"]', 'routes.a.paths: "about" is not a path. Start it with "/"'),
        ('[routes.a]\npaths = ["/{slug"]', "unpaired brace"),
        ('[routes.a]\npaths = ["/{a}-{b}"]', "cannot be told apart within one segment"),
        ('[routes.a]\npaths = ["/{day:%Q}"]', 'the date format "%Q" holds "%Q"'),
        ('[routes.a]\npaths = ["/{a}/{b}"]\ncolumns = { a = "path", b = "path" }', "two columns of type path"),
        (POST + "[sources.post]", 'routes.post.source: there is no source "posts". Did you mean "post"?'),
        (POST + '[sources.posts]\nsql = "SELECT 1"', "sources.posts.sql: there is no database to ask."),
        (HOME + 'noindex_if = ["x"]', 'routes.home.noindex_if: "x" would be a column, but the route has no source'),
        (HOME + 'lastmod = "2025-01-01"', "Write lastmod = 2025-01-01 without them"),
        ('[routes.a]\npaths = ["/p/:slug"]', '":slug" is not a placeholder here'),
        ('[routes.a]\npaths = ["/{slug:path}"]', "A type belongs under [columns]"),
        ('[routes.a]\npaths = ["/{slug}"]\ncolumns.slgu = "id"', 'Did you mean "slug"?'),
        (HOME + '[columns]\nslug.pattern = "/^[a-z]+$/i"', "without JavaScript's slashes"),
        (HOME + 'localized.de = "/de/start"\n[locales]\nlist = ["en", "de"]', "would repeat the prefix /de"),
        (HOME + 'robots = "no-index"', 'routes.home.robots: "no-index" is not a robots rule'),
        (HOME + 'pages = { size = 0, total = "n" }', "routes.home.pages.size: found 0. It should be greater than"),
        (HOME + "pages = { size = 10 }", "`total` and `size` go together"),
        (HOME + 'pages = { suffix = "page" }', 'routes.home.pages.suffix: "page" is not a page suffix'),
        (HOME + "values = { a = [1], b = [1, 2] }", "all of the same length"),
        ('timezone = "Asia/Shangai"\n' + HOME, 'site.timezone: "Asia/Shangai" is not a time zone. Did you mean'),
        (HOME + '[sitemap]\nfiles = "/{sektion}.xml"', "sitemap.files: {sektion} is not a variable. Did you mean"),
        (HOME + '[sitemap]\nfiles = "/../{n}.xml"', "sitemap.files: write a path such as"),
        (HOME + '[sitemap]\nindex = "/sitemap.xml.gz"', "sitemap.index: the index is not compressed"),
        (HOME + "[sitemap]\nmax_urls = 50001", "sitemap.max_urls: found 50001. It should be less than or equal"),
        (HOME + '[build]\nmemory = "lots"', 'build.memory: "lots" is not a size'),
        (HOME + '[database]\nurl = "${NO_SUCH_VARIABLE}"', "database.url: the variable NO_SUCH_VARIABLE is not set"),
        (HOME + '[locales]\nlist = ["en-UK"]', 'locales.list: "en-UK" has the reserved region "UK". Use "en-GB".'),
        (HOME + '[locales]\nlist = ["es-419"]', '"es-419" names a group of countries'),
        (HOME + '[locales]\nlist = ["zh_CN"]', 'Use "zh-CN"'),
        (HOME + '[locales]\nlist = ["jp"]', 'Use "ja"'),
        (HOME + '[locales]\nlist = ["deu"]', 'Use "de"'),
        (HOME + '[locales]\nlist = ["zh-Abcd"]', "no ISO 15924 script"),
        (HOME + '[locales]\nlist = ["en", "EN"]', 'two locales have the code "en"'),
        (HOME + '[locales]\nlist = ["en", "de", { code = "fr", prefix = "de" }]', 'the prefix "/de"'),
        (HOME + '[locales]\nlist = ["en"]\ndefault = "de"', 'locales.default: "de" is not in the list'),
        (HOME + '[locales]\nlist = ["en"]\nx_default = "hoem"', 'Did you mean "home"?'),
        (HOME + 'localized = { es = "/x" }\n[locales]\nlist = ["en"]', 'there is no locale "es"'),
        (HOME + '[locales]\nfile = "missing.json"', "locales.file: cannot read missing.json"),
        ("[routes.home\n", "not valid TOML"),
    ],
)
def test_the_message_names_the_key_and_the_fix(tmp_path, text, message):
    with pytest.raises(sitecanon.RuleError) as raised:
        sitecanon.load(write_rules(tmp_path, text))
    assert str(raised.value).startswith(f"{tmp_path}/site.toml: ")
    assert message in str(raised.value)


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"version = 2\n" + HOME.encode(), "reads version 1"), (HOME.encode(), "version = 1"), (b"\xff", "not UTF-8")],
)
def test_the_command_exits_2(tmp_path, content, message):
    (tmp_path / "site.toml").write_bytes(content)
    run = running.sitecanon("build", tmp_path / "site.toml")
    assert (run.returncode, run.stdout) == (2, "")
    assert message in run.stderr


def test_a_missing_column_stops_a_build_before_it_starts(short_drama, out):
    short_drama.write_text(short_drama.read_text().replace('lastmod = "updated_at"', 'lastmod = "updated"', 1))
    run = running.sitecanon("build", short_drama)
    assert run.returncode == 2
    assert 'routes.detail.lastmod: source "works" has no column "updated". Did you mean "updated_at"?' in run.stderr
    assert not (out / "public").exists()


def test_a_misplaced_secret_is_not_repeated(tmp_path):
    with pytest.raises(sitecanon.RuleError) as raised:
        sitecanon.load(write_rules(tmp_path, HOME + '[database]\ntimeout = "postgresql://me:hunter2@db/x"'))
    assert "hunter2" not in str(raised.value)


def test_variables_a_byte_order_mark_and_crlf(tmp_path, monkeypatch):
    monkeypatch.setenv("HOST", "shop.example.com")
    monkeypatch.setenv("EMPTY", "")
    text = 'version = 1\n[site]\norigin = "https://${HOST}"\n[routes.a]\npaths = ["/${EMPTY:-a}/${UNSET:-b}"]'
    (tmp_path / "site.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert sitecanon.load(tmp_path / "site.toml").url_for("a") == "https://shop.example.com/a/b/"
