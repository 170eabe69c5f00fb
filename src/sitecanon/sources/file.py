"""A file as a source, with the source's `sql` over it if it has any."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from sitecanon.formats.tables.detection import open_table
from sitecanon.formats.tables.file import File
from sitecanon.formats.tables.header import folded
from sitecanon.formats.tables.reader import Reader
from sitecanon.formats.tables.url_column import with_url_column
from sitecanon.rules.model import Rules
from sitecanon.sources.columns import place_of
from sitecanon.sources.query import queried

_SQL_NAME = re.compile(r"""'[^']*'|"([^"]*)"|(\w+)""")


@contextmanager
def open_file(rules: Rules, name: str) -> Iterator[Reader]:
    """Open a source's file, apply its `sql` if any, and name its column of URLs `url` if the rules need that."""
    source = rules.sources[name]
    assert source.file
    names_in_sql = (quoted or bare for quoted, bare in _SQL_NAME.findall(source.sql or "") if quoted or bare)
    file = File.of(rules.folder / source.file, source.file, source.encoding, (*rules.needs(name), *names_in_sql))
    with ExitStack() as stack:
        reader = stack.enter_context(open_table(file, source.sheet, rules.scratch))
        if source.sql:
            reader = stack.enter_context(queried(reader, "file", source.sql, rules, f"{place_of(rules, name)}.sql"))
        if "url" in map(folded, rules.needs(name)):
            reader = with_url_column(reader)
        yield reader
