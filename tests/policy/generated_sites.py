"""Hypothesis strategies for rule files and their rows. The words are few, so that URLs collide."""

import csv
import json
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from random import Random

from hypothesis import strategies as st

from sitecanon.rules.schema.document import Document, SiteRule
from sitecanon.rules.schema.locales import LocaleRule, LocalesRule
from sitecanon.rules.schema.routes import ColumnRule, PagesRule, RedirectTo, RouteRule
from sitecanon.rules.schema.sources import Source
from tests.sites import ORIGIN

SECOND = "https://de.example.com"
CODES = ["en", "de", "zh-CN", "fr"]
WORDS = ["a", "b", "c", "A", "feed", "page", "2", "007", "de", "a-2", "x.html", "2020", "ΟΔΟΣ", "über", "%C3%BCber"]
ODD = [
    "",
    None,
    " a ",
    "\u3000b\t",
    ".",
    "%2E",
    "a/b",
    "100%",
    "%ff",
    "it's (ok)!",
    "a&b",
    "都市",
    "a\vb",
    "@a",
    "İ",
    "c++",
]
STORED = ["/", "/a", "/a/", "a/b.html", "/A", "/a/page/2/", "/?p=2", "/?p=2&k=1", "/?k=1&p=2", "/a?page=2", "/a,b"]
STORED += ["/a%2Cb", "/über/", "/%C3%BCber/", "/a//b", f"{ORIGIN}/b/", f"{SECOND}/b/", "/docs/a/", "/docs", "", "/%ff"]
DATES = ["2020-01-02", "2020-01-02 23:30:00", "2020-01-02T23:30:00Z", "2021/3/4", "2020-02-30", "", 1600000000]
FLAGS = [0] * 6 + ["", None, "no", "F", False, " 0 ", 1, "Yes", True]
TEMPLATES = [
    *("/{slug}/", "/{slug|id}/", "/{path}/", "/a/{slug|id}/", "/a/{path}/", "/a/{path}/{slug}/", "/{word}/{id}/"),
    *("/{day}/{slug}/", "/{day:%Y}/", "/{tags}/{slug}/", "/{slug}.html", "/{slug}-{id}/", "/@{word}", "/a/{id}"),
    *("/?p={id}", "/?p={slug}&k=1", "/a/?q={path}", "/feed", "/a/", "/", "/{slug}/feed/", "/{slug|word}/"),
    *("{url}", "{url}", "{url}", "/{id}-{title}/", "/{title}-{sku}.html", "/a/?page={id}", "/{word}/{slug}/"),
]
BAD_CELLS = {"hidden": "maybe", "total": "many", "tags": "{", "day": "03/04/2020"}


def one_of(*values):
    return st.sampled_from(values)


def some_of(*values):
    return st.lists(st.sampled_from(values), max_size=len(values), unique=True)


def table(model, *required, only=None, **given):
    """Each key that is not required is there or not, apart from the others."""
    keys = {
        key: value for key, value in KEYS[model].items() if value is not BY_SITE and (only is None or key in only)
    } | given
    optional = {key: value for key, value in keys.items() if key not in required}
    return st.fixed_dictionaries({key: keys[key] for key in required}, optional=optional)


SLASH = one_of("always", "never", "exact")
SUFFIXES = one_of("page/{n}/", "?page={n}", "?p={n}", "{n}", "p{n}.html")
PATHS = st.lists(st.sampled_from(TEMPLATES), min_size=1, max_size=3, unique=True)
BY_SITE = None
"""`sites` sets the key itself, because it must fit others."""

OUT_OF_RANGE = one_of("not_found", "first_page", "redirect_to_first", "redirect_to_last")
KEYS = {
    Document: dict.fromkeys(("version", "site", "locales", "columns", "routes", "sources", "database", "sitemap")),
    SiteRule: {
        "origin": BY_SITE,
        "base_path": one_of("", "", "/docs/", "/a"),
        "timezone": one_of("UTC", "Asia/Shanghai", "America/New_York"),
        "trailing_slash": SLASH,
        "case": one_of("preserve", "lower"),
        "redirect": some_of("trailing_slash", "raw_query", "page_number", "alias"),
        "out_of_range": OUT_OF_RANGE,
        "out_of_range_status": one_of(301, 302),
        "page_suffix": SUFFIXES,
        "keep_query": some_of("k", "utm"),
    },
    LocalesRule: {
        "list": BY_SITE,
        "default": one_of("en", "de"),
        "prefix_default": st.booleans(),
        "x_default": one_of("en", "de", "first"),
        "hreflang": one_of(["sitemap"], ["sitemap", "head", "header"]),
        "short_codes": st.booleans(),
        "redirect_status": one_of(301, 307),
    },
    LocaleRule: {
        "code": BY_SITE,
        "prefix": one_of("a", "b/c", "de", ""),
        "origin": one_of(SECOND, SECOND, "https://example.fr"),
        "extra_codes": BY_SITE,
        "alternates": one_of(True, True, False),
        "value": BY_SITE,
        "routes": one_of(["r0"], ["r0", "r1"]),
        "published": one_of(True, True, False),
    },
    ColumnRule: {
        "type": BY_SITE,
        "pattern": one_of("[A-Za-z0-9][A-Za-z0-9_-]*", "(?!b).+"),
        "prefer": st.just("main"),
        "also": st.just(["%Y%m%d"]),
        "unescaped": one_of("@", "@+&,"),
        "escaped": one_of("!'", "()"),
        "decorative": BY_SITE,
    },
    PagesRule: {
        "total": BY_SITE,
        "size": BY_SITE,
        "max": one_of(1, 2, 3),
        "index": one_of(True, True, False),
        "sitemap": one_of(True, True, False),
        "empty": one_of("noindex", "index", "unlisted"),
        "out_of_range": OUT_OF_RANGE,
        "suffix": SUFFIXES,
        "path": one_of("/{slug}-{n}/", "/{slug}-{n}.html", "/a/{id}/{n}", "/?p={id}&n={n}", "/{n}/"),
        "first": one_of(0, 1),
    },
    RedirectTo: {
        "route": st.just("r0"),
        "column": one_of("url", "own"),
        "url": one_of("/a/", "https://other.example.org/"),
        "status": one_of(301, 302),
    },
    RouteRule: {
        **dict.fromkeys(
            ("paths", "source", "values", "columns", "pages", "redirect_to", "locale", "group", "localized")
        ),
        "robots": one_of("index,nofollow", "max-snippet:5", "noindex"),
        "noindex_if": st.just(["hidden"]),
        "noindex_unless": st.just(["shown"]),
        "unlisted_if": st.just(["removed"]),
        "nofollow_if": st.just(["removed"]),
        "gone_if": st.just(["removed"]),
        "canonical": st.just("own"),
        "indexable_query": one_of({"p": ["1", "a"]}, {"*": []}, {"page": [2]}, {"k": []}),
        "keep_query": some_of("k"),
        "trailing_slash": SLASH,
        "ignore_suffix": st.booleans(),
        "sitemap": one_of(True, True, False),
    },
    Source: {
        **dict.fromkeys(("sql", "file", "lists")),
        "order": st.just("position"),
        "date_order": one_of("dmy", "mdy"),
    },
}
"""Every key that bears on a decision."""

WITHOUT_BEARING = {
    Document: {"build", "publish", "notify", "robots"},
    SiteRule: {"request_host", "deny_hosts"},  # They matter only without a valid origin, and then there is no build.
    LocalesRule: {"file"},  # Another way to write `list`.
    # Only entries have them, or only `verify` reads them.
    RouteRule: {"section", "lastmod", "images", "video", "news", "priority", "changefreq", "login_redirect"},
    Source: {"url", "encoding", "sheet", "api", "python", "cache", "scan"},  # How rows are fetched.
}

_READS_ROWS = {"noindex_if", "noindex_unless", "unlisted_if", "nofollow_if", "gone_if", "canonical"}


@dataclass(frozen=True)
class GeneratedSite:
    rules: dict
    rows: dict
    """By route. None for a route that has none."""
    has_bad_cell: bool
    chunk_bytes: int | None

    def write(self, folder):
        """The rule file's path, and the sources that are to be passed from Python."""
        objects = {}
        for name, source in self.rules["sources"].items():
            texts = [{key: as_text(value) for key, value in row.items()} for row in self.rows[name]]
            if "file" in source:
                with (folder / source["file"]).open("w", newline="") as file:
                    (writer := csv.DictWriter(file, list(texts[0]))).writeheader()
                    writer.writerows(texts)
            elif "sql" in source:
                with closing(sqlite3.connect(folder / "site.db")) as database, database:
                    database.execute(f"CREATE TABLE {name} ({', '.join(texts[0])})")
                    database.executemany(f"INSERT INTO {name} VALUES (:{', :'.join(texts[0])})", texts)
            else:
                objects[name] = self.rows[name]
        (folder / "site.toml").write_text("".join(f"{key} = {toml(value)}\n" for key, value in self.rules.items()))
        return folder / "site.toml", objects


def as_text(value):
    return json.dumps(value) if isinstance(value, list) else int(value) if isinstance(value, bool) else value


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {toml(item)}" for key, item in value.items()) + "}"
    return f"[{', '.join(map(toml, value))}]" if isinstance(value, list) else json.dumps(value, ensure_ascii=False)


def random_rows(rng, count):
    def word():
        return rng.choice(WORDS[: rng.choice([3, 6, 99])] if rng.random() < 0.8 else ODD)

    return [
        {
            "id": rng.choice([rng.randint(1, 9)] * 8 + ["2020", "3.0", 0, None, 2**53]),
            "position": rng.choice([rng.randint(1, 9), position, "x", "1.5", None]),
            **{name: word() for name in ("slug", "word", "main", "title", "sku")},
            "path": "/".join(word() or "" for _ in range(rng.randint(1, 3))),
            "tags": [word() for _ in range(rng.randint(0, 3))],
            "url": rng.choice(STORED),
            "day": rng.choice(DATES),
            "total": rng.choice([0, 1, 2, 3, 5, None, "4.0"]),
            **{name: rng.choice(FLAGS) for name in ("hidden", "removed")},
            "shown": rng.choice([1, 1, 1, "true", 0]),
            "own": rng.choice([None] * 8 + [" ", f"{ORIGIN}/a/", "https://other.example.org/"]),
            "locale": rng.choice([*CODES, *CODES, "zh_cn", "xx", "", "deutsch"]),
            "family": rng.choice([1, 2, 3, "2.0", " 3", "k", None]),
        }
        for position in range(count)
    ]


@st.composite
def locales(draw):
    entries = [draw(table(LocaleRule, "code", code=st.just(code))) for code in CODES[: draw(st.integers(2, 4))]]
    entries[0].pop("routes", None)
    entries[1] |= draw(one_of({}, {}, {"extra_codes": ["de-AT"]}, {"extra_codes": ["zh-TW"]}, {"value": "deutsch"}))
    if draw(st.booleans()):  # Some locales share a value, which may be the default's, or the code of one of them.
        value = draw(one_of("en", "de", "deutsch"))
        for entry in draw(st.permutations(entries))[: draw(st.integers(2, 3))]:
            entry["value"] = value
    taken = set()
    for entry in entries:
        if (place := (entry.get("origin"), entry.get("prefix", "" if "origin" in entry else entry["code"]))) in taken:
            entry["prefix"] = entry["code"] + "x"
        taken |= {place, (None, "")}
    return draw(table(LocalesRule, "list", list=st.just(entries)))


@st.composite
def columns(draw):
    def column(kind, *keys, **fixed):
        return {"type": kind, **draw(table(ColumnRule, only=keys)), **fixed}

    return {
        "slug": column("slug", "pattern", "unescaped", "escaped"),
        "word": column("text", "unescaped"),
        "path": column("path", "unescaped"),
        "day": column("date", "also"),
        "tags": column(draw(one_of("slug", "path")), "prefer"),
        "title": column("slug", decorative=True),
        "sku": column("slug", pattern="[a-z0-9]+(-[0-9])?"),
        "id": "id",
        "url": "url",
    }


@st.composite
def pages(draw):
    counted = draw(one_of({}, {"total": "total", "size": 1}, {"total": "total", "size": 2}))
    chosen = draw(table(PagesRule)) | counted
    if "path" in chosen and draw(st.booleans()):
        chosen.pop("suffix", None)
    else:
        chosen.pop("path", None)
    return chosen


@st.composite
def route(draw, name, is_multilingual):
    """A route's table, its source's, and its rows."""
    kind = draw(one_of("objects", "objects", "objects", "file", "file", "sql", "values", "none"))
    often = draw(
        st.sets(
            st.sampled_from([key for key, strategy in KEYS[RouteRule].items() if strategy is not BY_SITE]), max_size=5
        )
    )
    rule = {"paths": draw(PATHS), **{key: draw(KEYS[RouteRule][key]) for key in sorted(often)}}
    if is_multilingual:
        rule |= draw(one_of({}, {"localized": False}, *[{"locale": "locale", "group": "family"}] * 2))
        if "localized" not in rule and draw(st.booleans()):
            rule["localized"] = {"de": draw(st.sampled_from(TEMPLATES))}
    if kind == "none":
        rule = {key: value for key, value in rule.items() if key not in {*_READS_ROWS, "locale", "group"}}
        rule["paths"] = [path.replace("{url}", "/b/") for path in rule["paths"]]
        return rule | draw(one_of({}, {"pages": {"max": 3}}, {"pages": {}})), None, None
    if draw(st.booleans()):
        rule["pages"] = draw(pages())
    elif name != "r0" and draw(one_of(False, False, True)):
        target = draw(one_of("route", "column", "url"))
        rule["redirect_to"] = draw(table(RedirectTo, target, only=[target, "status"]))
    if any("{slug" in path for path in rule["paths"]):
        rule |= draw(one_of({}, {}, {"columns": {"slug": {"pattern": "[a-c]"}}}))
    rows = random_rows(Random(draw(st.integers(0, 2**32))), draw(st.integers(1, 12)))
    if kind == "values":
        rows = [{key: "" if value is None else as_text(value) for key, value in row.items()} for row in rows]
        return rule | {"values": {key: [row[key] for row in rows] for key in rows[0]}}, None, rows
    place = {"file": {"file": f"{name}.csv"}, "sql": {"sql": f"SELECT * FROM {name}"}}.get(kind, {})
    return rule | {"source": name}, draw(table(Source)) | {"lists": ["tags"], "cache": 600} | place, rows


@st.composite
def sites(draw):
    rules = {
        "version": 1,
        "site": draw(table(SiteRule, "origin", origin=st.just(ORIGIN))),
        "database": {"url": "sqlite:///site.db"},
        "sitemap": {"max_urls": draw(one_of(50_000, 50_000, 7))},
        "columns": draw(columns()),
        "routes": {"first": {"paths": ["/the/very/first/page/of/all"]}},
        "sources": {},
    }
    if draw(st.booleans()):
        rules["locales"] = draw(locales())
        rules["routes"]["first"]["localized"] = False
    rows = {"first": None}
    for name in ("r0", "r1", "r2")[: draw(st.integers(2, 3))]:
        rules["routes"][name], source, rows[name] = draw(route(name, "locales" in rules))
        rules["sources"] |= {name: source} if source else {}
    bad = draw(one_of(*[None] * 28, *BAD_CELLS)) if "r1" in rules["sources"] else None
    if bad:
        rows["r1"][-1][bad] = BAD_CELLS[bad]
    return GeneratedSite(rules, rows, bool(bad), draw(one_of(*[None] * 9, 700)))
