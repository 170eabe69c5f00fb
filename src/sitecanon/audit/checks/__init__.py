"""Every check, one to a file. Reports and the reference page are made from them.

Each folder is a group, with a `TITLE`. Its `ORDER` sorts its codes, and any others follow by name.
"""

from importlib import import_module
from pkgutil import iter_modules
from types import ModuleType

from sitecanon.audit.check import Check

_FOLDERS = ("files", "entries", "hreflang", "extensions", "pages", "canonicals", "robots", "links", "moves")


def _checks_in(group: ModuleType) -> list[Check]:
    modules = (import_module(f"{group.__name__}.{module.name}") for module in iter_modules(group.__path__))
    places = {code: place for place, code in enumerate(group.ORDER)}
    return sorted((module.CHECK for module in modules), key=lambda check: places.get(check.code, len(places)))


_groups = [import_module(f"{__name__}.{folder}") for folder in _FOLDERS]
GROUPS = {group.TITLE: _checks_in(group) for group in _groups}
CHECKS = {check.code: check for checks in GROUPS.values() for check in checks}
