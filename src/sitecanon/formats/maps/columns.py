"""Which columns of a table hold the old and the new URLs."""

from collections.abc import Collection, Sequence
from itertools import product

from sitecanon.formats.tables.header import URL_NAMES, folded


def _spellings(*words: str) -> frozenset[str]:
    """Spell each word as exports do in a header: `from`, `Redirect from`, `fromUrl`, `from_path` and so on."""
    parts = product(("", "redirect"), words, ("", "url", "urls", "uri", "path", "page", "link", "address"))
    return frozenset(mark.join(filter(None, name)) for name in parts for mark in ("", " ", "_", "-"))


OLD_NAMES = _spellings("old", "source", "from", "origin", "original", "request")
NEW_NAMES = _spellings("new", "target", "to", "destination")
MAP_NAMES = OLD_NAMES | NEW_NAMES


def has_map_names(names: Sequence[str]) -> bool:
    """Tell whether a header calls one column old and another new, in any of their spellings."""
    return bool(_positions(names, OLD_NAMES) and _positions(names, NEW_NAMES))


def map_columns(names: Sequence[str]) -> tuple[int, int] | None:
    """Give the positions of the old and of the new URLs. None where they cannot be told apart."""
    old = _positions(names, ["old"]) or _positions(names, OLD_NAMES) or _positions(names, URL_NAMES)
    new = _positions(names, ["new"]) or _positions(names, NEW_NAMES)
    return (old[0], new[0]) if len(old) == len(new) == 1 else None


def _positions(names: Sequence[str], wanted: Collection[str]) -> list[int]:
    return [position for position, name in enumerate(names) if folded(name) in wanted]
