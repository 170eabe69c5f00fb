"""`compare --old-env`."""

import os

import pytest

import sitecanon
from tests import running
from tests.sites import ORIGIN, run_sql, write_rules

ROUTE = '[routes.post]\npaths = ["/{slug}/"]\nsource = "posts"\n'
FROM_DATABASE = ROUTE + '[database]\nurl = "%s"\n[sources.posts]\nsql = "SELECT slug FROM posts"'
TABLE = "CREATE TABLE posts (slug text); INSERT INTO posts VALUES ('kept'), ('%s')"
SECRET = "s3cret"


def lost(rules, old_env, **options):
    """The paths that OLD has and NEW lacks, where both are the same rule file."""
    changes = sitecanon.compare(rules, rules, old_env=old_env, **options).changes
    examples = [example for change in changes if change.breaking and not change.sampled for example in change.examples]
    return [example.url.removeprefix(ORIGIN) for example in examples]


@pytest.fixture
def migrated(tmp_path, monkeypatch):
    run_sql(tmp_path / f"a={SECRET}.db", TABLE % "before")
    run_sql(tmp_path / "new.db", TABLE % "after")
    monkeypatch.delenv("POSTS_DB", raising=False)
    return write_rules(tmp_path, FROM_DATABASE % "sqlite:///${POSTS_DB:-new.db}")


def test_only_old_reads_the_earlier_database(migrated):
    done = running.sitecanon("compare", migrated, migrated, "--old-env", f"POSTS_DB=a={SECRET}.db", "--all")
    assert done.returncode == 1
    assert "post\tlost\thttps://www.example.com/before/" in done.stdout
    assert "/kept/" not in done.stdout
    assert SECRET not in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([f"POST_DB={SECRET}"], 2, 'OLD never uses POST_DB, so it would change nothing. Did you mean "POSTS_DB"?'),
        ([f"PGDATABASE={SECRET}"], 2, "OLD never uses PGDATABASE"),
        ([f"{SECRET}=="], 2, "OLD never uses the name of pair 1"),
        (["POSTS_DB", SECRET], 2, 'pair 1 has no "="'),
        ([f"postgresql://me:{SECRET}@localhost/db?sslmode=require"], 2, "pair 1 does not start with a variable's name"),
        (["POSTS_DB=a", "--old-env", f"POSTS_DB={SECRET}"], 2, "pair 2 repeats"),
        ([f"POSTS_DB={SECRET}"], 3, "${POSTS_DB}"),
    ],
)
def test_a_bad_pair_is_refused_and_never_shown(migrated, arguments, status, message):
    done = running.sitecanon("compare", migrated, migrated, "--old-env", *arguments)
    assert (done.returncode, done.stdout) == (status, "")
    assert message in done.stderr
    assert SECRET not in done.stderr


def test_a_name_that_only_new_uses_is_refused(migrated, tmp_path):
    old = tmp_path / "old.toml"
    old.write_text(migrated.read_text().replace("${POSTS_DB", "$${POSTS_DB") + "\n# ${POSTS_DB}")
    with pytest.raises(sitecanon.RuleError, match="OLD never uses POSTS_DB"):
        sitecanon.compare(old, migrated, old_env={"POSTS_DB": "new.db"})
    with pytest.raises(sitecanon.RuleError, match="for two rule files"):
        sitecanon.compare("old.xml", "new.xml", old_env={"POSTS_DB": "new.db"})


def test_a_variable_may_change_the_rules_and_not_the_rows(tmp_path):
    rules = write_rules(tmp_path, ROUTE.replace("/{slug}", "/${FOLDER:-new}/{slug}"))
    assert lost(rules, {"FOLDER": "old"}, sources={"posts": iter([{"slug": "a"}])}) == ["/old/a/"]


@pytest.mark.heavy
def test_a_python_source_is_imported_under_each_sides_variables(tmp_path):
    code = 'import os\nROWS = [{"slug": os.getenv("POST_SLUG", "after")}]\n'
    (tmp_path / "old_env_posts.py").write_text(code)
    rules = write_rules(tmp_path, ROUTE + '[sources.posts]\npython = "old_env_posts:ROWS"')
    assert lost(rules, {"POST_SLUG": "before"}) == ["/before/"]
    assert "POST_SLUG" not in os.environ
    with pytest.raises(sitecanon.RuleError, match=r'never uses POST_SLOG.*"POST_SLUG"'):
        lost(rules, {"POST_SLOG": "before"})


def test_libpqs_own_variables_reach_the_old_database(postgres, tmp_path):
    postgres.run(TABLE % "after")
    postgres.run("DROP SCHEMA IF EXISTS earlier CASCADE; CREATE SCHEMA earlier")
    postgres.run("CREATE TABLE earlier.posts AS SELECT 'before' AS slug")
    postgres.run("GRANT USAGE ON SCHEMA earlier TO PUBLIC; GRANT SELECT ON earlier.posts, posts TO PUBLIC")
    rules = write_rules(tmp_path, FROM_DATABASE % postgres.url)
    assert lost(rules, {"PGOPTIONS": "-c search_path=earlier"}) == ["/before/"]
    with pytest.raises(sitecanon.RuleError, match="never uses PGDATABASE"):
        lost(rules, {"PGDATABASE": "earlier"})
    postgres.run("DROP SCHEMA earlier CASCADE")
