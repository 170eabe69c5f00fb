"""Opening the sources that are not in a database."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager

from sitecanon.errors import RuleError
from sitecanon.formats.tables.reader import Reader
from sitecanon.rules.model import Rules
from sitecanon.rules.schema.sources import Api
from sitecanon.sources.columns import attribute_names, place_of
from sitecanon.sources.django_context import outside_any_request
from sitecanon.sources.file import open_file
from sitecanon.sources.imported import open_imported
from sitecanon.sources.objects import open_object
from sitecanon.sources.query import queried


def open_reader(rules: Rules, name: str, objects: Mapping[str, object]) -> AbstractContextManager[Reader]:
    """Open a file, an API, an imported object or a passed one, which overrides the rule file.

    Enter it on the caller's thread: an iterable may belong to that thread's transaction, and is read there and then.
    The reader may be used from any thread, and any number of times.
    """
    source = rules.sources[name]
    if name in objects:
        with outside_any_request():
            return open_object(f'source "{name}"', objects[name], rules.scratch, attribute_names(rules, name))
    if source.file:
        return open_file(rules, name)
    if source.api:
        return _open_api(rules, name, source.api, source.sql)
    if source.python:
        with outside_any_request():
            return open_imported(rules, name, source.python)
    raise RuleError(
        f"{place_of(rules, name)}: there is no `sql`, `file`, `api` or `python`. Add one, or pass the rows from Python:"
        f' sitecanon.load(..., sources={{"{name}": rows}}).'
    )


@contextmanager
def _open_api(rules: Rules, name: str, api: Api, sql: str | None) -> Iterator[Reader]:
    """Fetch all of an API's pages, and yield a reader of their rows, or of what `sql` selects from them."""
    from sitecanon.sources.api import open_api  # aiohttp takes a fifth of a second to import.

    place = f"{place_of(rules, name)}.sql"
    with open_api(rules, name, api) as rows:
        if sql:
            with queried(rows, "api", sql, rules, place) as reader:
                yield reader
        else:
            yield rows
