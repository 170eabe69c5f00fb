"""The record of what is served and kept. Each switch makes a new one live, so it never disagrees with the indexes."""

import json
import re
import secrets
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime, timedelta
from hashlib import sha256
from typing import Any

from sitecanon.manifest import FORMAT, ROBOTS_PATH, DamagedError, Release, refuse_later_format

STATE_NAME = re.compile(r"[0-9]{8,}-[0-9a-f]{8}")


@dataclass(frozen=True)
class State:
    """The default is that of a store in which nothing was ever published.

    A file's *address* is its host's name and its URL path, such as `www.example.com/sitemap.xml`.
    """

    name: str = ""
    """A serial number and a random part, so that rival publishers never write the same record."""
    parent: str = ""
    created: str = ""
    live: str | None = None
    pinned: bool = False
    releases: tuple[str, ...] = ()
    """The kept releases. Each comes after the one that it replaced."""
    hosts: tuple[str, ...] = ()
    """The live release's. That of `site.origin` comes first."""
    index: str | None = None
    """The live indexes' URL path."""
    served: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of every file under the web roots, by address."""
    expires: dict[str, str] = field(default_factory=dict)
    """When each served file that is not part of the live release may go."""
    stored: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of everything that this state needs, by key. Only a key named here is ever deleted."""
    format: int = FORMAT
    """Format 1 has one web root, and no host in its addresses until `on_host` puts it there."""

    @property
    def serial(self) -> int:
        return int(self.name.partition("-")[0] or 0)

    @property
    def main_host(self) -> str:
        return self.hosts[0] if self.hosts else ""

    @property
    def entry_points(self) -> list[str]:
        """The addresses of the live release's indexes, and then of its robots.txt files."""
        addresses = (f"{host}{path}" for path in (self.index, ROBOTS_PATH) for host in self.hosts or [""])
        return [address for address in addresses if address in self.served and address not in self.expires]

    def before(self, release: str) -> str | None:
        """The kept release that `release` replaced."""
        place = self.releases.index(release)
        return self.releases[place - 1] if place else None

    def on_host(self, host: str) -> "State":
        """This format-1 state, with the host that its live release names."""
        served, expires = ({host + path: value for path, value in by.items()} for by in (self.served, self.expires))
        return replace(self, hosts=(host,), served=served, expires=expires)

    def child_of(self, parent: "State", now: datetime) -> "State":
        name = f"{parent.serial + 1:08}-{secrets.token_hex(4)}"
        return replace(self, name=name, parent=parent.name, created=now.isoformat(), format=FORMAT)

    def serving(self, release: Release, now: datetime, grace: timedelta) -> "State":
        """With `release` live, and the sitemaps that it lacks served until their grace period ends."""
        files = release.digests
        superseded = (address for address in self.served if address not in files and not address.endswith(ROBOTS_PATH))
        ends = {address: self.expires.get(address, (now + grace).isoformat()) for address in superseded}
        expires = {address: end for address, end in ends.items() if datetime.fromisoformat(end) > now}
        return replace(
            self,
            live=release.id,
            hosts=tuple(host.name for host in release.hosts),
            index=release.index_path,
            served={address: self.served[address] for address in expires} | files,
            expires=expires,
            format=FORMAT,
        )

    def without(self, addresses: set[str]) -> "State":
        served, expires = ({a: v for a, v in by.items() if a not in addresses} for by in (self.served, self.expires))
        return replace(self, served=served, expires=expires)

    def keeping(self, release: str, keep: int) -> "State":
        """With `release` as the newest. What was rolled back is dropped, so that no later rollback leads to it."""
        earlier = self.releases[: self.releases.index(self.live) + 1] if self.live else ()
        return replace(self, releases=(*(each for each in earlier if each != release), release)[-keep:])

    def previewing(self, files: dict[str, str], now: datetime) -> "State":
        """With `files` served too, and free to go at any time."""
        expires = self.expires | {address: now.isoformat() for address in files if address not in self.served}
        return replace(self, served=self.served | files, expires=expires)

    def dumps(self) -> bytes:
        fields = {"format": self.format, **asdict(self)}
        return json.dumps({**fields, "digest": _digest(fields)}, indent=1).encode()

    @classmethod
    def loads(cls, stored: bytes | None, name: str, place: str) -> "State":
        """Raises `DamagedError`. A state of format 1 has no digest, so the caller checks it against its manifests."""
        if stored is None:
            raise DamagedError(place, None)
        try:
            fields = json.loads(stored)
            refuse_later_format(fields["format"], place)
            if fields["format"] != 1 and fields.pop("digest") != _digest(fields):
                raise ValueError("its digest differs")
            if fields["name"] != name or not fields.keys() >= cls.__annotations__.keys() - {"hosts"}:
                raise ValueError("it is not the state that its name says")
            for moment in (fields["created"], *fields["expires"].values()):
                datetime.fromisoformat(moment).astimezone()
            return cls(**fields | {key: tuple(fields.get(key, ())) for key in ("releases", "hosts")})
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            raise DamagedError(place, str(error)) from error


def _digest(fields: dict[str, Any]) -> str:
    return sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()
