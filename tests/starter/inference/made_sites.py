"""Seeded sites: a schema with its rows, and the simple rules that a person would write for it.

Tables, columns and folders get made-up names, so that only their values can lead to the rules.
"""

import json
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from random import Random

from tests.sites import ORIGIN

LOCALES = ("en", "de", "fr")
SECRET = "s3cret"
"""It is in every value of the tables that have no pages."""

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


@dataclass
class Table:
    name: str
    columns: dict = field(default_factory=dict)
    """By name: the declared type, and a function of the row so far that gives the value."""
    keys: list = field(default_factory=list)
    rows: list = field(default_factory=list)
    size: int = 0

    def create_sql(self):
        columns = [f"{name} {declared}" for name, (declared, _) in self.columns.items()]
        return f"CREATE TABLE {self.name} ({', '.join(['id INTEGER PRIMARY KEY', *columns, *self.keys])})"

    def insert_sql(self, count):
        """Make up more rows, and give the statement that adds them."""
        for _ in range(count):
            row = {"id": len(self.rows) + 1}
            for name, (_, make) in self.columns.items():
                row[name] = make(row)
            self.rows.append(row)
        values = (", ".join(map(sql_literal, row.values())) for row in self.rows[-count:])
        return f"INSERT INTO {self.name} VALUES {', '.join(f'({row})' for row in values)}"


def sql_literal(value):
    if value is None:
        return "NULL"
    return str(value) if isinstance(value, int) else "'" + value.replace("'", "''") + "'"


class MadeSite:
    def __init__(self, seed, sizes=(40, 120)):
        self.random = Random(seed)
        self.sizes = sizes
        self.tables = []
        self._words = set()
        self._slash = self.random.choice(["/", ""])
        self._base = self.random.choice(["", "", "", f"/{self._word()}"])
        self._has_locales = self.random.random() < 0.3
        shapes = [
            *(self._slug, self._id, self._id_and_slug, self._slug_and_id, self._two_texts, self._below_a_parent),
            *(self._dated, self._stored_path, self._tree, self._query, self._slug_or_id, self._html_file),
        ]
        chosen = self.random.sample(shapes, self.random.randint(1, 3)) + [self._translated] * self._has_locales
        self._routes = [shape(self._word()) for shape in chosen]
        for _ in range(self.random.randint(1, 3)):
            self._private_table()

    @property
    def origin(self):
        return ORIGIN + self._base

    def create_sql(self):
        creating = [table.create_sql() for table in self.tables]
        return ";\n".join([*creating, *(table.insert_sql(table.size) for table in self.tables)])

    def grow_sql(self):
        return ";\n".join(table.insert_sql(table.size // 2) for table in self.tables)

    def rules(self, url):
        site = {
            "origin": ORIGIN,
            "trailing_slash": "always" if self._slash else "never",
            "timezone": self.random.choice(["UTC", "Asia/Tokyo"]),
            **({"base_path": f"{self._base}/"} if self._base else {}),
        }
        tables = {"site": site, "database": {"url": url}, "columns": {"id": "id"}, "routes.home": {"paths": ["/"]}}
        if self._has_locales:
            tables["locales"] = {"default": "en", "list": LOCALES, "prefix_default": self.random.random() < 0.3}
        for number, (route, sql) in enumerate(self._routes):
            tables[f"routes.r{number}"] = {**route, "source": f"r{number}"}
            tables[f"sources.r{number}"] = {"sql": sql}
        lines = ["version = 1"]
        for name, keys in tables.items():
            lines += [f"[{name}]", *(f"{key} = {json.dumps(value)}" for key, value in keys.items())]
        return "\n".join(lines)

    def _word(self):
        while True:
            word = "".join(self.random.choices(_SYLLABLES, k=self.random.randint(3, 4)))
            if word not in self._words:
                self._words.add(word)
                return word

    def _words_slug(self, row):
        return "-".join(self._word() for _ in range(self.random.randint(1, 3)))

    def _moment(self, row):
        return str(datetime(2021, 1, 1) + timedelta(seconds=self.random.randrange(10**8)))

    def _table(self, size=None):
        table = Table(self._word(), size=size or self.random.randint(*self.sizes))
        self.tables.append(table)
        self._column(table, "VARCHAR(80)", lambda row: f"{self._word().title()} {self._word()}")
        self._column(table, "INTEGER", lambda row: self.random.randrange(1000))
        return table

    def _column(self, table, declared, make, name=None):
        name = name or self._word()
        table.columns[name] = (declared, make)
        return name

    def _slug_column(self, table):
        return self._column(table, "VARCHAR(80)", self._words_slug)

    def _link(self, table, parent, make=None):
        """Add a column that names a parent: by a declared foreign key, or only by its name."""
        is_declared = self.random.random() < 0.6
        name = self._word() if is_declared else "parent_id" if parent is table else f"{parent.name}_id"
        if is_declared:
            table.keys.append(f"FOREIGN KEY ({name}) REFERENCES {parent.name} (id)")
        return self._column(table, "INTEGER", make or (lambda row: self.random.choice(parent.rows)["id"]), name)

    def _condition(self, table):
        """Add a column that hides every fourth row or so, and give the test for the others."""
        shown = self._word()
        hidden = [self._word(), self._word()]
        declared, make_shown, make_hidden, test = self.random.choice(
            [
                ("BOOLEAN", lambda row: True, lambda row: False, "{}"),
                ("INTEGER", lambda row: 0, lambda row: 1, "{} = 0"),
                ("VARCHAR(20)", lambda row: shown, lambda row: hidden[row["id"] % 2], f"{{}} = '{shown}'"),
                ("TIMESTAMP NULL", lambda row: None, self._moment, "{} IS NULL"),
                ("TIMESTAMP NULL", self._moment, lambda row: "2037-01-01 00:00:00", "{} <= CURRENT_TIMESTAMP"),
            ]
        )
        name = self._column(
            table, declared, lambda row: make_hidden(row) if self.random.random() < 0.25 else make_shown(row)
        )
        return test.format(f"t.{name}")

    def _route(self, table, path, columns, joins="", before="", **keys):
        """Finish a table and its route with conditions and a date. Gives the route's keys, and its SQL."""
        tests = [self._condition(table) for _ in range(self.random.choice([0, 1, 1, 2]))]
        selected = ["t.id", *(f"{sql} AS {name}" for name, sql in columns.items())]
        updated = self._column(table, "DATE", lambda row: self._moment(row)[:10])
        if self.random.random() < 0.7 or not columns:  # Only dates tell whose ids a URL holds.
            selected.append(f"t.{updated} AS updated")
            keys["lastmod"] = "updated"
        where = f" WHERE {' AND '.join(tests)}" if tests else ""
        return {"paths": [path], **keys}, f"{before}SELECT {', '.join(selected)} FROM {table.name} t{joins}{where}"

    def _with_slug(self, path, **keys):
        table = self._table()
        return self._route(table, path, {"slug": f"t.{self._slug_column(table)}"}, **keys)

    def _slug(self, folder):
        return self._with_slug(f"/{folder}/{{slug}}{self._slash}")

    def _id_and_slug(self, folder):
        return self._with_slug(f"/{folder}/{{id}}{self.random.choice('-/')}{{slug}}{self._slash}")

    def _slug_and_id(self, folder):
        return self._with_slug(f"/{folder}/{{slug}}-{self.random.choice(['', 'p'])}{{id}}{self._slash}")

    def _html_file(self, folder):
        return self._with_slug(f"/{folder}/{{slug}}.html", trailing_slash="never")

    def _id(self, folder):
        return self._route(self._table(), f"/{folder}/{{id}}{self._slash}", {})

    def _query(self, folder):
        return self._route(self._table(), f"/{folder}{self._slash}?item={{id}}", {})

    def _slug_or_id(self, folder):
        table = self._table()
        slug = self._column(table, "VARCHAR(80)", lambda row: self._words_slug(row) if row["id"] % 4 else None)
        return self._route(table, f"/{folder}/{{slug|id}}{self._slash}", {"slug": f"t.{slug}"})

    def _two_texts(self, folder):
        table = self._table()
        makes = [self._word() for _ in range(5)]
        make = self._column(table, "VARCHAR(20)", lambda row: self.random.choice(makes))
        model = self._slug_column(table)
        keys = {"columns.make.pattern": "[a-z]+", "columns.model.decorative": True}
        path = f"/{folder}/{{id}}/{{make}}-{{model}}{self._slash}"
        return self._route(table, path, {"make": f"t.{make}", "model": f"t.{model}"}, **keys)

    def _below_a_parent(self, folder):
        parent = self._table(size=8)
        parent_slug = self._slug_column(parent)
        table = self._table()
        join = f" JOIN {parent.name} p ON p.id = t.{self._link(table, parent)}"
        columns = {"parent": f"p.{parent_slug}", "slug": f"t.{self._slug_column(table)}"}
        start = self.random.choice(["", f"/{folder}"])
        return self._route(table, f"{start}/{{parent}}/{{slug}}{self._slash}", columns, join)

    def _dated(self, folder):
        table = self._table()
        published = self._column(table, "DATE", lambda row: self._moment(row)[:10])
        columns = {"published": f"t.{published}", "slug": f"t.{self._slug_column(table)}"}
        date_format = self.random.choice(["%Y", "%Y/%m", "%Y/%m/%d", "%Y-%m-%d", "%Y/%-m/%-d"])
        return self._route(table, f"/{{published:{date_format}}}/{{slug}}{self._slash}", columns)

    def _stored_path(self, folder):
        table = self._table()
        path = self._column(
            table, "VARCHAR(200)", lambda row: "/".join(self._word() for _ in range(self.random.randint(1, 3)))
        )
        return self._route(table, f"/{folder}/{{path}}{self._slash}", {"path": f"t.{path}"}, **{"columns.path": "path"})

    def _tree(self, folder):
        table = self._table()
        slug = self._slug_column(table)
        parent = self._link(table, table, lambda row: self.random.randrange(1, row["id"]) if row["id"] > 5 else None)
        tree = f"""WITH RECURSIVE tree(id, path) AS (
            SELECT id, CAST({slug} AS <text>) FROM {table.name} WHERE {parent} IS NULL UNION ALL
            SELECT c.id, <join>p.path<and>'/'<and>c.{slug}) FROM {table.name} c JOIN tree p ON p.id = c.{parent}) """
        path = f"/{folder}/{{path}}{self._slash}"
        join = " JOIN tree ON tree.id = t.id"
        return self._route(table, path, {"path": "tree.path"}, join, tree, **{"columns.path": "path"})

    def _translated(self, folder):
        originals = self._table()
        table = self._table(size=2 * originals.size)
        original = self._link(table, originals, lambda row: (row["id"] + 1) // 2)
        language = self._column(table, "VARCHAR(5)", lambda row: LOCALES[row["id"] % 3])
        columns = {"slug": f"t.{self._slug_column(table)}", "code": f"t.{language}", "original": f"t.{original}"}
        originals.size += originals.size % 2  # So that the two tables grow in step.
        return self._route(table, f"/{folder}/{{slug}}{self._slash}", columns, locale="code", group="original")

    def _private_table(self):
        table = Table(self._word(), size=self.random.randint(*self.sizes))
        self.tables.append(table)
        self._column(table, "VARCHAR(80)", lambda row: f"{SECRET}{self._word()}")
        self._column(table, "VARCHAR(80)", lambda row: f"{SECRET}{row['id'] % 3}")
        self._column(table, "DATE", lambda row: self._moment(row)[:10])


def in_dialect(rules, url):
    """Fill in the places at which the databases' SQL differs."""
    is_mysql = url.startswith("mysql")
    words = ("CHAR(2000)", "concat(", ", ") if is_mysql else ("TEXT", "(", " || ")
    for mark, word in zip(("<text>", "<join>", "<and>"), words, strict=True):
        rules = rules.replace(mark, word)
    return rules
