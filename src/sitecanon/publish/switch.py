"""Making a release live: store its files, prove that they can be served, and switch the index."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from hashlib import sha256
from pathlib import Path

from sitecanon.errors import PublishError
from sitecanon.manifest import Release, Shard
from sitecanon.progress import Progress
from sitecanon.publish.archive import put_bytes, record, shard_keys, with_inventory
from sitecanon.publish.state import State
from sitecanon.publish.store import Store, digest_of, in_threads, manifest_key
from sitecanon.rules.publishing import Publish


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
        manifest = release.dumps()
        if release is not self.previous:
            digests[manifest_key(release.id)] = sha256(manifest).hexdigest()
        state = self._next(replace(self.base.keeping(release.id, self.settings.keep), pinned=False), release, digests)
        if state == self.base and not files and self.store.serves(state):
            return state

        state = self._record(state)
        if release is not self.previous:
            put_bytes(self.store, manifest_key(release.id), manifest, self.work)
        in_threads(lambda key: self.store.put(key, *files[key]), files, "Storing files", self.progress)
        if self.settings.check_via:
            served = self.base.served
            fresh = [
                s for s in release.shards if served.get(s.path) != s.digest or shard_keys(self.store, s)[0] in files
            ]
            self._switch_checked(state, release, fresh)
        else:
            self.store.switch(self.base, state, release.index_xml.encode())
        return state

    def restore(self, release: Release) -> State:
        state = self._record(self._next(replace(self.base, pinned=True), release, {}))
        self.store.switch(self.base, state, release.index_xml.encode())
        return state

    def _next(self, state: State, release: Release, digests: dict[str, str]) -> State:
        state = state.serving(release, self.now, timedelta(hours=self.settings.grace_hours))
        return with_inventory(self.store, state, release, digests)

    def _record(self, state: State) -> State:
        self.store.admit(self.base, state)
        return record(self.store, state.child_of(self.base, self.now), self.work)

    def _staged(self, release: Release, staging: Path) -> dict[str, tuple[Path, str]]:
        """The files that the builder wrote, with the digests that they must have, by key."""
        expected: dict[str, tuple[Path, str]] = {}
        lists = in_threads(digest_of, [staging / shard.url_list for shard in release.shards])
        for shard, list_digest in zip(release.shards, lists, strict=True):
            file_key, list_key = shard_keys(self.store, shard)
            if (file := staging / shard.digest).exists():
                if file.stat().st_size != shard.size:
                    raise PublishError(f"{shard.path} was not written whole. Check the space left on the disk.")
                expected[file_key] = file, shard.digest
            if list_digest:
                expected[list_key] = staging / shard.url_list, list_digest
            if any(key not in expected and key not in self.base.stored for key in (file_key, list_key)):
                raise PublishError(f"{shard.path} is neither built nor stored. Build again.")
        return expected

    def _switch_checked(self, state: State, release: Release, fresh: Sequence[Shard]) -> None:
        """Fetch what has a name of its own before the switch, and what replaces a served file after it."""
        from sitecanon.publish.via import check_served

        store, index = self.store, release.index_xml.encode()
        early: list[Shard] = []
        late: list[Shard] = []
        for shard in fresh:
            replaces = self.base.served.get(shard.path, shard.digest) != shard.digest
            (late if replaces and store.switches_root else early).append(shard)
        shown = self.base
        try:
            if early and store.switches_root:
                preview = replace(shown, stored=shown.stored | state.stored)
                preview = self._record(preview.previewing({shard.path: shard.digest for shard in early}, self.now))
                store.switch(shown, preview, self._previous_index)
                shown = preview
            check_served(early, release.origin, self.settings.check_via, self.progress)
            store.switch(shown, state, index)
            shown = state
            check_served(late, release.origin, self.settings.check_via, self.progress)
        except BaseException:
            if shown is not self.base:
                store.switch(shown, self._record(self.base), self._previous_index)
            raise

    @property
    def _previous_index(self) -> bytes:
        return self.previous.index_xml.encode() if self.previous else b""
