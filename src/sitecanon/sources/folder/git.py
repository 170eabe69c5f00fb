"""The time of each file's last commit, from one run of `git log`."""

import os
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import FileIO
from pathlib import Path

from sitecanon.errors import SourceError
from sitecanon.scratch import Scratch

_COMMIT = "commit "
_LOG = (
    *("-c", "diff.relative=false", "-c", "diff.renames=false"),  # Whatever the user's settings say.
    *("-c", "log.follow=false", "-c", "log.showRoot=true", "-c", "log.showSignature=false"),
    *("log", "-z", f"--format={_COMMIT}%cI %D", "--name-status"),
    "--date-order",  # No commit comes before its children, whatever the committers' clocks said.
    "-c",  # A merge counts for the files in which it differs from all its parents.
    *("--", "."),
)
_SHALLOW = "grafted"
"""How `%D` marks the oldest commit of a shallow clone, which seems to have added every file."""


@contextmanager
def reading_commit_times(folder: Path, scratch: Scratch) -> Iterator[Callable[[], dict[str, str | None]]]:
    """Start git, and yield a function that waits for the times, by real path. Both raise SourceError."""
    with scratch.file() as log, scratch.file() as errors:
        try:
            git = subprocess.Popen(["git", *_LOG], cwd=folder, stdin=subprocess.DEVNULL, stdout=log, stderr=errors)
        except OSError as error:
            raise SourceError(f"--lastmod git: git cannot be run ({error.strerror}). Install it.") from None

        def wait() -> dict[str, str | None]:
            if git.wait():
                complaint = _written(errors).strip().partition("\n")[0]
                raise SourceError(f"--lastmod git needs {folder} to lie in a repository, but git says: {complaint}")
            return _last_commits(_written(log), folder)

        try:
            yield wait
        finally:
            git.kill()
            git.wait()


def _written(file: FileIO) -> str:
    file.seek(0)
    return os.fsdecode(file.readall())


def _last_commits(log: str, folder: Path) -> dict[str, str | None]:
    """Read a log in which each commit is followed by a status and a path for each file. A deleted file has no time."""
    times: dict[str, str | None] = {}
    top = os.fspath(_repository_of(folder)).rstrip("/")
    time = None
    fields = iter(log.split("\0"))
    for field in fields:
        if field.startswith(_COMMIT):
            time, _, names = field.removeprefix(_COMMIT).partition(" ")
            if _SHALLOW in names.split(", "):
                raise SourceError(
                    f"--lastmod git: {folder} is in a shallow clone, where old files all seem to be from one commit."
                    " Run git fetch --unshallow, or check out the whole history (in GitHub Actions, fetch-depth: 0)."
                )
        elif field.strip():
            times.setdefault(f"{top}/{next(fields)}", None if "D" in field else time)
    return times


def _repository_of(folder: Path) -> Path:
    """Find the folder from which git's paths start. Its `--relative` does not hold for a merge's files."""
    folder = folder.resolve()
    return next((parent for parent in (folder, *folder.parents) if (parent / ".git").exists()), folder)
