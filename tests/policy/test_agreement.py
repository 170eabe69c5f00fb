"""The build and the one-URL policy are two evaluators of the rules, and must agree on every generated site.

`make fuzz` sets SITECANON_FUZZ to a number of sites, which are then drawn from fresh seeds.
"""

import os
import secrets
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

import pytest
from hypothesis import HealthCheck, Phase, assume, given, seed, settings

import sitecanon
from sitecanon.pages import routes, rows, workspace
from sitecanon.policy.conditions import conditions_of
from sitecanon.publish.result import NotPublishedError
from sitecanon.render import draft
from sitecanon.render import entries as rendering
from sitecanon.rules.validation import _tables
from tests.policy.generated_sites import CODES, KEYS, WITHOUT_BEARING, sites
from tests.sites import entries

FUZZ = int(os.environ.get("SITECANON_FUZZ", "0"))
SITES_A_SEED = 100 if FUZZ else 25
SEEDS = -(-FUZZ // SITES_A_SEED) or 3
LAST_PAGE = 6


def for_generated_sites(check, number, count, phases=(Phase.generate, Phase.shrink)):
    @seed(number)
    @settings(max_examples=count, deadline=None, database=None, suppress_health_check=HealthCheck, phases=phases)
    @given(sites())
    def run(generated):
        with TemporaryDirectory() as folder, ExitStack() as stack:
            rules, objects = generated.write(Path(folder))
            try:
                site = stack.enter_context(sitecanon.load(rules, sources=objects))
            except sitecanon.RuleError:
                assume(False)
            # Most rows of a generated site may be faulty, and the evaluators must agree on those too.
            stack.enter_context(mock.patch.object(draft, "rejection_holds", lambda *_: ()))
            if generated.chunk_bytes:
                stack.enter_context(mock.patch.object(workspace, "chunk_bytes", lambda *_: generated.chunk_bytes))
                stack.enter_context(mock.patch.object(rows, "_MAX_CHUNK_ROWS", 5))
                stack.enter_context(mock.patch.object(rendering, "_SAMPLE_ONE_IN", 2))
                stack.enter_context(mock.patch.object(routes, "_PAGES_PER_BLOCK", 2))
            check(site, generated, Path(folder))

    run()


def every_url(site, generated):
    codes = CODES if "locales" in generated.rules else [None]
    for route, table in generated.rows.items():
        numbers = range(1, LAST_PAGE + 1) if "pages" in generated.rules["routes"][route] else [1]
        for row, code in product(table or [{}], codes):
            with suppress(sitecanon.SitecanonError, ValueError):
                yield from (site.url_for(route, {**row, "locale": None}, page=n, locale=code) for n in numbers)


def assert_agreement(site, generated, folder):
    try:
        site.build(threads=1)
    except NotPublishedError as error:
        assert generated.has_bad_cell and isinstance(error.__cause__, sitecanon.SourceError), error.__cause__
        return
    listed = entries(folder / "sitemaps")
    urls = {*every_url(site, generated), *listed}
    decisions = {url: site.resolve(url) for url in urls}
    if generated.has_bad_cell:  # It is in a row that the build had no need to read, and is a 500 for that row alone.
        decisions = {url: decision for url, decision in decisions.items() if decision.status != 500}

    called_listed = {decision.canonical for decision in decisions.values() if decision.in_sitemap}
    assert listed.keys() & decisions.keys() == called_listed
    for url in called_listed:
        assert (decisions[url].status, decisions[url].canonical) == (200, url)
        assert decisions[url].alternates == listed[url]["alternates"], url

    some = sorted(urls)[:: len(urls) // 12 + 1]
    for decision in map(site.resolve, {f"{url.rstrip('/')}{tail}" for url in some for tail in ("", "//", "/extra/")}):
        assert decision.status != 500 or generated.has_bad_cell, decision
        if (canonical := decision.canonical) and canonical != decision.row.get("own") and not generated.has_bad_cell:
            assert site.resolve(canonical).canonical == canonical, decision


@pytest.mark.parametrize("number", range(SEEDS))
def test_the_sitemap_is_what_the_policy_would_list(number):
    number = secrets.randbits(32) if FUZZ else number
    print("seed", number)
    for_generated_sites(assert_agreement, number, SITES_A_SEED)


@pytest.mark.heavy
@pytest.mark.parametrize("reason", ["gone", "canonical_elsewhere"])
def test_a_condition_that_only_one_evaluator_has_is_caught(reason):
    def without_it(route):
        return [replace(found, sql="false") if found.reason == reason else found for found in conditions_of(route)]

    with mock.patch.object(routes, "conditions_of", without_it), pytest.raises(AssertionError):
        for_generated_sites(assert_agreement, 0, 300, phases=[Phase.generate])


def test_every_key_that_bears_on_a_decision_is_generated():
    """A new key goes into KEYS, or into WITHOUT_BEARING with the reason. So does a new table under one of KEYS."""
    for model, generated in KEYS.items():
        assert {*generated, *WITHOUT_BEARING.get(model, ())} == set(model.model_fields), model
        inner = {table.__name__ for key in generated for table in _tables(model.model_fields[key].annotation)}
        assert inner <= {"DatabaseRule", "SitemapRule", "OriginFromSource", *(known.__name__ for known in KEYS)}
