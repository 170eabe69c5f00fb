"""The site folders that a store's releases were copied into, which a rollback must restore too."""

import json
from pathlib import Path

from sitecanon.errors import PublishError
from sitecanon.publish.stores.archive import put_bytes
from sitecanon.publish.stores.store import COPIES, Store

_FIX = "Name the site's folder with --into, or pass --no-into to roll back only the release folder."


def record_copy(store: Store, folder: Path, work: Path) -> None:
    """Add `folder` to the store's record, and forget those that no longer exist. A damaged record starts afresh."""
    try:
        earlier = _recorded_folders(store)
    except PublishError:
        earlier = []
    folders = sorted({folder, *filter(Path.is_dir, earlier)})
    if folders != earlier:
        record = {"out": _location(store), "into": list(map(str, folders))}
        put_bytes(store, COPIES, json.dumps(record, indent=1).encode(), work)


def copied_folders(store: Store) -> list[Path]:
    """Give the recorded folders. Raises unless every one of them is still there."""
    folders = _recorded_folders(store)
    for folder in folders:
        if not folder.is_dir():
            raise PublishError(f"The releases of {store.base} were copied into {folder}, which is not here. {_FIX}")
    return list({folder.resolve(): folder for folder in folders}.values())  # A link and its target are one folder.


def _recorded_folders(store: Store) -> list[Path]:
    """Read which folders the store was copied into. Raise PublishError for a damaged record, or a moved store."""
    stored = store.read(COPIES)
    if stored is None:
        return []
    try:
        record = json.loads(stored)
        out = record["out"]
        folders = list(map(Path, record["into"]))
    except (ValueError, KeyError, TypeError, RecursionError):
        raise PublishError(f"{store.base}/{COPIES} is damaged. {_FIX}") from None
    if out != _location(store):  # A rollback of a backup must not change the live site.
        raise PublishError(f"{store.base} was at {out} when its releases were copied into a site's folder. {_FIX}")
    return folders


def _location(store: Store) -> str:
    """Give the store's URL, or its folder with links resolved."""
    return store.base if "://" in store.base else str(Path(store.base).resolve())
