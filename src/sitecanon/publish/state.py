"""The record of what is served and kept. Each switch makes a new one live, so it never disagrees with the index."""

import json
import re
import secrets
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime, timedelta
from hashlib import sha256

from sitecanon.errors import PublishError
from sitecanon.manifest import Release

FORMAT = 1
STATE_NAME = re.compile(r"[0-9]{8,}-[0-9a-f]{8}")


@dataclass(frozen=True)
class State:
    """The default is that of a store in which nothing was ever published."""

    name: str = ""
    """A serial number and a random part, so that rival publishers never write the same record."""
    parent: str = ""
    created: str = ""
    live: str | None = None
    pinned: bool = False
    releases: tuple[str, ...] = ()
    """The kept releases. Each comes after the one that it replaced."""
    index: str | None = None
    """The live index's URL path."""
    served: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of every file under the web root, by URL path."""
    expires: dict[str, str] = field(default_factory=dict)
    """When each served file that is not part of the live release may go."""
    stored: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of everything that this state needs, by key. Only a key named here is ever deleted."""

    @property
    def serial(self) -> int:
        return int(self.name.partition("-")[0] or 0)

    def before(self, release: str) -> str | None:
        """The kept release that `release` replaced."""
        place = self.releases.index(release)
        return self.releases[place - 1] if place else None

    def child_of(self, parent: "State", now: datetime) -> "State":
        name = f"{parent.serial + 1:08}-{secrets.token_hex(4)}"
        return replace(self, name=name, parent=parent.name, created=now.isoformat())

    def serving(self, release: Release, now: datetime, grace: timedelta) -> "State":
        """With `release` live, and the names that it lacks served until their grace period ends."""
        files = {shard.path: shard.digest for shard in release.shards}
        files[release.index_path] = sha256(release.index_xml.encode()).hexdigest()
        superseded = {
            path: self.expires.get(path, (now + grace).isoformat()) for path in self.served if path not in files
        }
        expires = {path: end for path, end in superseded.items() if datetime.fromisoformat(end) > now}
        served = {path: self.served[path] for path in expires} | files
        return replace(self, live=release.id, index=release.index_path, served=served, expires=expires)

    def keeping(self, release: str, keep: int) -> "State":
        """With `release` as the newest. What was rolled back is dropped, so that no later rollback leads to it."""
        earlier = self.releases[: self.releases.index(self.live) + 1] if self.live else ()
        return replace(self, releases=(*(each for each in earlier if each != release), release)[-keep:])

    def previewing(self, files: dict[str, str], now: datetime) -> "State":
        """With `files` served too, and free to go at any time."""
        expires = self.expires | {path: now.isoformat() for path in files if path not in self.served}
        return replace(self, served=self.served | files, expires=expires)

    def dumps(self) -> bytes:
        return json.dumps({"format": FORMAT, **asdict(self)}, indent=1).encode()

    @classmethod
    def loads(cls, stored: bytes | None, place: str) -> "State":
        fix = "Restore it from a backup, or publish to an empty folder."
        if stored is None:
            raise PublishError(f"{place} is missing. {fix}")
        try:
            fields = json.loads(stored)
            if (found := fields.pop("format")) != FORMAT:
                raise PublishError(f"{place} has format {found}, and this sitecanon reads {FORMAT}. Upgrade sitecanon.")
            for moment in (fields["created"], *fields["expires"].values()):
                datetime.fromisoformat(moment)
            return cls(**fields | {"releases": tuple(fields["releases"])})
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise PublishError(f"{place} is damaged ({error}). {fix}") from error
