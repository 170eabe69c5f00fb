"""States, manifests and URL lists in a store: reading them, adding to them, and deleting what nothing needs."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from hashlib import sha256
from pathlib import Path

from sitecanon.errors import PublishError
from sitecanon.manifest import Release, Shard
from sitecanon.publish.state import STATE_NAME, State
from sitecanon.publish.store import (
    LAST_LIVE,
    STATES,
    Store,
    digest_of,
    in_threads,
    list_key,
    manifest_key,
    state_key,
)


class LostListError(PublishError):
    """A release's URL list is missing or damaged."""


def live_state(store: Store) -> State:
    name = store.switched_to() or (store.read(LAST_LIVE) or b"").decode(errors="replace").strip()
    return _read_state(store, name) if STATE_NAME.fullmatch(name) else State()


def _read_state(store: Store, name: str) -> State:
    return State.loads(store.read(state_key(name)), f"{store.base}/{state_key(name)}")


def all_states(store: Store) -> list[State]:
    """Every record that can be read. What another one names is left alone."""
    states = []
    for file in store.names(STATES):
        if STATE_NAME.fullmatch(name := file.removesuffix(".json")):
            stored = store.read(state_key(name))
            with suppress(PublishError):
                states.append(State.loads(stored, name))
    return states


def read_release(store: Store, state: State, release: str) -> Release:
    """Read a manifest, and check it against the digest that `state` has for it."""
    key = manifest_key(release)
    if (stored := store.read(key)) is None:
        raise PublishError(f"{store.base}/{key} is missing. Restore it from a backup, or publish to an empty folder.")
    manifest = Release.loads(stored, f"{store.base}/{key}")
    if key in state.stored and sha256(stored).hexdigest() != state.stored[key]:
        raise PublishError(f"{store.base}/{key} is damaged (its digest differs). Restore it from a backup.")
    return manifest


def shard_keys(store: Store, shard: Shard) -> tuple[str, str]:
    """Where its file and its URL list are kept."""
    return store.file_key(shard.path, shard.digest), list_key(shard.url_list)


def holds_shard(store: Store, state: State, shard: Shard) -> bool:
    file, urls = shard_keys(store, shard)
    return urls in state.stored and store.holds(urls, state.stored[urls]) and store.holds(file, shard.digest)


def fetch_lists(store: Store, state: State, names: Iterable[str], folder: Path) -> dict[str, Path]:
    def fetch(name: str) -> tuple[str, Path]:
        file, digest = store.fetch(list_key(name), folder), state.stored.get(list_key(name))
        if file is None or (digest and digest_of(file) != digest):
            raise LostListError(f"The URL list {store.base}/{list_key(name)} is missing or damaged.")
        return name, file

    return dict(in_threads(fetch, set(names)))


def with_inventory(store: Store, state: State, release: Release, digests: dict[str, str]) -> State:
    """`state`, listing the keys that it needs out of those it had and those in `digests`."""
    kept = [release]
    for other in state.releases:
        if other != release.id:
            stored = store.read(manifest_key(other))
            with suppress(PublishError):  # An old release with a lost manifest is no reason to stop a new one.
                kept.append(Release.loads(stored or b"", other))
    keys = {manifest_key(each.id) for each in kept}
    keys.update(key for each in kept for shard in each.shards for key in shard_keys(store, shard))
    stored_now = {key: digest for key, digest in (state.stored | digests).items() if key in keys}
    served = {store.file_key(path, digest): digest for path, digest in state.served.items()}
    releases = tuple(each for each in state.releases if manifest_key(each) in keys)
    return replace(state, releases=releases, stored=stored_now | served)


def put_bytes(store: Store, key: str, data: bytes, work: Path) -> None:
    (file := work / "record").write_bytes(data)
    store.put(key, file, sha256(data).hexdigest())


def record(store: Store, state: State, work: Path) -> State:
    """Write a state ahead of everything that it names, so that whatever a dead run leaves is on record."""
    put_bytes(store, state_key(state.name), state.dumps(), work)
    return state


def sweep(store: Store, now: datetime, work: Path) -> None:
    """Delete what only superseded states and dead runs name."""
    live = live_state(store)
    if not live.name:  # Any state may be the one that was live.
        return
    if store.read(LAST_LIVE) != live.name.encode():
        put_bytes(store, LAST_LIVE, live.name.encode(), work)

    def is_dead(state: State) -> bool:
        if state.name == live.name:
            return False
        overdue = datetime.fromisoformat(state.created) + store.timeout < now
        return state.name == live.parent or overdue or not store.timeout

    states = all_states(store)
    dead = [state for state in states if is_dead(state)]
    needed = {key for state in (live, *states) if not is_dead(state) for key in state.stored}
    in_threads(store.delete, {key for state in dead for key in state.stored} - needed)
    for state in dead:
        if store.retire(state, live):
            store.delete(state_key(state.name))
