"""Opening a store, and holding its lock."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from sitecanon.errors import PublishError, RuleError
from sitecanon.publish.disk_errors import explaining_disk_errors
from sitecanon.publish.stores.archive import sweep
from sitecanon.publish.stores.store import Store
from sitecanon.scratch import Scratch

Warn = Callable[[str], None]


def ignore_warning(message: str) -> None:
    """Drop a warning, for a caller that has nowhere to show it."""


def open_store(location: str, scratch: Scratch, warn: Warn = ignore_warning) -> Store:
    """Open the store at an `s3://` URL or in a folder."""
    if not location.startswith("s3://"):
        from sitecanon.publish.stores.disk import DiskStore

        return DiskStore(Path(location))
    try:
        from sitecanon.publish.stores.s3 import S3Store
    except ImportError as error:
        raise RuleError('A bucket needs an extra: pip install "sitecanon[s3]"') from error
    return S3Store(location, scratch, warn)


@contextmanager
def locked(
    store: Store, clock: Callable[[], datetime], scratch: Scratch, warn: Warn = ignore_warning
) -> Iterator[Path]:
    """Hold the store's lock, and give a folder to work in.

    What a dead run left is deleted first, and what this run superseded or abandoned is deleted at the end.
    """
    with store.lock() as work:

        def tidy() -> None:
            with explaining_disk_errors(store.base, scratch):
                sweep(store, clock().astimezone(UTC), work)

        with suppress(PublishError):  # The same fault is reported below.
            tidy()
        try:
            yield work
        except BaseException:
            with suppress(PublishError):
                tidy()
            raise
        try:
            tidy()
        except PublishError as error:
            warn(f"Old files were not deleted. {error}")
