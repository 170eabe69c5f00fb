"""`compare`, for two rule files or two sitemaps."""

from collections.abc import Mapping, Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import Literal

from sitecanon.crawl.access import Access
from sitecanon.diff.kinds import KINDS
from sitecanon.diff.old_env import OldEnv
from sitecanon.diff.result import Comparison, OnDifference
from sitecanon.errors import RuleError, suggest
from sitecanon.progress import Progress, quiet
from sitecanon.rules.loader import load_rules
from sitecanon.site.options import Clock, system_clock
from sitecanon.sources.passed import replayable


def compare(
    old: str | PathLike[str],
    new: str | PathLike[str],
    *,
    sources: Mapping[str, object] | None = None,
    old_env: Mapping[str, str] | None = None,
    accept: str | Sequence[str] = (),
    via: str | None = None,
    via_host: Literal["site", "own"] | None = None,
    allow_hosts: Sequence[str] = (),
    on_difference: OnDifference | None = None,
    clock: Clock = system_clock,
    progress: Progress = quiet,
) -> Comparison:
    """Show what changes between two rule files, or between two sitemaps. Nothing is published.

    `old_env` holds variables for the old rules alone. Changes of the kinds in `accept` are not breaking.
    `on_difference` is called with the route, the kind and the URL of every difference.
    """
    old = fspath(old)
    new = fspath(new)
    accepted = _parse_accepted_kinds([accept] if isinstance(accept, str) else accept)
    variables = OldEnv(old_env or {})
    now = clock().astimezone()
    if not any(name.lower().endswith(".toml") for name in (old, new)):
        from sitecanon.diff.sitemaps import compare_sitemaps

        if old_env:
            raise RuleError("--old-env is for two rule files, and a sitemap uses no variable. Leave it out.")
        access = Access(via, allow_hosts, via_host=via_host)
        return compare_sitemaps(old, new, access, now, on_difference, progress)
    _refuse_sitemap(old)
    _refuse_sitemap(new)
    from sitecanon.diff.rules import compare_rules

    folder = Path(new).absolute().parent
    with variables.hiding_values():
        before = load_rules(Path(old), sources or (), folder=folder, environment=variables.environment)
    after = load_rules(Path(new), sources or ())
    objects = replayable(after, sources or {})
    comparison = compare_rules(before, after, variables, objects, now, on_difference, progress)
    return comparison.accepting(accepted)


def _refuse_sitemap(name: str) -> None:
    if "://" in name or name.endswith((".xml", ".gz")) or Path(name).is_dir():
        shown = name.rpartition("@")[2].partition("?")[0]
        raise RuleError(f"{shown} is not a rule file, and the other side is one. Give two rule files, or two sitemaps.")


def _parse_accepted_kinds(names: Sequence[str]) -> list[str]:
    """Convert the values of `--accept` to keys of KINDS. Raises RuleError for an unknown one."""
    kinds = [name.lower().replace("-", "_") for name in names]
    for kind in kinds:
        if kind not in KINDS:
            breaking = [name for name in KINDS if KINDS[name].breaking]
            fix = suggest(kind, breaking, f"Choose from: {', '.join(breaking)}.")
            raise RuleError(f'--accept: "{kind}" is no kind of change. {fix}')
    return kinds
