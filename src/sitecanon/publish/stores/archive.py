"""States, manifests and URL lists in a store: reading them, adding to them, and deleting what nothing needs."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from hashlib import sha256
from pathlib import Path

from sitecanon.errors import PublishError
from sitecanon.manifest import DamagedError, Release, Shard
from sitecanon.publish.stores.records import dump_state, kept_releases, load_state, read_release
from sitecanon.publish.stores.state import STATE_NAME, State
from sitecanon.publish.stores.store import (
    LAST_LIVE,
    STATES,
    Store,
    digest_of,
    in_threads,
    is_deletable,
    list_key,
    manifest_key,
    state_key,
)


class LostListError(PublishError):
    """A release's URL list is missing or damaged."""


def live_state(store: Store) -> State:
    """Read the state that the web root names. Where that is gone, take the one last seen live, or else the newest."""
    name = store.switched_to() or (store.read(LAST_LIVE) or b"").decode(errors="replace").strip()
    if not STATE_NAME.fullmatch(name):
        name = _newest_whole_state(store)
    if not name:
        return State()
    key = state_key(name)
    try:
        return load_state(store.read(key), name, f"{store.base}/{key}", store)
    except DamagedError as error:
        raise PublishError(f"{error} Restore it from a backup, or publish to an empty folder.") from error


def _newest_whole_state(store: Store) -> str:
    """Name the newest state whose live release has a manifest, or give "" if none can have been live.

    A state with no parent may be all that a killed first build left, and nothing was live then.
    """
    states = sorted(all_states(store), key=lambda state: state.serial, reverse=True)
    if not any(state.parent for state in states):
        return ""
    return next((state.name for state in states if state.live and store.read(manifest_key(state.live))), "")


def all_states(store: Store) -> list[State]:
    """Read every state that can be read. The others are skipped, so what they name is left alone."""
    states = []
    for file in store.names(STATES):
        name = file.removesuffix(".json")
        if STATE_NAME.fullmatch(name):
            stored = store.read(state_key(name))
            with suppress(PublishError):
                states.append(load_state(stored, name, name))
    return states


def live_release(store: Store, state: State) -> Release | None:
    """Read the manifest of the state's live release, or give None if nothing is live."""
    if not state.live:
        return None
    try:
        return read_release(store, state, state.live)
    except DamagedError as error:
        can_roll_back = state.before(state.live)
        fix = "roll back and then build with --resume" if can_roll_back else "publish to an empty folder"
        raise PublishError(f"{error} Restore it from a backup, or {fix}.") from error


def file_keys(store: Store, release: Release, shard: Shard) -> tuple[str, ...]:
    return store.file_keys(shard.address, shard.digest, release.hosts[0].name)


def holds_list(store: Store, state: State, shard: Shard) -> bool:
    """Tell whether the store has the shard's URL list intact."""
    key = list_key(shard.url_list)
    return key in state.stored and store.holds(key, state.stored[key])


def holds_shard(store: Store, state: State, shard: Shard) -> bool:
    """Tell whether the store has a shard of the live release intact, with its URL list."""
    keys = store.file_keys(shard.address, shard.digest, state.main_host)
    return holds_list(store, state, shard) and all(store.holds(key, shard.digest) for key in keys)


def fetch_file(store: Store, shard: Shard, folder: Path) -> Path | None:
    """Fetch an intact copy of the shard's file from any key where it may be kept, or give None."""
    host = shard.address.partition("/")[0]
    for key in store.file_keys(shard.address, shard.digest, main_host=host):
        file = store.fetch(key, folder)
        if file and digest_of(file) == shard.digest:
            return file
    return None


def stored_file(store: Store, shard: Shard, folder: Path) -> Path:
    """Give an intact copy of the shard's file, or raise PublishError."""
    file = fetch_file(store, shard, folder)
    if not file:
        raise PublishError(f"{shard.path} is missing or damaged. Build again.")
    return file


def fetch_lists(store: Store, state: State, names: Iterable[str], folder: Path) -> dict[str, Path]:
    """Give a local file for each named URL list. Raises `LostListError` unless all are intact."""

    def fetch(name: str) -> tuple[str, Path]:
        file = store.fetch(list_key(name), folder)
        if file is None or digest_of(file) != state.stored.get(list_key(name)):
            raise LostListError(f"The URL list {store.base}/{list_key(name)} is missing or damaged.")
        return name, file

    return dict(in_threads(fetch, set(names)))


def with_inventory(store: Store, state: State, release: Release, digests: dict[str, str]) -> State:
    """Derive a state whose `stored` has the keys that it needs, out of those it had and those in `digests`.

    An old release with a damaged manifest is dropped, since that is no reason to stop a new one.
    """
    others = replace(state, releases=tuple(other for other in state.releases if other != release.id))
    kept = [release, *kept_releases(store, others)]
    keys = set()
    for kept_release in kept:
        keys.add(manifest_key(kept_release.id))
        for shard in kept_release.shards:
            keys.update(file_keys(store, kept_release, shard))
            keys.add(list_key(shard.url_list))
    stored = {key: digest for key, digest in (state.stored | digests).items() if key in keys}
    for address, digest in state.served.items():
        stored |= dict.fromkeys(store.file_keys(address, digest, state.main_host), digest)
    releases = tuple(release_id for release_id in state.releases if manifest_key(release_id) in keys)
    return replace(state, releases=releases, stored=stored)


def put_bytes(store: Store, key: str, data: bytes, work: Path) -> None:
    file = work / "record"
    file.write_bytes(data)
    store.put(key, file, sha256(data).hexdigest())


def record(store: Store, state: State, work: Path) -> State:
    """Write a state ahead of everything that it names, so that whatever a dead run leaves is on record."""
    put_bytes(store, state_key(state.name), dump_state(state), work)
    return state


def sweep(store: Store, now: datetime, work: Path) -> None:
    """Complete an interrupted switch, and delete what only superseded states and dead runs name."""
    live = live_state(store)
    if not live.name:  # Any state may be the one that was live.
        return
    release = live_release(store, live)
    if release:
        store.complete(live, release.entry_files)
    if store.read(LAST_LIVE) != live.name.encode():
        put_bytes(store, LAST_LIVE, live.name.encode(), work)

    def is_dead(state: State) -> bool:
        if state.name == live.name:
            return False
        overdue = datetime.fromisoformat(state.created).astimezone() + store.timeout < now
        return state.name == live.parent or overdue or not store.timeout

    states = all_states(store)
    dead = [state for state in states if is_dead(state)]
    needed = {key for state in (live, *states) if not is_dead(state) for key in state.stored}
    unneeded = {key for state in dead for key in state.stored} - needed
    in_threads(store.delete, filter(is_deletable, unneeded))
    for state in dead:
        if store.retire(state, live):
            store.delete(state_key(state.name))
