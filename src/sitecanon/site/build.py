"""Joining the builder to the publisher. Neither is imported until it is needed."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict, TypeVar

from sitecanon.errors import RuleError, suggest
from sitecanon.policy.policy import Policy
from sitecanon.progress import Progress, quiet
from sitecanon.rules.loader import validate_flags
from sitecanon.rules.model import Rules, Settings
from sitecanon.rules.schema.document import BuildRule
from sitecanon.rules.schema.publish import Notify, Publish

if TYPE_CHECKING:
    from sitecanon.manifest import Built, Release, Shard
    from sitecanon.pages.table import Pages
    from sitecanon.pages.workspace import Workspace
    from sitecanon.publish import Builder, BuildResult, Releases, Scratch, SiteFolder

Clock = Callable[[], datetime]
PageTable = Callable[["Workspace"], "Pages"]
AnySettings = TypeVar("AnySettings", bound=Settings)


class BuildOptions(TypedDict, total=False):
    """The flags of `sitecanon build`. `memory`, `threads` and `temp` stand in for the keys of `[build]`."""

    into: str | PathLike[str] | None
    gzip: bool
    dry_run: bool
    allow_shrink: bool
    accept_origin: str | Sequence[str] | None
    resume: bool
    excluded: str | PathLike[str] | None
    memory: str | None
    threads: int | None
    temp: str | PathLike[str] | None
    progress: Progress


def system_clock() -> datetime:
    return datetime.now(UTC)


def open_releases(rules: Settings, out: str | PathLike[str] | None, clock: Clock) -> "Releases":
    from sitecanon.publish import Releases

    if out == "":
        raise RuleError("--out is empty, as an unset shell variable is. Name a folder, or leave the option out.")
    place = fspath(rules.folder / "sitemaps" if out is None else out)
    return Releases(place, rules.publish, rules.notify, clock, _scratch(rules))


def releases_without_rules(out: str) -> "Releases":
    from sitecanon.publish import Releases, Scratch

    return Releases(out, Publish(), Notify(), system_clock, Scratch())


def build_site(
    policy: Policy, objects: Mapping[str, object], clock: Clock, out: str | PathLike[str] | None, options: BuildOptions
) -> "BuildResult":
    @contextmanager
    def read(rules: Rules) -> Iterator[PageTable]:
        from sitecanon.sources.snapshot import Snapshot

        with closing(Snapshot(rules, objects)) as snapshot:  # Its processes start up while Arrow is imported.
            from sitecanon.pages.site import site_pages
            from sitecanon.render.extensions import extensions

            yield lambda workspace: site_pages(workspace, policy, snapshot, clock, extensions)

    return build_and_publish(policy.rules, read, clock, out, options)


def build_and_publish(
    rules: AnySettings,
    read: Callable[[AnySettings], AbstractContextManager[PageTable]],
    clock: Clock,
    out: str | PathLike[str] | None,
    options: BuildOptions,
) -> "BuildResult":
    """`read` opens the sources. It is called under the publisher's lock, with the options applied to `rules`."""
    rules = _with_options(rules, options, remote="://" in fspath(out or ""))
    progress = options.get("progress", quiet)
    excluded = Path(file) if (file := options.get("excluded")) else None
    if excluded and (excluded.is_dir() or not excluded.parent.is_dir()):
        raise RuleError(f"--excluded: {excluded} cannot be written. Name a file in a folder that exists.")
    if excluded and excluded.is_file() and excluded.stat().st_size:
        with excluded.open("rb") as existing:
            if existing.readline(100).strip() != b"url,route,order,reason,detail":
                raise RuleError(f"--excluded: {excluded} is not an earlier list, so it is left alone. Name another.")

    into = options.get("into")
    robots = Path(into, "robots.txt") if into and not rules.base_path else None

    def build(previous: "Release | None", folder: Path, is_stored: Callable[["Shard"], bool]) -> "Built":
        with read(rules) as page_table:
            from sitecanon.render.draft import Build

            return Build(rules, page_table, progress, excluded, robots)(previous, folder, is_stored)

    return _publish(build, rules, clock, out, options)


def _publish(
    build: "Builder", rules: Settings, clock: Clock, out: str | PathLike[str] | None, options: BuildOptions
) -> "BuildResult":
    from sitecanon.publish import Overrides, Run, publish_into

    accepted = options.get("accept_origin") or ()
    origins = [accepted] if isinstance(accepted, str) else accepted
    overrides = Overrides(options.get("allow_shrink", False), origins, options.get("resume", False))
    dry_run, progress = options.get("dry_run", False), options.get("progress", quiet)
    run = Run(rules.publish, rules.folder, overrides, dry_run, clock, progress)
    into = None if (folder := options.get("into")) is None else _site_folder(rules, folder, out)
    if not into or out is not None:
        return open_releases(rules, out, clock).publish(build, run, into)
    for key, value in (
        ("publish.check_via", rules.publish.check_via),
        ("notify.indexnow_key", rules.notify.indexnow_key),
        ("notify.baidu_token", rules.notify.baidu_token),
    ):
        if value:
            raise RuleError(
                f"{key} needs a kept release, and --into alone keeps none. Add --out with a private folder."
            )
    return publish_into(build, run, into, _scratch(rules))


def _site_folder(rules: Settings, into: str | PathLike[str], out: str | PathLike[str] | None) -> "SiteFolder":
    from sitecanon.publish import SiteFolder, checked_folder

    return SiteFolder(checked_folder(into, out), rules.base_path, rules.sitemap.index, [rules.sitemap.files])


def _scratch(rules: Settings) -> "Scratch":
    return rules.scratch


def _with_options(rules: AnySettings, options: BuildOptions, remote: bool) -> AnySettings:
    for name in options.keys() - BuildOptions.__annotations__.keys():
        raise TypeError(f'There is no option "{name}". {suggest(name, BuildOptions.__annotations__)}')
    temp = options.get("temp")
    given = {
        "memory": options.get("memory"),
        "threads": options.get("threads"),
        "temp": temp and str(Path(temp).absolute()),
    }
    build = rules.build.model_copy(update=validate_flags(BuildRule, **given).model_dump(exclude_unset=True))
    sitemap: dict[str, object] = {"gzip": rules.sitemap.gzip or options.get("gzip", False)}
    if remote and "files" not in rules.sitemap.model_fields_set:  # A bucket cannot replace several files at once.
        sitemap["files"] = rules.sitemap.files.replace(".xml", "-{hash}.xml")
    rules = replace(rules, build=build, sitemap=rules.sitemap.model_copy(update=sitemap))
    rules.scratch.checked("--temp" if temp else "build.temp")
    return rules
