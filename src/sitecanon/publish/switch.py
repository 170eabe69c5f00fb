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
        """`release` may be the live one, whose damaged files are then repaired and whose expired ones go."""
        files = self._staged(release, staging)
        digests = {key: digest for key, (_, digest) in files.items()}
        manifest = dump_manifest(release)
        if release is not self.previous:
            digests[manifest_key(release.id)] = sha256(manifest).hexdigest()
        state = self._next(replace(self.base.keeping(release.id, self.settings.keep), pinned=False), release, digests)
        if state == self.base and not files and self.store.serves(state):
            return state

        state = self._record(state)
        if release is not self.previous:
            put_bytes(self.store, manifest_key(release.id), manifest, self.work)
        self._put(files)
        if self.settings.check_via:
            stored, served = {digest for _, digest in files.values()}, self.base.served
            fresh = [s for s in release.shards if served.get(s.address) != s.digest or s.digest in stored]
            self._switch_checked(state, release, fresh)
        else:
            self.store.switch(self.base, state, release.entry_files)
        return state

    def restore(self, release: Release, before_switch: Callable[[], None]) -> State:
        """Make a kept release live, and pin it. Raises `DamagedError` unless every file of it is intact."""

        def missing(shard: Shard) -> _Files:
            if not holds_list(self.store, self.base, shard):
                raise DamagedError(f"The URL list of {shard.path}", "it is not what was stored")
            keys = file_keys(self.store, release, shard)
            return self._copies(shard, [key for key in keys if not self.store.holds(key, shard.digest)])

        files = {key: file for some in in_threads(missing, release.shards) for key, file in some.items()}
        before_switch()
        state = self._record(self._next(replace(self.base, pinned=True), release, {}))
        self._put(files)
        self.store.switch(self.base, state, release.entry_files)
        return state

    def _next(self, state: State, release: Release, digests: dict[str, str]) -> State:
        store, main_host = self.store, self.base.main_host
        state = state.serving(release, self.now, self.settings.grace)

        def is_intact(address: str) -> bool:
            digest = state.served[address]
            return store.holds(store.file_keys(address, digest, main_host)[0], digest)

        # A superseded file cannot be built again, so a damaged one is no longer served.
        damaged = {
            address for address, ok in zip(state.expires, in_threads(is_intact, state.expires), strict=True) if not ok
        }
        return with_inventory(store, state.without(damaged), release, digests)

    def _record(self, state: State) -> State:
        self.store.admit(self.base, state)
        return record(self.store, state.child_of(self.base, self.now), self.work)

    def _put(self, files: _Files) -> None:
        in_threads(lambda key: self.store.put(key, *files[key]), files, "Storing files", self.progress)

    def _staged(self, release: Release, staging: Path) -> _Files:
        """The files that the builder wrote, and copies of stored ones that are now needed under another key."""
        expected: _Files = {}
        lists = in_threads(digest_of, [staging / shard.url_list for shard in release.shards])
        for shard, list_digest in zip(release.shards, lists, strict=True):
            keys = file_keys(self.store, release, shard)
            if (file := staging / shard.digest).exists():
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
        if not keys:
            return {}
        if not (file := fetch_file(self.store, shard, self.work)):
            raise DamagedError(shard.path, "it is not what was stored")
        return dict.fromkeys(keys, (file, shard.digest))

    def _switch_checked(self, state: State, release: Release, fresh: Sequence[Shard]) -> None:
        """Fetch what has a name of its own before the switch, and what replaces a served file after it."""
        from sitecanon.publish.via import check_served

        store, old_files = self.store, self.previous.entry_files if self.previous else {}
        early: list[Shard] = []
        late: list[Shard] = []
        for shard in fresh:
            replaces = self.base.served.get(shard.address, shard.digest) != shard.digest
            (late if replaces and store.switches_root else early).append(shard)
        shown, old = self.base, replace(self.base, hosts=self.base.hosts or state.hosts)
        try:
            if early and store.switches_root:
                preview = replace(old, stored=old.stored | state.stored)
                preview = self._record(preview.previewing({shard.address: shard.digest for shard in early}, self.now))
                store.switch(shown, preview, old_files)
                shown = preview
            # Until the switch, `public` is still the old origin's web root, and a server may know no other.
            if store.switches_root and shown.main_host not in ("", state.main_host):
                early, late = [], [*early, *late]
            check_served(early, self.settings.check_via, self.progress)
            store.switch(shown, state, release.entry_files)
            shown = state
            check_served(late, self.settings.check_via, self.progress)
        except BaseException:
            if shown is not self.base:
                store.switch(shown, self._record(old), old_files)
            raise
