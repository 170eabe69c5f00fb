"""The Python objects that a caller passes as sources."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

from sitecanon.rules.model import Rules
from sitecanon.scratch import Scratch
from sitecanon.sources.columns import attribute_names
from sitecanon.sources.replay import Replay, is_one_shot

if TYPE_CHECKING:
    from sitecanon.formats.tables.spool import Spool


def replayable(rules: Rules, objects: Mapping[str, object]) -> dict[str, object]:
    """Wrap each iterator or cursor so that it can be read any number of times. Nothing is read yet."""
    return {
        name: Replay(rows, f'source "{name}"', partial(_spool, rules, name), rules.scratch)
        if is_one_shot(rows)
        else rows
        for name, rows in objects.items()
    }


def _spool(rules: Rules, name: str, rows: object, scratch: Scratch) -> "Spool":
    from sitecanon.sources.objects import spool_object  # `load` must not import Arrow.

    return spool_object(f'source "{name}"', rows, scratch, attribute_names(rules, name))
