"""`python = "package.module:name"`: a source that is imported when it is read."""

import os
import sys
import threading
from contextlib import AbstractContextManager
from functools import cache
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
from sitecanon.sources.objects import open_object, reporting_user_errors, spool_object
from sitecanon.sources.replay import is_one_shot

_lock = threading.RLock()
_rule_folders: set[str] = set()


def open_imported(rules: Rules, name: str, target: str) -> AbstractContextManager[Reader]:
    """Import `target`, call it if it is callable, and open a reader of its rows or its Django sitemaps' URLs."""
    place = f'source "{name}"'
    key = f"{place_of(rules, name)}.python"
    with reporting_user_errors(place):
        imported = _import_object(target, str(rules.folder.absolute()), key)
        rows = imported
        if callable(imported) and not sitemaps_in(imported):
            rows = imported()
        sitemaps = sitemaps_in(rows)
        if sitemaps:
            rows = sitemap_rows(sitemaps)
    # An iterator that was made just now is known to be unread, and need not be kept.
    opener = spool_object if rows is not imported and is_one_shot(rows) else open_object
    return opener(place, rows, rules.scratch, attribute_names(rules, name))


def _import_object(target: str, folder: str, key: str) -> object:
    """Import the object that `module:name` names. `key` is the rule file's key, for messages."""
    module_name, _, path = target.partition(":")
    try:
        module = _import(module_name, folder, key)
    except ModuleNotFoundError as error:
        raise RuleError(
            f'{key}: there is no module "{error.name}". Put it beside the rules, or install it for {sys.executable}.'
        ) from error
    value: object = module
    for name in path.split("."):
        if not hasattr(value, name):
            known = (attribute for attribute in dir(value) if not attribute.startswith("_"))
            raise RuleError(f'{key}: {module_name} has no "{path}". {suggest(name, known, "Check the name.")}')
        value = getattr(value, name)
    return value


def _import(name: str, folder: str, key: str) -> ModuleType:
    """Import with the rule file's folder first on the path. It then stays at the end, for the module's own imports."""
    with _lock:
        invalidate_caches()
        shadowed_file = _shadowed_by_another_site(name.partition(".")[0], folder, key)
        _rule_folders.add(folder)
        sys.path.insert(0, folder)
        try:
            _set_django_up_if_configured()
            return _load_unregistered(shadowed_file) if shadowed_file else import_module(name)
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
    spec = PathFinder.find_spec(package, [folder])
    if not (loaded and spec):
        return None
    loaded_location = _location(loaded.__spec__)
    own_location = _location(spec)
    if loaded_location == own_location:
        return None
    is_from_other_site = loaded_location and any(
        loaded_location.parent == Path(other).resolve() for other in _rule_folders
    )
    if is_from_other_site and not spec.submodule_search_locations:
        return spec.origin
    if is_from_other_site or spec.origin:
        raise RuleError(f'{key}: Python has another module called "{package}" already. Rename {own_location}.')
    return None


@cache
def _load_unregistered(file: str) -> ModuleType:
    """Load a module without registering its name, which another module holds."""
    loader = SourceFileLoader(Path(file).stem, file)
    module = module_from_spec(spec_from_loader(loader.name, loader))  # type: ignore[arg-type]
    loader.exec_module(module)
    return module


def _location(spec: ModuleSpec | None) -> Path | None:
    """Find a package's folder, or a module's file."""
    if not spec:
        return None
    location = next(iter(spec.submodule_search_locations or ()), spec.origin)
    return Path(location).resolve() if location else None


def _set_django_up_if_configured() -> None:
    """Set Django up if it has settings, since its models cannot be imported before that.

    Only manage.py and a server would have done so already.
    """
    if os.environ.get("DJANGO_SETTINGS_MODULE"):
        import django
        from django.apps import apps

        if not (apps.ready or apps.loading):
            django.setup()
