"""A build, from top to bottom: lock, read, pages, render, guard, switch, notify."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeVar

from sitecanon.progress import quiet
from sitecanon.publish.guards import Overrides, guard
from sitecanon.publish.result import SUCCESSES, BuildResult
from sitecanon.publish.run import Run
from sitecanon.rules.model import Settings
from sitecanon.site.options import BuildOptions, Clock, Out, excluded_file
from sitecanon.site.places import choose_publisher

if TYPE_CHECKING:
    from sitecanon.pages.table import Pages
    from sitecanon.pages.workspace import Workspace

Rows = TypeVar("Rows")


class PageSource(Protocol[Rows]):
    """Where a build's pages come from: a rule file's sources, or a list of finished URLs."""

    def open(self) -> AbstractContextManager[Rows]: ...

    def pages(self, workspace: "Workspace", rows: Rows) -> "Pages":
        """Make the page table from what `open` gave."""


def build(source: PageSource[Rows], settings: Settings, out: Out, options: BuildOptions, clock: Clock) -> BuildResult:
    """Build a release, and make it live unless a guard holds it. Raises `NotPublishedError` where it is not live."""
    excluded_list = excluded_file(options)
    run = Run(settings, options.get("dry_run", False), clock, options.get("progress", quiet))
    publisher = choose_publisher(run, out, options.get("into"))

    with run.reporting(publisher):  # It raises at the end for a build that was held or failed.
        with publisher.lock() as work:
            live = publisher.read_live(work)
            if options.get("expect_previous"):
                live.require_previous()
            staging = work / "draft"
            staging.mkdir()

            with source.open() as rows:
                # Arrow and DuckDB load only now, while the processes that read databases start up.
                from sitecanon.pages.report import write_excluded
                from sitecanon.pages.workspace import open_workspace
                from sitecanon.render.draft import render_draft

                with open_workspace(settings.scratch.defaulting_to(staging), run.progress) as workspace:
                    pages = source.pages(workspace, rows)
                    if excluded_list:
                        write_excluded(workspace, pages, excluded_list)
                    robots_file = _own_robots_file(settings, options)
                    draft = render_draft(workspace, pages, settings, live.carryover(), staging, robots_file)
            run.note_draft(draft, publisher)

            run.progress("Comparing with the live release", 0, None)
            verdict = guard(draft, live.compare(draft), settings.publish, _overrides(options), run.now.date())
            run.note_verdict(verdict)

            if not (verdict.holds or run.dry_run):
                live.switch(draft, verdict.peaks)

        if run.result.outcome in SUCCESSES:
            publisher.notify()
    return run.result


def _own_robots_file(settings: Settings, options: BuildOptions) -> Path | None:
    """Give the place of the site's own robots.txt, where the build writes into the root of the site."""
    into = options.get("into")
    return Path(into, "robots.txt") if into and not settings.base_path else None


def _overrides(options: BuildOptions) -> Overrides:
    accepted = options.get("accept_origin") or ()
    origins = [accepted] if isinstance(accepted, str) else accepted
    return Overrides(options.get("allow_shrink", False), origins, options.get("resume", False))
