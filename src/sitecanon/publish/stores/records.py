"""The stored form of manifests and states. An older format is turned into today's model here, and nowhere else.

Format 1 has one host. Its states name none, have no digest, and keep their files at the top of their root folder.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from datetime import datetime
from hashlib import sha256
from typing import Any

from sitecanon.errors import PublishError
from sitecanon.manifest import DamagedError, Host, Release, Shard
from sitecanon.publish.stores.state import State
from sitecanon.publish.stores.store import Store, list_key, manifest_key

FORMAT = 2

_UNKNOWN_HOST = "unknown-host"
_STATE_KEYS = tuple(key for key in State.__annotations__ if key != "root_prefix")

_Fields = dict[str, Any]


def dump_manifest(release: Release) -> bytes:
    fields = asdict(release)
    first_host, *other_hosts = fields.pop("hosts")
    return json.dumps({"format": FORMAT, **first_host, "other_hosts": other_hosts, **fields}, indent=1).encode()


def load_manifest(stored: bytes, place: str) -> Release:
    """Parse a manifest of any format. Raises `DamagedError`, which names `place`."""
    with _reporting_damage(place):
        fields = _parsed(stored, place)
        stored_format = fields.pop("format")
        if stored_format == 1:
            fields["shards"] = [{"origin": fields["origin"], **shard} for shard in fields["shards"]]
        first_host = {key: fields.pop(key) for key in Host.__annotations__ if key in fields}
        other_hosts = fields.pop("other_hosts", ())
        hosts = tuple(Host(**_with_tuples(host)) for host in (first_host, *other_hosts))
        shards = tuple(Shard(**_with_tuples(shard)) for shard in fields.pop("shards"))
        return Release(**fields, hosts=hosts, shards=shards)


def dump_state(state: State) -> bytes:
    fields = {"format": FORMAT, **{key: getattr(state, key) for key in _STATE_KEYS}}
    return json.dumps({**fields, "digest": _digest(fields)}, indent=1).encode()


def load_state(stored: bytes | None, name: str, place: str, store: Store | None = None) -> State:
    """Parse a state of any format. Raises `DamagedError`, which names `place`.

    Pass the `store` of a state that is live. One of format 1 is then checked against its manifests.
    """
    if stored is None:
        raise DamagedError(place, None)
    with _reporting_damage(place):
        fields = _parsed(stored, place)
        is_format_1 = fields["format"] == 1
        if not is_format_1:
            stored_digest = fields.pop("digest")
            if stored_digest != _digest(fields):
                raise ValueError("its digest differs")
        fields = {"hosts": [], **fields}
        del fields["format"]
        if fields["name"] != name or fields.keys() != set(_STATE_KEYS):
            raise ValueError("it is not the state that its name says")
        for moment in (fields["created"], *fields["expires"].values()):
            datetime.fromisoformat(moment).astimezone()  # Raises unless it is a time.
        fields["releases"] = tuple(fields["releases"])
        fields["hosts"] = tuple(fields["hosts"])
        state = State(**fields)
        if not is_format_1:
            return state
        if not (store and state.live):
            return _on_host(state, _UNKNOWN_HOST)
    return _checked_against_manifests(store, state, place)


def read_release(store: Store, state: State, release: str) -> Release:
    """Read a manifest, and check it against the digest that `state` has for it. Raises `DamagedError`."""
    key = manifest_key(release)
    place = f"{store.base}/{key}"
    stored = store.read(key)
    if stored is None:
        raise DamagedError(place, None)
    manifest = load_manifest(stored, place)
    if sha256(stored).hexdigest() != state.stored.get(key):
        raise DamagedError(place, "its digest differs")
    return manifest


def kept_releases(store: Store, state: State) -> list[Release]:
    """Read the state's releases, leaving out those whose manifests are damaged."""
    kept = []
    for release in state.releases:
        with suppress(DamagedError):
            kept.append(read_release(store, state, release))
    return kept


def is_intact_queue(notes: dict[str, str], checksum: str) -> bool:
    """Tell whether a notification queue's notes, besides its release, vouch for its rows. Format 1 has none."""
    return notes in ({}, {"checksum": checksum})


def _on_host(state: State, host: str) -> State:
    """Put a host into the addresses of a format-1 state."""
    served = {host + path: digest for path, digest in state.served.items()}
    expires = {host + path: end for path, end in state.expires.items()}
    return replace(state, hosts=(host,), served=served, expires=expires, root_prefix=f"{host}/")


def _checked_against_manifests(store: Store, state: State, place: str) -> State:
    """Give a format-1 state the host of its live release. Having no digest, it must agree with its manifests."""
    live = read_release(store, state, state.live or "")
    state = _on_host(state, live.hosts[0].name)
    current = {address: digest for address, digest in state.served.items() if address not in state.expires}
    manifests = {key for key in state.stored if key.startswith("store/releases/")}
    needed = set()
    for release in kept_releases(store, state):
        for shard in release.shards:
            needed.add(list_key(shard.url_list))
            if release.origin == live.origin:
                needed.add(store.file_keys(shard.address, shard.digest, state.main_host)[0])
    agrees = (
        current == live.digests
        and state.index == live.index_path
        and state.live in state.releases
        and manifests == set(map(manifest_key, state.releases))
        and needed <= state.stored.keys()
    )
    if not agrees:
        raise DamagedError(place, "it disagrees with its manifests")
    return state


def _parsed(stored: bytes, place: str) -> _Fields:
    """Parse a record's JSON, and refuse a format that is newer than this version reads."""
    fields: _Fields = json.loads(stored)
    if fields["format"] > FORMAT:
        raise PublishError(
            f"{place} has format {fields['format']}, and this sitecanon reads up to {FORMAT}. Upgrade sitecanon."
        )
    return fields


@contextmanager
def _reporting_damage(place: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise DamagedError(place, str(error)) from error


def _with_tuples(fields: _Fields) -> _Fields:
    return {key: tuple(value) if isinstance(value, list) else value for key, value in fields.items()}


def _digest(fields: _Fields) -> str:
    return sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()
