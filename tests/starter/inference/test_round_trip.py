"""Make a site, build its sitemap, and infer the rules from that. They must give the same sitemap, for new rows too.

SITECANON_FUZZ is the number of sites to try.
"""

import os

import pytest

import sitecanon
from tests import running
from tests.sites import entries
from tests.starter.inference.made_sites import SECRET, MadeSite, in_dialect

SEEDS = range(int(os.environ.get("SITECANON_FUZZ", "16")))


def assert_round_trip(site, database, folder, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", database.url)
    database.run(site.create_sql())
    (folder / "original.toml").write_text(in_dialect(site.rules(database.url), database.url))

    def built(name, out):
        with sitecanon.load(folder / f"{name}.toml") as rules:
            rules.build(out=folder / out)
        return entries(folder / out)

    listed = built("original", "present")
    done = running.sitecanon(
        "init", "--database", database.url, "--sitemap", "present/public", "--origin", site.origin, cwd=folder
    )
    assert done.returncode == 0, done.stderr
    draft = (folder / "site.toml").read_text()
    assert built("site", "drafted") == listed, done.stdout + draft
    assert f"reproduces {len(listed):,} of the sitemap's {len(listed):,} URLs (100%), and adds 0." in done.stdout
    assert SECRET not in (draft + done.stdout + done.stderr).replace(database.url, "")

    database.run(site.grow_sql())
    grown = built("original", "grown")
    assert len(grown) > len(listed)
    assert built("site", "drafted_grown") == grown, draft


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.heavy) for seed in SEEDS[1:])])
def test_the_inferred_rules_give_the_same_sitemap(seed, sqlite, tmp_path, monkeypatch):
    assert_round_trip(MadeSite(seed), sqlite, tmp_path, monkeypatch)


@pytest.mark.parametrize("seed", SEEDS[::4])
def test_the_same_on_a_server(seed, server, tmp_path, monkeypatch):
    assert_round_trip(MadeSite(f"server {seed}"), server, tmp_path, monkeypatch)


@pytest.mark.heavy
@pytest.mark.parametrize("seed", SEEDS[::8])
def test_the_same_where_tables_are_only_sampled(seed, database, tmp_path, monkeypatch):
    assert_round_trip(MadeSite(f"large {seed}", sizes=(1500, 6000)), database, tmp_path, monkeypatch)
