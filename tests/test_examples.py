"""The example sites give exactly their known sitemaps and decisions."""

import json

import pytest
from lxml import etree

from tests.running import corpus, sitecanon
from tests.sites import assert_lists_the_example, every_shard, example, expected

BUILT = ["short-drama", "blog", "multilingual", "shop"]


@pytest.mark.parametrize("name", BUILT)
@pytest.mark.parametrize("flags", [[], ["--gzip"]])
def test_sitemap(name, flags, tmp_path):
    run = sitecanon("build", example(name, tmp_path), "--json", *flags)
    assert (run.returncode, run.json["outcome"]) == (0, "published"), run.stderr
    assert run.json["urls"] == len(expected(name, "sitemap.jsonl"))
    assert_lists_the_example(name, tmp_path / "sitemaps")


@pytest.mark.parametrize("name", BUILT)
def test_files_are_valid_against_the_schemas(name, tmp_path):
    urlset, index = (etree.XMLSchema(file=str(corpus(f"xsd/{xsd}.xsd"))) for xsd in ("all-urlset", "siteindex"))
    sitecanon("build", example(name, tmp_path))
    index.assertValid(etree.parse(tmp_path / "sitemaps/public/sitemap.xml"))
    for document in every_shard(tmp_path / "sitemaps"):
        urlset.assertValid(etree.fromstring(document))


@pytest.mark.parametrize("name", BUILT)
def test_decisions(name, tmp_path):
    wanted = expected(name, "decisions.jsonl")
    run = sitecanon("resolve", example(name, tmp_path), "-", "--json", stdin="\n".join(w["url"] for w in wanted))
    decisions = [json.loads(line) for line in run.stdout.splitlines()]
    assert run.returncode == 0
    assert [{key: got[key] for key in want} for got, want in zip(decisions, wanted, strict=True)] == wanted
    listed = {line["loc"] for line in expected(name, "sitemap.jsonl")}
    assert {decision["canonical"] for decision in decisions if decision["in_sitemap"]} <= listed
