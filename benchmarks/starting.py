"""`sitecanon init --database --sitemap` beside a build of the same site."""

import json
from functools import partial

from benchmarks import data
from benchmarks.building import MILLION, OUT, build
from benchmarks.installing import current_command
from benchmarks.measuring import in_turns, measure
from tests.servers.postgresql import postgresql
from tests.sites import ORIGIN, run_sql

_TABLES = 200
_OTHER_ROWS = 10_000
_RULES = f"""version = 1
site.origin = "{ORIGIN}"
database.url = "${{DATABASE_URL}}"
columns.id = "id"
routes.home.paths = ["/"]
routes.category = {{ paths = ["/c/{{slug}}/"], source = "categories" }}
routes.product = {{ paths = ["/{{category}}/{{slug}}/"], source = "products", lastmod = "updated" }}
routes.post = {{ paths = ["/news/{{published:%Y/%m}}/{{id}}-{{slug}}/"], source = "posts" }}
sources.categories.sql = "SELECT id, slug FROM categories"
sources.products.sql = '''SELECT p.id, p.slug, c.slug AS category, updated FROM products p
                          JOIN categories c ON c.id = p.category_id WHERE stage = 'sold' '''
sources.posts.sql = "SELECT id, slug, published FROM posts WHERE removed IS NULL"
"""


def _table(name, rows, **columns):
    """Each column is its declared type, and SQL over the row's number, `n`. Only the key has an index."""
    declared = ", ".join(f"{column} {kind}" for column, (kind, _) in columns.items())
    values = ", ".join(sql for _, sql in columns.values())
    return f"""CREATE TABLE {name} (id INTEGER PRIMARY KEY, {declared});
        INSERT INTO {name} WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {rows})
        SELECT n, {values} FROM numbers"""


def _schema():
    """A shop whose three tables of pages hide a tenth of their rows, and whose other tables refer to them."""
    day = ("TEXT", "(2015 + n % 10) || '-' || (10 + n % 3) || '-' || (10 + n % 19)")
    tables = [
        _table("categories", 999, slug=("TEXT", "'range-' || n")),
        _table(
            "products",
            900_000,
            slug=("TEXT", "'teapot-' || (n * 7)"),
            title=("TEXT", "'Teapot ' || n"),
            category_id=("INTEGER", "n % 999 + 1"),
            stage=("TEXT", "CASE n % 10 WHEN 3 THEN 'planned' ELSE 'sold' END"),
            updated=day,
        ),
        _table(
            "posts",
            210_000,
            slug=("TEXT", "'on-tea-' || (n % 5000)"),
            published=day,
            removed=("TEXT", "CASE n % 10 WHEN 7 THEN '2025-01-01' END"),
        ),
    ]
    for number in range(len(tables), _TABLES):
        link = ("product_id", "post_id", f"record{number - 1}_id")[number % 3]
        columns = {
            link: ("INTEGER", f"n * 31 % {_OTHER_ROWS} + 1"),
            "code": ("TEXT", f"'teapot-{number}-' || n"),
            "note": ("TEXT", "'Note ' || n"),
            "amount": ("INTEGER", "n * 13 % 997"),
            "state": ("TEXT", "'state' || (n % 4)"),
            "created": day,
        }
        tables.append(_table(f"record{number}", _OTHER_ROWS, **columns))
    return ";\n".join(tables)


def _infer(url):
    folder = data.WORK / "starting"
    (folder / "site.toml").unlink(missing_ok=True)
    result = measure([*current_command(), "init", "--database", url, "--sitemap", OUT / "public", "--json"], cwd=folder)
    summary = json.loads(result.stdout)
    assert (summary["listed"], summary["explained"], summary["added"]) == (MILLION, MILLION, 0), summary
    assert not [warning for warning in summary["warnings"] if "password" not in warning], summary
    return result


def init():
    """200 tables and 1 million URLs"""
    folder = data.WORK / "starting"
    folder.mkdir(parents=True, exist_ok=True)
    rules = folder / "original.toml"
    rules.write_text(_RULES)
    file = folder / "shop.db"
    if not file.exists():
        run_sql(file, _schema())
    sqlite_url = f"sqlite:///{file}"
    with postgresql() as server:
        server.run(f"{_schema()}; ANALYZE")
        runs = {
            "build from SQLite": partial(build, rules, {"DATABASE_URL": sqlite_url}),
            "init from SQLite": partial(_infer, sqlite_url),
            "init from PostgreSQL": partial(_infer, server.url),
        }
        return in_turns(runs)
