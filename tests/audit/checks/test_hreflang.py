import random
from collections import Counter

import pytest

from sitecanon.audit import check_sitemaps
from sitecanon.formats.sitemap import link_sets
from tests.audit.writing import SITE, checked, url, urlset, write

EN, DE, FR = (f"{SITE}/{code}/" for code in ("en", "de", "fr"))
PAIR = {"en": EN, "de": DE}
TRIO = PAIR | {"fr": FR}


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        ({EN: PAIR, DE: {"DE": DE, "en": EN}}, []),
        ({EN: PAIR | {"x-default": f"{SITE}/"}, DE: PAIR | {"x-default": f"{SITE}/"}}, []),
        (dict.fromkeys([EN, DE, f"{SITE}/"], PAIR | {"x-default": f"{SITE}/"}), []),
        ({EN: {"en": EN, "zh": f"{SITE}/%e4%b8%ad"}, f"{SITE}/%E4%B8%AD": {"en": EN, "zh": f"{SITE}/中"}}, []),
        ({EN: {"en-UK": EN}}, [("invalid-code", EN)]),
        ({EN: {"en": EN, "de": "/de/"}}, [("not-absolute", EN)]),
        (dict.fromkeys([EN, DE], (("en", EN), ("EN", DE))), [("conflict", EN), ("conflict", DE)]),
        ({EN: {"de": DE}, DE: PAIR}, [("missing-self", EN), ("set-differs", EN), ("set-differs", DE)]),
        ({EN: PAIR, DE: {}}, [("missing-return", EN)]),
        ({EN: PAIR, DE: PAIR, FR: PAIR}, [("missing-self", FR), ("missing-return", FR), ("missing-return", FR)]),
        ({EN: PAIR}, [("unlisted-target", EN)]),
        (
            {EN: TRIO, DE: TRIO, FR: {"en": EN, "fr": FR}},
            [("missing-return", DE), ("set-differs", EN), ("set-differs", FR)],
        ),
        ({EN: {"en": EN, "de": "https://www.example.de/"}}, [("other-host", EN)]),
    ],
)
def test_clusters(tmp_path, entries, expected):
    report = checked(tmp_path, urlset(*(url(loc, links=links) for loc, links in entries.items())))
    assert [(finding.code.removeprefix("hreflang-"), finding.url) for finding in report.findings] == expected


def test_an_invalid_code_gets_its_fix(tmp_path):
    assert 'Use "en-GB"' in checked(tmp_path, urlset(url(EN, links={"en-UK": EN}))).findings[0].message


def test_two_domains_confirm_each_other(tmp_path):
    links = {"en": EN, "de": "https://www.example.de/"}
    write(tmp_path, {f"{code}.xml": urlset(url(loc, links=links)) for code, loc in links.items()})
    assert check_sitemaps(tmp_path).counts == {}
    assert check_sitemaps(tmp_path / "en.xml").counts == {"hreflang-other-host": 1}


def by_definition(entries):
    for loc, links in entries.items():
        if links and loc not in links.values():
            yield "hreflang-missing-self", loc
        targets = {href for code, href in links.items() if code != "x-default"}
        yield from (("hreflang-unlisted-target", loc) for href in targets if href not in entries)
        listed = [entries[href] for href in targets if href in entries]
        yield from (("hreflang-missing-return", loc) for other in listed if loc not in other.values())
        if any(loc in other.values() and other != links for other in listed):
            yield "hreflang-set-differs", loc


@pytest.mark.parametrize("seed", range(4))
def test_random_clusters_agree_with_the_definition(tmp_path, monkeypatch, seed):
    chance, entries = random.Random(seed), {}
    for limit in ("REMEMBERED_SETS", "REMEMBERED_SPELLINGS")[:seed]:
        monkeypatch.setattr(link_sets, limit, 0)
    for page in range(300):
        versions = {code: f"{SITE}/{code}/{page}" for code in chance.sample(["en", "de", "fr", "es"], 3)}
        whole = versions | ({"x-default": chance.choice([f"{SITE}/", *versions.values()])} if page % 2 else {})
        for loc in versions.values():
            links = [link for link in whole.items() if chance.random() > 0.1]
            if chance.random() < 0.1:
                links = [*chance.sample(links, len(links)), ("it", f"{SITE}/en/{chance.randrange(300)}")]
            if chance.random() > 0.05:
                entries[loc] = dict(links)
    written = [url(loc, links=links) for loc, links in entries.items()]
    write(tmp_path, {f"{n}.xml": urlset(*written[n::3]) for n in range(3)})
    report = check_sitemaps(tmp_path, max_findings=10_000)
    assert len(report.counts) == 4
    assert Counter((finding.code, finding.url) for finding in report.findings) == Counter(by_definition(entries))


def test_sets_are_remembered_from_one_locale_to_the_next_though_they_do_not_all_fit(monkeypatch):
    monkeypatch.setattr(link_sets, "REMEMBERED_SPELLINGS", 1000)
    known, taken_apart = link_sets.LinkSets(), []

    def links_of(written):
        taken_apart.append(written)
        return written

    first, second = ([known.name([(page, -page)], links_of)[0] for page in range(1100)] for _ in range(2))
    assert first == second
    assert len(taken_apart) < 2 * 1100
