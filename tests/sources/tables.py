"""Reading a file, an API or an object as a build does."""

import json

from sitecanon.rules.loader import load_rules
from sitecanon.sources.snapshot import Snapshot
from sitecanon.urls.cells import cell


def read(folder, source="", columns=("id", "slug"), objects=None):
    """The rows of the source whose TOML is `source`, as tuples of text."""
    rules = folder / "site.toml"
    route = f'[routes.post]\npaths = ["/"]\nsource = "posts"\nimages = {json.dumps(list(columns))}'
    rules.write_text(f"version = 1\n{route}\n[sources.posts]\n{source}\n")
    with Snapshot(load_rules(rules), objects or {}).opened() as snapshot:
        rows = [row for batch in snapshot.batches("posts") for row in batch.to_pylist()]
    return [tuple(cell(row[name]) for name in columns) for row in rows]
