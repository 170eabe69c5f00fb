"""Starters that bring their own data."""

import sqlite3
from contextlib import closing
from pathlib import Path

from sitecanon.errors import RuleError, suggest
from sitecanon.starter.files import RULE_FILE, SAMPLE_ORIGIN, Starter, rule_file

_HERE = Path(__file__).parent


def first(origin: str | None) -> Starter:
    """Give a small site with sample rows, which may have a sample origin too."""
    notes = []
    if not origin:
        notes.append(f"The origin in {RULE_FILE} is a stand-in, {SAMPLE_ORIGIN}. Change it to your site's.")
    starter = rule_file("first.toml.jinja", origin or SAMPLE_ORIGIN, notes, stand_in=not origin)
    posts = (_HERE / "templates/posts.csv").read_bytes()
    return Starter({**starter.files, "posts.csv": posts}, starter.notes)


def example(name: str) -> Starter:
    """Collect the files of the example called `name`, and build its SQLite database if it has one."""
    # A wheel holds a copy of the examples; a checkout has them at its root.
    root = _HERE / "examples" if (_HERE / "examples").is_dir() else _HERE.parents[2] / "examples"
    folders = {rules.parent.name: rules.parent for rules in sorted(root.glob(f"*/{RULE_FILE}"))}
    if name not in folders:
        raise RuleError(f'--example: there is no example "{name}". {suggest(name, folders)}')
    folder = folders[name]
    paths = [folder / RULE_FILE, *sorted(folder.glob("*.csv")), *sorted(folder.glob("*.sql"))]
    files = {path.name: path.read_bytes() for path in paths}
    if "schema.sql" in files:
        with closing(sqlite3.connect(":memory:")) as database:
            database.executescript(files["schema.sql"].decode())
            database.executescript(files["data.sql"].decode())
            files["demo.db"] = database.serialize()
    return Starter(files)
