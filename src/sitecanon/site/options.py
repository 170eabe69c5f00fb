"""The options of a build, and the settings that follow from them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from os import PathLike, fspath
from pathlib import Path
from typing import TypedDict, TypeVar

from sitecanon.errors import RuleError, suggest
from sitecanon.progress import Progress
from sitecanon.rules.model import Settings
from sitecanon.rules.schema.document import BuildRule
from sitecanon.rules.validation import validate_flags

Clock = Callable[[], datetime]
Out = str | PathLike[str] | None
"""A release folder or `s3://bucket/prefix`. None stands for `sitemaps` beside the rule file."""
AnySettings = TypeVar("AnySettings", bound=Settings)


class BuildOptions(TypedDict, total=False):
    """The flags of `sitecanon build`. `memory`, `threads` and `temp` stand in for the keys of `[build]`."""

    into: str | PathLike[str] | None
    gzip: bool
    dry_run: bool
    expect_previous: bool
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


def with_build_options(settings: AnySettings, options: BuildOptions, out: Out) -> AnySettings:
    """Let a build's options stand in for the rule file's settings."""
    for name in options.keys() - BuildOptions.__annotations__.keys():
        raise TypeError(f'There is no option "{name}". {suggest(name, BuildOptions.__annotations__)}')
    settings = with_scratch(settings, options.get("memory"), options.get("threads"), options.get("temp"))
    sitemap = settings.sitemap
    changes: dict[str, object] = {"gzip": sitemap.gzip or options.get("gzip", False)}
    is_bucket = "://" in fspath(out or "")
    if is_bucket and "files" not in sitemap.model_fields_set:  # A bucket cannot replace several files at once.
        changes["files"] = sitemap.files.replace(".xml", "-{hash}.xml")
    return replace(settings, sitemap=sitemap.model_copy(update=changes))


def with_scratch(
    settings: AnySettings, memory: str | None, threads: int | None, temp: str | PathLike[str] | None
) -> AnySettings:
    """Let `--memory`, `--threads` and `--temp` stand in for the keys of `[build]`."""
    flags = validate_flags(BuildRule, memory=memory, threads=threads, temp=temp and str(Path(temp).absolute()))
    settings = replace(settings, build=settings.build.model_copy(update=flags.model_dump(exclude_unset=True)))
    settings.scratch.checked("--temp" if temp else "build.temp")
    return settings


def excluded_file(options: BuildOptions) -> Path | None:
    """Give the file for `--excluded`. Raises unless it can be written, and is new or an earlier such list."""
    name = options.get("excluded")
    if not name:
        return None
    file = Path(name)
    if file.is_dir() or not file.parent.is_dir():
        raise RuleError(f"--excluded: {file} cannot be written. Name a file in a folder that exists.")
    if file.is_file() and file.stat().st_size:
        with file.open("rb") as existing:
            if existing.readline(100).strip() != b"url,route,order,reason,detail":
                raise RuleError(f"--excluded: {file} is not an earlier list, so it is left alone. Name another.")
    return file
