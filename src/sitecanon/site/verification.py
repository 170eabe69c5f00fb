"""Handing the audit what it may not fetch for itself: the live release and the sources' rows."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from sitecanon.audit.report.report import Report
from sitecanon.audit.verification import Batches, Subject, verify_site
from sitecanon.errors import RuleError
from sitecanon.policy.decision import Decision
from sitecanon.publish.releases import Releases
from sitecanon.rules.model import Rules
from sitecanon.sources.snapshot import Snapshot


def verify_release(
    rules: Rules,
    objects: Mapping[str, object],
    releases: Releases,
    resolve: Callable[[str], Decision],
    options: Mapping[str, Any],
) -> Report:
    """Audit the running site against the rules and the live release. Raises RuleError if none is published."""
    release = releases.live()
    if not release:
        raise RuleError(f"Nothing has been published to {releases.location}. Run sitecanon build, or check --out.")

    @contextmanager
    def open_sources() -> Iterator[Batches]:
        with Snapshot(rules, objects).opened() as snapshot:
            yield snapshot.batches

    with releases.url_lists(release) as url_lists:
        return verify_site(Subject(rules, release, url_lists, open_sources, resolve), **options)
