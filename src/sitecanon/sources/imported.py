"""`python = "package.module:name"`: a source that is imported when it is read."""

import os
import sys
import threading
from contextlib import AbstractContextManager
from functools import cache, reduce
from importlib import import_module, invalidate_caches
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path
from types import ModuleType

from sitecanon.errors import RuleError, suggest
from sitecanon.formats.tables.reader import Reader
from sitecanon.rules.model import Rules
from sitecanon.sources.columns import attribute_names, place_of
from sitecanon.sources.django_sitemaps import sitemap_rows, sitemaps_in
from sitecanon.sources.objects import blaming, open_object, spool_object
from sitecanon.sources.replay import is_one_shot

_lock = threading.RLock()
_rule_folders: set[str] = set()


def open_imported(rules: Rules, name: str, target: str) -> AbstractContextManager[Reader]:
    place, key = f'source "{name}"', f"{place_of(rules, name)}.python"
    with blaming(place):
        rows = found = _find(target, str(rules.folder.absolute()), key)
        if callable(found) and not sitemaps_in(found):
            rows = found()
        if sitemaps := sitemaps_in(rows):
            rows = sitemap_rows(sitemaps)
    # An iterator that was made just now is known to be unread, and need not be kept.
    opener = spool_object if rows is not found and is_one_shot(rows) else open_object
    return opener(place, rows, rules.scratch, attribute_names(rules, name))


def _find(target: str, folder: str, key: str) -> object:
    module_name, _, path = target.partition(":")
    try:
        module = _import(module_name, folder, key)
    except ModuleNotFoundError as error:
        raise RuleError(
            f'{key}: there is no module "{error.name}". Put it beside the rules, or install it for {sys.executable}.'
        ) from error

    def step(holder: object, name: str) -> object:
        if not hasattr(holder, name):
            known = (each for each in dir(holder) if not each.startswith("_"))
            raise RuleError(f'{key}: {module_name} has no "{path}". {suggest(name, known, "Check the name.")}')
        return getattr(holder, name)

    found: object = module
    return reduce(step, path.split("."), found)


def _import(name: str, folder: str, key: str) -> ModuleType:
    """Import with the rule file's folder first on the path. It then stays at the end, for the module's own imports."""
    with _lock:
        invalidate_caches()
        namesake = _shadowed_by_another_site(name.partition(".")[0], folder, key)
        _rule_folders.add(folder)
        sys.path.insert(0, folder)
        try:
            _set_django_up()
            return _run_apart(namesake) if namesake else import_module(name)
        except Exception as error:
            if type(error).__name__ == "ImproperlyConfigured" and "DJANGO_SETTINGS_MODULE" not in os.environ:
                raise RuleError(
                    f"{key}: Django has no settings. Set DJANGO_SETTINGS_MODULE, or use manage.py."
                ) from error
            raise
        finally:
            sys.path.remove(folder)
            if folder not in sys.path:
                sys.path.append(folder)


def _shadowed_by_another_site(package: str, folder: str, key: str) -> str | None:
    """Give the file of the folder's module, if Python has already imported another rule folder's of that name.

    Importing it would give the other site's rows. Raises where the two cannot be kept apart.
    """
    loaded = sys.modules.get(package)
    own = PathFinder.find_spec(package, [folder])
    if not (loaded and own):
        return None
    theirs = _home(loaded.__spec__)
    ours = _home(own)
    if theirs == ours:
        return None
    is_another_sites = theirs and any(theirs.parent == Path(other).resolve() for other in _rule_folders)
    if is_another_sites and not own.submodule_search_locations:
        return own.origin
    if is_another_sites or own.origin:
        raise RuleError(f'{key}: Python has another module called "{package}" already. Rename {ours}.')
    return None


@cache
def _run_apart(file: str) -> ModuleType:
    """Load a module without registering its name, which another module holds."""
    loader = SourceFileLoader(Path(file).stem, file)
    module = module_from_spec(spec_from_loader(loader.name, loader))  # type: ignore[arg-type]
    loader.exec_module(module)
    return module


def _home(spec: ModuleSpec | None) -> Path | None:
    home = next(iter(spec.submodule_search_locations or ()), spec.origin) if spec else None
    return Path(home).resolve() if home else None


def _set_django_up() -> None:
    """Models cannot be imported before this, which only manage.py and a server would have done."""
    if os.environ.get("DJANGO_SETTINGS_MODULE"):
        import django
        from django.apps import apps

        if not (apps.ready or apps.loading):
            django.setup()
