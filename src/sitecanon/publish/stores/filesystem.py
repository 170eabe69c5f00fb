"""Making files and folders that survive a crash, and that a web server can read."""

import os
import time
from collections.abc import Iterable
from pathlib import Path


def make_folder(folder: Path) -> None:
    """Make `folder` and its missing parents, open to a web server's user whatever the umask."""
    if folder.is_dir():
        return
    make_folder(folder.parent)
    folder.mkdir(exist_ok=True)
    folder.chmod(folder.stat().st_mode | 0o755)
    sync(folder.parent)


def sync(path: Path) -> None:
    """Flush a file, or a folder's names, to the disk."""
    if os.name == "nt":  # It cannot open a folder.
        return
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def restamp(new_files: Iterable[Path], old_files: Iterable[Path]) -> None:
    """Date each new file later than any that was served before.

    nginx's ETag is the size and the second of modification, so new bytes that share both would get a 304.
    """
    earlier = (int(file.lstat().st_mtime) for file in old_files if file.exists())
    stamp = max(int(time.time()), max(earlier, default=0) + 1)
    for file in new_files:
        os.utime(file, (stamp, stamp))
