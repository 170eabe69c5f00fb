"""Reading a user's file whole, up to a limit."""

import errno
from pathlib import Path


def read_whole(file: Path, max_mib: int) -> bytes:
    """Give the file's bytes. Raises OSError, as any failed read does, where it is larger than `max_mib` MiB."""
    limit = max_mib * 2**20
    content = read_start(file, limit + 1)
    if len(content) > limit:
        raise OSError(errno.EFBIG, f"it is larger than {max_mib} MiB", str(file))
    return content


def read_start(file: Path, size: int) -> bytes:
    with file.open("rb") as stream:
        return stream.read(size)
