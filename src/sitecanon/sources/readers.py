"""Opening the sources that are not in a database."""

from collections.abc import Mapping
from contextlib import AbstractContextManager

from sitecanon.errors import RuleError
from sitecanon.rules.model import Rules
from sitecanon.sources.files import open_file
from sitecanon.sources.objects import open_object
from sitecanon.sources.reader import Reader
from sitecanon.sources.replay import attributes_of


def open_reader(rules: Rules, name: str, objects: Mapping[str, object]) -> AbstractContextManager[Reader]:
    """The reader of a file, an API or a passed object, which overrides the rule file.

    Enter it on the caller's thread: an iterable may belong to that thread's transaction, and is read there and then.
    The reader may be used from any thread, and any number of times.
    """
    source = rules.sources[name]
    if name in objects:
        return open_object(f'source "{name}"', objects[name], rules.scratch_folder, attributes_of(rules, name))
    if source.file:
        return open_file(rules, name)
    if source.api:
        from sitecanon.sources.api import open_api  # aiohttp takes a fifth of a second to import.

        return open_api(rules, name, source.api)
    raise RuleError(
        f"{rules.name}: sources.{name}: there is no `sql`, `file` or `api`. Add one, or pass the rows from Python:"
        f' sitecanon.load(..., sources={{"{name}": rows}}).'
    )
