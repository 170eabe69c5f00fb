import json
import random

import duckdb
import pytest

from sitecanon.formats.robots import MAX_BYTES, RobotsTxt, path_and_query
from tests.running import corpus


def allowed(text, url, agent="Googlebot"):
    content = text.encode() if isinstance(text, str) else text
    return RobotsTxt(content).rules_for(agent).forbidding(url) is None


def test_googles_conformance_cases():
    lines = corpus("robots/conformance.jsonl").read_text().splitlines()
    cases = [(case, ask) for case in map(json.loads, lines) for ask in case["asks"]]
    wrong = [
        (case["topic"], ask)
        for case, ask in cases
        if allowed(case["robots_latin1"].encode("latin-1"), ask["url"], ask["agent"]) != ask["allowed"]
    ]
    assert cases
    assert wrong == []


@pytest.mark.parametrize(
    ("text", "path", "expected"),
    [
        ("User-agent: *\nCrawl-delay: 10\nUser-agent: OtherBot\nDisallow: /", "/a", False),
        ("User-agent: *\nSitemap: https://a.example/s.xml\n\nUser-agent: OtherBot\nDisallow: /", "/a", False),
        ("User-agent: *\nDisallow:\nUser-agent: OtherBot\nDisallow: /", "/a", True),
        ("User-agent: Googlebot/2.1\nDisallow: /", "/a", False),
        ("User-agent: Google\nDisallow: /", "/a", True),
        ("User-agent: Googlebot-Image\nDisallow: /", "/a", True),
        ("User-agent: *\nDisallow: /\nUser-agent: googlebot", "/a", True),
        (
            "User-agent: googlebot\nDisallow: /a\nUser-agent: x\nAllow: /\nUser-agent: GOOGLEBOT\nDisallow: /b",
            "/b",
            False,
        ),
        ("Disallow: /\nUser-agent: *\nAllow: /b", "/a", True),
        ("useragent *\ndissalow /a", "/a", False),
        ("User-agent: *\nDisallow /a /b", "/a", True),
        ("\ufeffUser-agent: *\rDisallow: /a # why", "/a", False),
        ("User-agent: *\nDisallow: /*.xml$", "https://a.example/sitemap.xml", False),
        ("User-agent: *\nDisallow: /*.xml$", "https://a.example/sitemap.xml?page=2", True),
        ("User-agent: *\nDisallow: /a$b", "/a$bc", False),
        ("User-agent: *\nDisallow: /ab*b$", "/ab", True),
        ("User-agent: *\nDisallow: /?", "https://a.example?q", False),
        ("User-agent: *\nDisallow: /ü", "/%C3%BC", False),
        ("User-agent: *\nDisallow: /%c3%bc", "/%C3%BC", False),
        ("User-agent: *\nDisallow: /%62", "/b", True),
        ("User-agent: *\nDisallow: /page\nAllow: /pag*", "/page", True),
        ("User-agent: *\nDisallow: /\nAllow: /a/index.html", "/a/", True),
        ("User-agent: *\nDisallow: /\nAllow: /a/index.html", "/a/b", False),
        ("User-agent: *\nDisallow: /" + "*a" * 2000 + "b", "/" + "a" * 4000, True),
        ("User-agent: *\n" + "#" * MAX_BYTES + "\nDisallow: /", "/a", True),
    ],
    ids=lambda value: str(value)[:60],
)
def test_rules_are_read_as_google_reads_them(text, path, expected):
    assert allowed(text, path) == expected


def test_the_deciding_rule_is_named():
    rules = RobotsTxt(b"User-agent: *\r\nDisallow: /a # old\r\nAllow: /a/b").rules_for()
    assert str(rules.forbidding("/a/c")) == 'line 2, "Disallow: /a"'
    assert rules.deciding("/a/b").line == 3
    assert rules.deciding("/z") is None


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("User-agent: *\nCrawl-delay: 10\nUser-agent: OtherBot\nDisallow: /", 3, "does not end a group"),
        ("Sitemap: /sitemap.xml", 1, "absolute URL"),
        ("User-agent: *\nNoindex: /a", 2, 'ignores "Noindex: /a"'),
        ("User-agent: *\nDisalow: /a", 2, 'as "Disallow: /a"'),
        ("User-agent: *\nDisallow /a", 2, 'as "Disallow: /a"'),
        ("Disallow: /a", 1, "no User-agent line"),
        ("User-agent: *\nDisallow: admin/", 2, "must start with"),
        ("User-agent: *\nDisallow: /a /b", 2, "one path"),
        ("User-agent: Google\nDisallow: /", 1, "Googlebot ignores"),
        ("User-agent: bingbot, googlebot\nDisallow: /", 1, "Googlebot ignores"),
        ("User-agent: * Disallow: /", 1, 'as "User-agent: *"'),
        ("<!DOCTYPE html>\n<html>\n<p>Not found\n</html>", 1, "HTML page"),
        ("\n" + "#" * MAX_BYTES, 2, "500 KiB"),
    ],
    ids=lambda value: str(value)[:60],
)
def test_a_line_that_google_ignores_or_reads_unexpectedly_is_told(text, line, words):
    [(number, doubt)] = RobotsTxt(text.encode()).warnings
    assert number == line
    assert words in doubt


def test_a_sound_file_raises_no_doubt():
    robots = RobotsTxt(
        "\ufeff# Hello\nUser-agent: Googlebot-News\nUser-agent: MJ12bot\nDisallow:\n\nuser-agent: *\nCrawl-delay: 5\n"
        "Disallow: *.pdf$\nAllow: /ü\n\nUser-agent: Google-Extended\nDisallow: /\nHost: a.example\n"
        "Sitemap: https://a.example/ü.xml # all\n".encode()
    )
    assert robots.warnings == []
    assert robots.sitemaps == ["https://a.example/ü.xml"]


def test_the_screens_let_no_forbidden_path_through():
    rng = random.Random(1)
    with duckdb.connect() as database:
        for _ in range(60):
            lines = [f"{rng.choice(['Allow', 'Disallow'])}: /{''.join(rng.choices('ab.?/*$-', k=2))}" for _ in range(3)]
            rules = RobotsTxt("\n".join(["User-agent: *", *lines]).encode()).rules_for()
            paths = [path_and_query("/a" + "".join(rng.choices("ab.?/$-", k=rng.randrange(4)))) for _ in range(50)]
            forbidden = {path for path in paths if (rule := rules.deciding(path)) and not rule.allows}
            assert {path for path in paths if rules.forbidding(path)} == forbidden
            query = "SELECT path FROM unnest(?) AS paths(path) WHERE regexp_full_match(path, ?)"
            assert forbidden <= {path for (path,) in database.execute(query, [paths, rules.screen]).fetchall()}
