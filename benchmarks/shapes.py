"""`sitecanon build` on each shape of data, in processor time beside plain slugs."""

import shutil
from dataclasses import replace
from functools import partial

import sitecanon
from benchmarks import data
from benchmarks.building import MILLION, beside, build
from benchmarks.measuring import in_turns
from tests.sites import ORIGIN

_PATHS = 'paths = ["/blog/{slug}/"]'
_IMAGE = "'https://cdn.example.com/images/' || n || '-%s.jpg'"
_VIDEO = ("thumbnail_loc", "title", "description", "content_loc", "duration")

# The route's keys, and SQL for the columns beside or in place of id, slug and lastmod.
SHAPES = {
    "plain slugs": (_PATHS, {}),
    "one image": (f'{_PATHS}\nimages = "image"', {"image": _IMAGE % "a"}),
    "three images": (f'{_PATHS}\nimages = ["a", "b", "c"]', {name: _IMAGE % name for name in "abc"}),
    "one to three images in a list": (
        f'{_PATHS}\nimages = "images"',
        {"images": f"to_json([{', '.join(_IMAGE % name for name in 'abc')}][:1 + n % 3])"},
    ),
    "video": (
        f"{_PATHS}\n" + "".join(f'video.{key} = "{key}"\n' for key in _VIDEO),
        {
            "thumbnail_loc": _IMAGE % "a",
            "title": "'Episode ' || n",
            "description": "'What happens in episode ' || n || ' & after'",
            "content_loc": "'https://cdn.example.com/videos/' || n || '.mp4'",
            "duration": "60 + n % 3000",
        },
    ),
    "news": (
        f'{_PATHS}\nnews = {{ publication = "Daily", language = "en", date = "lastmod", title = "title" }}',
        {"title": "'Story ' || n"},
    ),
    "priority from a column": (f'{_PATHS}\npriority = "priority"', {"priority": "n % 10 / 10"}),
    "stored escapes": (_PATHS, {"slug": "lower(url_encode('καλημέρα-' || n))"}),
    "spelled dates": (_PATHS, {"lastmod": f"strftime({data.TIME}, '%d %b %Y %H:%M:%S')"}),
    "overlapping fallback paths": (
        'paths = ["/{category}/{slug}/", "/{author}/{slug}/"]',
        {"category": "CASE WHEN n % 10 > 0 THEN 'topic-' || n % 50 END", "author": "'writer-' || n % 200"},
    ),
    "editors' canonicals": (
        'paths = ["/{show}/{slug}/"]\ncanonical = "canonical"',
        {
            "show": "'show-' || n // 20",
            "slug": "'episode-' || n % 20",
            "canonical": f"CASE WHEN n % 10 = 9 THEN '{ORIGIN}/show-' || n // 20 || '/episode-0/' END",
        },
    ),
}


def _site(shape, count):
    keys, columns = SHAPES[shape]
    return data.posts_site(count, "".join(filter(str.isalnum, shape)), keys, **columns)


def _in_processor_time(results):
    return {name: replace(result, seconds=result.processor_seconds) for name, result in results.items()}


def shapes():
    """1 million rows of CSV, in processor time"""
    return _in_processor_time(in_turns({shape: partial(build, _site(shape, MILLION)) for shape in SHAPES}))


def shapes_scale():
    """10 million rows of CSV, beside 1 million"""
    results = {}
    for shape in SHAPES:
        small, large = (_site(shape, count) for count in (MILLION, 10 * MILLION))
        before, result = build(small), build(large)
        growth = result.seconds / before.seconds, result.processor_seconds / before.processor_seconds
        results[f"{shape}: {growth[0]:.1f} times the time, {growth[1]:.1f} times the processor time"] = result
        shutil.rmtree(large.parent)
    return results


def _beside_sitemap_js(shape):
    rules = _site(shape, MILLION)
    return in_turns(beside(rules, "sitemap.js", rows=rules.with_name("posts.csv")), rounds=5)


def images():
    """1 million rows with three images each"""
    return _beside_sitemap_js("three images")


def video():
    """1 million rows with a video each"""
    return _beside_sitemap_js("video")


def _redirecting(name, target):
    """Row n is the old address /old/n. It is a page too."""
    keys = f"""{_PATHS}
[routes.old]
paths = ["{{old}}"]
columns.old = "url"
source = "posts"
redirect_to = {{ column = "new" }}"""
    return data.posts_site(MILLION, name, keys, old="'/old/' || n", new=target)


def chains():
    """1 million pages and 1 million redirects"""
    page = "'/blog/article-' || n || '/'"
    onward = "CASE WHEN n % 5 < 4 THEN '/old/' || (n + 1) ELSE {} END"
    one_dead_in_1000 = f"CASE WHEN n % 1000 = 999 THEN '/blog/missing-' || n || '/' ELSE {page} END"
    sites = {
        "Direct": _redirecting("direct", page),
        "In chains of five": _redirecting("chains", onward.format(page)),
        "The same, with 1,000 chains that end at a 404": _redirecting("deadchains", onward.format(one_dead_in_1000)),
    }
    results = in_turns({name: partial(build, rules) for name, rules in sites.items()})
    *_, with_dead_ends = sites.values()
    [warning] = sitecanon.load(with_dead_ends).build(dry_run=True).warnings
    assert "dead target (5,000)" in warning, warning
    return results


def fixed():
    """3,000 pages"""
    rows = data.posts_site(3000)
    routes = (f'[routes.page-{n}]\npaths = ["/blog/article-{n}/"]\nlastmod = 2025-01-01\n' for n in range(3000))
    (rules := rows.with_name("fixed.toml")).write_text(f'version = 1\n[site]\norigin = "{ORIGIN}"\n{"".join(routes)}')
    return in_turns({"As rows": partial(build, rows), "As fixed routes": partial(build, rules)})


def hosts():
    """1 million rows in four locales"""
    codes = ("de", "fr", "es")
    own_hosts = ", ".join(f'{{ code = "{code}", origin = "https://{code}.example.com" }}' for code in codes)
    lists = {"four prefixes": str(["en", *codes]), "four hosts": f'["en", {own_hosts}]'}
    columns = {"locale": "['en', 'de', 'fr', 'es'][n % 4 + 1]", "post": "n // 4"}
    keys = f'{_PATHS}\nlocale = "locale"\ngroup = "post"\n[locales]\nlist = '
    sites = {name: data.posts_site(MILLION, name[5:], keys + locales, **columns) for name, locales in lists.items()}
    return in_turns({name: partial(build, rules) for name, rules in sites.items()})
