"""A rule file's sources as the input of a build."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sitecanon.policy.policy import Policy
from sitecanon.rules.model import Rules
from sitecanon.site.options import Clock
from sitecanon.sources.snapshot import Snapshot

if TYPE_CHECKING:
    from sitecanon.pages.table import Pages
    from sitecanon.pages.workspace import Workspace


@dataclass(frozen=True)
class RuleSource:
    rules: Rules
    """The policy's rules, with the build's options applied."""
    policy: Policy
    objects: Mapping[str, object]
    clock: Clock

    def open(self) -> AbstractContextManager[Snapshot]:
        return closing(Snapshot(self.rules, self.objects))

    def pages(self, workspace: "Workspace", rows: Snapshot) -> "Pages":
        from sitecanon.pages.site import site_pages
        from sitecanon.render.extensions import extensions

        return site_pages(workspace, self.policy, rows, self.clock, extensions)
