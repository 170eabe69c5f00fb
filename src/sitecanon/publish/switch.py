"""Making a release live: store its files, prove that they can be served, and switch the indexes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from hashlib import sha256
from pathlib import Path

from sitecanon.errors import PublishError
from sitecanon.manifest import DamagedError, Release, Shard
from sitecanon.progress import Progress
from sitecanon.publish.stores.archive import fetch_file, file_keys, holds_list, put_bytes, record, with_inventory
from sitecanon.publish.stores.records import dump_manifest
from sitecanon.publish.stores.state import State
from sitecanon.publish.stores.store import Store, digest_of, in_threads, list_key, manifest_key
from sitecanon.rules.schema.publish import Publish

_Files = dict[str, tuple[Path, str]]
"""Local files with the digests that they must have, by the key under which they are to be stored."""


@dataclass(frozen=True)
class Switch:
    """One change of a locked store, away from the state `base`, whose release is `previous`."""

    store: Store
    base: State
    previous: Release | None
    settings: Publish
    now: datetime
    work: Path
    progress: Progress

    def publish(self, release: Release, staging: Path) -> State:
        """Store the files of `release` from the folder `staging`, and make it live.

        `release` may be the live one, whose damaged files are then repaired and whose expired ones go.
        """
        files = self._files_to_store(release, staging)
        digests = {key: digest for key, (_, digest) in files.items()}
        manifest = dump_manifest(release)
        if release is not self.previous:
            digests[manifest_key(release.id)] = sha256(manifest).hexdigest()
        unpinned = replace(self.base.keeping(release.id, self.settings.keep), pinned=False)
        state = self._next_state(unpinned, release, digests)
        if state == self.base and not files and self.store.serves(state):
            return state

        state = self._admit_and_record(state)
        if release is not self.previous:
            put_bytes(self.store, manifest_key(release.id), manifest, self.work)
        self._put(files)
        if self.settings.check_via:
            self._switch_checked(state, release, self._fresh_shards(release, files))
        else:
            self.store.switch(self.base, state, release.entry_files)
        return state

    def restore(self, release: Release, before_switch: Callable[[], None]) -> State:
        """Make a kept release live, and pin it. Raises `DamagedError` unless every file of it is intact."""

        def missing_files(shard: Shard) -> _Files:
            if not holds_list(self.store, self.base, shard):
                raise DamagedError(f"The URL list of {shard.path}", "it is not what was stored")
            keys = file_keys(self.store, release, shard)
            return self._copies(shard, [key for key in keys if not self.store.holds(key, shard.digest)])

        files: _Files = {}
        for shard_files in in_threads(missing_files, release.shards):
            files |= shard_files
        before_switch()
        pinned = replace(self.base, pinned=True)
        state = self._admit_and_record(self._next_state(pinned, release, {}))
        self._put(files)
        self.store.switch(self.base, state, release.entry_files)
        return state

    def _next_state(self, state: State, release: Release, digests: dict[str, str]) -> State:
        """Derive the state that serves `release`. `digests` are those of the keys that are about to be stored."""
        state = state.serving(release, self.now, self.settings.grace)

        def is_intact(address: str) -> bool:
            digest = state.served[address]
            keys = self.store.file_keys(address, digest, self.base.main_host)
            return self.store.holds(keys[0], digest)

        # A superseded file cannot be built again, so a damaged one is no longer served.
        intact = in_threads(is_intact, state.expires)
        damaged = {address for address, is_ok in zip(state.expires, intact, strict=True) if not is_ok}
        return with_inventory(self.store, state.without(damaged), release, digests)

    def _admit_and_record(self, state: State) -> State:
        """Check that the store admits `state`, and write it as a child of the base state."""
        self.store.admit(self.base, state)
        return record(self.store, state.child_of(self.base, self.now), self.work)

    def _put(self, files: _Files) -> None:
        in_threads(lambda key: self.store.put(key, *files[key]), files, "Storing files", self.progress)

    def _files_to_store(self, release: Release, staging: Path) -> _Files:
        """Find the files to store: those that were built, and copies of stored ones that need another key."""
        expected: _Files = {}
        list_digests = in_threads(digest_of, [staging / shard.url_list for shard in release.shards])
        for shard, list_digest in zip(release.shards, list_digests, strict=True):
            keys = file_keys(self.store, release, shard)
            file = staging / shard.digest
            if file.exists():
                if file.stat().st_size != shard.size:
                    raise PublishError(f"{shard.path} was not written whole. Check the space left on the disk.")
                expected |= dict.fromkeys(keys, (file, shard.digest))
            else:
                expected |= self._copies(shard, [key for key in keys if key not in self.base.stored])
            if list_digest:
                expected[list_key(shard.url_list)] = staging / shard.url_list, list_digest
            elif list_key(shard.url_list) not in self.base.stored:
                raise PublishError(f"{shard.path} is neither built nor stored. Build again.")
        return expected

    def _copies(self, shard: Shard, keys: Sequence[str]) -> _Files:
        """Fetch an intact copy of the shard's file, to be stored under each of `keys`."""
        if not keys:
            return {}
        file = fetch_file(self.store, shard, self.work)
        if not file:
            raise DamagedError(shard.path, "it is not what was stored")
        return dict.fromkeys(keys, (file, shard.digest))

    def _fresh_shards(self, release: Release, files: _Files) -> list[Shard]:
        """Find the shards that are not yet served as they are, or that are among the `files` just stored."""
        stored = {digest for _, digest in files.values()}
        served = self.base.served
        return [
            shard for shard in release.shards if served.get(shard.address) != shard.digest or shard.digest in stored
        ]

    def _switch_checked(self, state: State, release: Release, fresh: Sequence[Shard]) -> None:
        """Switch to `state`, fetching the `fresh` shards through the web server, and switch back if that fails.

        A shard with a name of its own is fetched before the switch, and one that replaces a served file after it.
        """
        from sitecanon.publish.via import check_served

        store = self.store
        old_files = self.previous.entry_files if self.previous else {}
        early: list[Shard] = []
        late: list[Shard] = []
        for shard in fresh:
            replaces = self.base.served.get(shard.address, shard.digest) != shard.digest
            if replaces and store.switches_root:
                late.append(shard)
            else:
                early.append(shard)
        shown = self.base
        old = replace(self.base, hosts=self.base.hosts or state.hosts)
        try:
            if early and store.switches_root:
                early_files = {shard.address: shard.digest for shard in early}
                preview = replace(old, stored=old.stored | state.stored)
                preview = self._admit_and_record(preview.previewing(early_files, self.now))
                store.switch(shown, preview, old_files)
                shown = preview
            # Until the switch, `public` is still the old origin's web root, and a server may know no other.
            if store.switches_root and shown.main_host not in ("", state.main_host):
                late = [*early, *late]
                early = []
            check_served(early, self.settings.check_via, self.progress)
            store.switch(shown, state, release.entry_files)
            shown = state
            check_served(late, self.settings.check_via, self.progress)
        except BaseException:
            if shown is not self.base:
                store.switch(shown, self._admit_and_record(old), old_files)
            raise
