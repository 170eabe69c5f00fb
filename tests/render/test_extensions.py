"""Images, video, news, priority and changefreq."""

import json
import random
import re
from datetime import UTC, datetime
from urllib.parse import unquote

import pytest
from lxml import etree

from tests.running import corpus
from tests.sites import ORIGIN, shards

RULES = """
[routes.post]
paths = ["/{id}/"]
source = "posts"
images = ["cover", "gallery"]
priority = "weight"
changefreq = "daily"
news = { publication = "Salt & Pepper", date = "published", title = "title" }
[routes.post.video]
thumbnail_loc = "cover"
title = "title"
description = "summary"
player_loc = "player"
duration = "seconds"
publication_date = "published"
tags = "tags"
family_friendly = "gentle"
[sources.posts]
lists = ["gallery", "tags"]
[locales]
list = ["zh-Hant", "en"]
"""
ROW = {
    "id": 1,
    "cover": "/img/a b.jpg",
    "gallery": ["https://cdn.example.com/ü.png?w=1&h=2"],
    "weight": "0,8",
    "title": "Salt & <Pepper> 🍜\v",
    "summary": "Soup",
    "player": "https://me:secret@tv.example.com/1",
    "tags": ["a"],
    "seconds": 90,
    "published": "2026-05-31 10:00:00",
    "gentle": "no",
    "source": "https://cdn.example.com/paid.mp4",
}


@pytest.fixture
def build(make_site, out):
    """The result, and the default locale's `url` elements in the order of their ids."""

    def run(*rows):
        result = make_site(RULES, clock=lambda: datetime(2026, 6, 1, tzinfo=UTC), posts=list(rows)).build()
        urls = [url for document in shards(out).values() for url in etree.fromstring(document)]
        return result, [url for url in urls if "/en/" not in url[0].text]

    return run


def texts(url, name):
    return [element.text for element in url.iterfind(f".//{{*}}{name}")]


def test_every_extension(build, out):
    result, [url] = build(ROW)
    assert texts(url, "loc")[1:] == [f"{ORIGIN}/img/a%20b.jpg", "https://cdn.example.com/%C3%BC.png?w=1&h=2"]
    assert texts(url, "title") == ["Salt & <Pepper> 🍜"] * 2
    wanted = {"priority": "0.8", "changefreq": "daily", "language": "zh-tw", "duration": "90", "family_friendly": "no"}
    assert {name: texts(url, name)[0] for name in wanted} == wanted
    assert texts(url, "player_loc") == ["https://tv.example.com/1"]
    assert b"paid.mp4" not in b"".join(shards(out).values()) and result.warnings == []


def test_nothing_optional_is_written_by_default(make_site, out):
    make_site('[routes.post]\npaths = ["/{id}/"]\nsource = "posts"', posts=[ROW]).build()
    assert [len(url) for url in etree.fromstring(*shards(out).values())] == [1]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"summary": " \v"}, "no description"),
        ({"player": None}, "no content_loc or player_loc"),
        ({"player": "/1/"}, "its player_loc is the page itself"),
        ({"player": "javascript:alert(1)"}, "not a valid URL"),
        ({"seconds": 28_801}, "is not 1 to 28,800 seconds"),
        ({"seconds": 0}, "is not 1 to 28,800 seconds"),
    ],
)
def test_a_faulty_video_is_dropped_and_reported_and_its_page_stays(build, fault, message):
    result, [url] = build(ROW | fault)
    assert texts(url, "video") == [] and len(texts(url, "image")) == 2
    assert message in result.warnings[0]


def test_half_a_surrogate_pair_in_a_json_list(build):
    _, [url] = build(ROW | {"tags": r'["a\ud83c"]', "gallery": r'["/\ud83c.png"]'})
    assert (texts(url, "tag"), len(texts(url, "image"))) == (["a"], 1)


def test_limits(build):
    many = [f"/{n}.png" for n in range(1200)]
    _, [url] = build(ROW | {"gallery": many, "tags": many, "title": "&" * 150, "summary": "x" * 3000})
    assert [len(texts(url, name)) for name in ("image", "tag")] == [1000, 32]
    assert [len(texts(url, name)[0]) for name in ("title", "description")] == [100, 2048]


def test_news_is_recent_and_at_most_1000_to_a_file(build, out):
    _, urls = build(ROW | {"published": "2026-05-29 23:59:00"}, *(ROW | {"id": n} for n in range(2, 703)))
    assert [len(texts(url, "news")) for url in urls] == [0] + [1] * 701
    assert [document.count(b"<news:news>") for document in shards(out).values()] == [1000, 402]


def noisy_rows():
    rng = random.Random(7)
    alphabet = [*"<>&\"' \t\r\n\x00\x0b\x1f\x7f\x85%#?[]\\aß水🍜\ufffe\uffff\u2028", "]]>", "&amp;", "<!--", "%41"]

    def noise():
        return "".join(rng.choices(alphabet, k=rng.randint(0, 12)))

    for n in range(400):
        yield ROW | {"id": n, "title": f"<{noise()}>", "summary": f"<{noise()}>", "tags": [f"<{noise()}>"]}
        yield {name: noise() for name in ROW} | {"id": f"x{noise()}{n}", "gallery": [noise()], "tags": [noise()]}


def test_any_text_in_any_field_gives_well_formed_xml_that_reads_back(build):
    rows = {str(row["id"]): row for row in noisy_rows()}
    _, urls = build(*rows.values())
    read = {unquote(url[0].text.split("/")[-2]): url for url in urls}
    assert len(read) > 400
    for name in map(str, range(400)):
        row, fields = rows[name], ("title", "description", "tag")
        written = (row["title"], row["summary"], row["tags"][0])
        legal = [re.sub("[\x00\x0b\x1f\ufffe\uffff]", "", text) for text in written]
        assert [texts(read[name], field)[0] for field in fields] == legal


def test_output_with_all_extensions_is_valid_against_the_schemas(build, out):
    schema = etree.XMLSchema(file=str(corpus("xsd/all-urlset.xsd")))
    build(*noisy_rows())
    for document in shards(out).values():
        schema.assertValid(etree.fromstring(document))


def test_columns_of_one_image_give_what_a_list_of_them_gives(make_site, tmp_path):
    chance, values = random.Random(1), ["", " ", "/a.jpg", f"{ORIGIN}/a.jpg", "/ü b.png?w=1&h=2", "http://", None]
    rows = [{"id": n, "more": "", **{name: chance.choice(values) for name in "abc"}} for n in range(1, 400)]
    route, built = '[routes.post]\npaths = ["/{id}/"]\nsource = "posts"\nimages = ["a", "b", "c"%s', []
    for name, rest in (("columns", "]"), ("list", ', "more"]\n[sources.posts]\nlists = ["more"]')):
        warnings = make_site(route % rest, posts=rows).build(tmp_path / name).warnings
        built.append((warnings, (tmp_path / name / "public/sitemap-post-1.xml").read_text()))
    assert built[0] == built[1]
    assert "its URL is not valid" in built[0][0][0] and "w=1&amp;h=2" in built[0][1]


def test_a_list_of_final_urls_gives_what_its_escaped_spelling_gives(make_site, tmp_path):
    chance, cdn = random.Random(1), "https://cdn.example.com"
    values = [f"{cdn}/{path}" for path in ("a.jpg", "b.jpg?w=1&h=2", "%7e.jpg", "x/../a.jpg", "a b", "c" * 2100)]
    lists = [json.dumps(chance.choices(values, k=chance.randrange(4))) for _ in range(200)]
    rules = '[routes.post]\npaths = ["/{id}/"]\nsource = "posts"\nimages = "all"\n[sources.posts]\nlists = ["all"]'
    built = []
    for name, slash in (("plain", "/"), ("escaped", "\\/")):
        rows = [{"id": n, "all": text.replace("/", slash)} for n, text in enumerate(lists, 1)]
        warnings = make_site(rules, posts=rows).build(tmp_path / name).warnings
        built.append((warnings, (tmp_path / name / "public/sitemap-post-1.xml").read_text()))
    assert built[0] == built[1]
    assert "its URL is not valid" in built[0][0][0] and "w=1&amp;h=2" in built[0][1]
