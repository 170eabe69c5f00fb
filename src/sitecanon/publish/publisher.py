"""The steps that a build takes with the place that it publishes to: a store, or a site's own folder."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

from sitecanon.manifest import Carryover, Draft
from sitecanon.publish.guards import Predecessor
from sitecanon.publish.peaks import Peak


class Live(Protocol):
    """The live sitemap of a locked place."""

    def require_previous(self) -> None:
        """Raise NoPreviousError unless an earlier build's sitemap is live here."""

    def carryover(self) -> Carryover:
        """Give what the next draft takes over from the live sitemap."""

    def compare(self, draft: Draft) -> Predecessor:
        """Compare the live sitemap with a draft, for the guards.

        Raises if the draft's hosts, file names or robots.txt cannot be published to this place.
        """

    def switch(self, draft: Draft, peaks: list[Peak]) -> None:
        """Make the draft live, and keep the sections' `peaks` for the next build's guards."""


class Publisher(Protocol):
    """A place that a build publishes to."""

    @property
    def place(self) -> str:
        """The folder or the bucket, as messages and metrics name it."""

    def web_root(self, origin: str | None = None) -> str:
        """Give the folder that is served for one origin, or for the main one."""

    def lock(self) -> AbstractContextManager[Path]:
        """Keep other runs out, except in a dry run, and give an empty folder to work in."""

    def read_live(self, work: Path) -> Live:
        """Read the live sitemap. `work` is the folder that `lock` gave."""

    def notify(self) -> None:
        """Tell the configured search engines what has changed. A failure is only a warning."""
