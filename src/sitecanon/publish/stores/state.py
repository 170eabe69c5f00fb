"""The record of what is served and kept. Each switch makes a new one live, so it never disagrees with the indexes."""

import re
import secrets
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from sitecanon.manifest import ROBOTS_PATH, Release

STATE_NAME = re.compile(r"[0-9]{8,}-[0-9a-f]{8}")


@dataclass(frozen=True)
class State:
    """What a store serves and keeps. The default is the state of a store in which nothing was ever published.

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
    """The names of the live release's hosts. That of `site.origin` comes first."""
    index: str | None = None
    """The live indexes' URL path."""
    served: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of every file under the web roots, by address."""
    expires: dict[str, str] = field(default_factory=dict)
    """When each served file that is not part of the live release may go."""
    stored: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of everything that this state needs, by key. Only a key named here is ever deleted."""
    root_prefix: str = ""
    """The start of every address that the state's root folder leaves out. It is empty in each new state."""

    @property
    def serial(self) -> int:
        return int(self.name.partition("-")[0] or 0)

    @property
    def main_host(self) -> str:
        return self.hosts[0] if self.hosts else ""

    @property
    def entry_points(self) -> list[str]:
        """The addresses of the live release's indexes, and then of its robots.txt files."""
        addresses = (f"{host}{path}" for path in (self.index, ROBOTS_PATH) for host in self.hosts)
        return [address for address in addresses if address in self.served and address not in self.expires]

    def before(self, release: str) -> str | None:
        """Find the kept release that `release` replaced."""
        position = self.releases.index(release)
        return self.releases[position - 1] if position else None

    def child_of(self, parent: "State", now: datetime) -> "State":
        """Give this state a new name, as the one that follows `parent`."""
        name = f"{parent.serial + 1:08}-{secrets.token_hex(4)}"
        return replace(self, name=name, parent=parent.name, created=now.isoformat(), root_prefix="")

    def serving(self, release: Release, now: datetime, grace: timedelta) -> "State":
        """Derive a state with `release` live. The sitemaps that it lacks are served until their grace period ends."""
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
            root_prefix="",
        )

    def without(self, addresses: set[str]) -> "State":
        """Derive a state that no longer serves `addresses`."""
        served = {address: digest for address, digest in self.served.items() if address not in addresses}
        expires = {address: end for address, end in self.expires.items() if address not in addresses}
        return replace(self, served=served, expires=expires)

    def keeping(self, release: str, keep: int) -> "State":
        """Derive a state that keeps at most `keep` releases, with `release` as the newest.

        What was rolled back is dropped, so that no later rollback leads to it.
        """
        earlier = self.releases[: self.releases.index(self.live) + 1] if self.live else ()
        others = [other for other in earlier if other != release]
        return replace(self, releases=(*others, release)[-keep:])

    def previewing(self, files: dict[str, str], now: datetime) -> "State":
        """Derive a state that also serves `files`, digests by address, which may go again at any time."""
        expires = self.expires | {address: now.isoformat() for address in files if address not in self.served}
        return replace(self, served=self.served | files, expires=expires)
