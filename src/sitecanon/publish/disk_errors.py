"""What to say when a disk fails publishing."""

import errno
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sitecanon.errors import PublishError
from sitecanon.scratch import Scratch


@contextmanager
def explaining_disk_errors(out: str, scratch: Scratch) -> Iterator[None]:
    """Turn an OSError into a PublishError that names its file, or else `out` or the scratch folder."""
    try:
        yield
    except OSError as error:
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        place = error.filename or (_fullest(out, scratch) if is_full else out)
        fix = "Free some space, then try again." if is_full else "Check the path and its permissions."
        raise PublishError(f"{place}: {error.strerror or error}. {fix}") from error


def _fullest(out: str, scratch: Scratch) -> str:
    """Guess which folder ran out of space, since a failed write does not say which file it was for."""
    folders = [folder for folder in (out, str(scratch.location)) if Path(folder).is_dir()]
    return min(folders, key=lambda folder: shutil.disk_usage(folder).free, default=out)
