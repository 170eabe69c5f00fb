"""Telling cheaply that a file has changed."""

import os
import time
from collections.abc import Hashable

# File systems take their times from a clock that may tick only every 10 ms.
_TICK_NS = 20_000_000


def file_stamp(path: str) -> Hashable:
    """Take a stamp that equals an earlier one only while the file is unchanged. Return None if there is no file."""
    try:
        status = os.stat(path)  # noqa: PTH116 - this runs for every request, and Path takes three times as long.
    except OSError:
        return None
    if 0 <= time.time_ns() - status.st_ctime_ns < _TICK_NS:
        return object()  # It could change again within the same tick.
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def settled_file_stamp(path: str) -> Hashable:
    """Take a file's stamp, after waiting one tick if it has only just changed."""
    if type(file_stamp(path)) is object:
        time.sleep(_TICK_NS / 1e9)
    return file_stamp(path)
