"""Reading a file of rules line by line, and recording why a line was skipped."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sitecanon.whole_files import read_start, read_whole

_MAX_MIB = 256
_HEAD_BYTES = 2**16
_LINE_END = re.compile(r"\r\n?|\n")


class SkippedLine(NamedTuple):
    line: int
    reason: str
    """A clause that follows "because". It never quotes the line, which may hold a password or a token."""


def read_lines(file: Path) -> list[str]:
    """Read a UTF-8 file, with any kind of line end. Raises OSError or UnicodeDecodeError."""
    return _LINE_END.split(read_whole(file, _MAX_MIB).decode("utf-8-sig"))


def first_lines(file: Path) -> list[str]:
    """Read the first lines of a file, to tell its format. A pipe or an unreadable file gives one blank line."""
    with suppress(OSError):
        if file.is_file():
            return _LINE_END.split(read_start(file, _HEAD_BYTES).decode("utf-8-sig", errors="replace"))
    return [""]


def rule_lines(lines: list[str]) -> Iterator[tuple[int, str]]:
    """Give the number and the text of each line that is neither blank nor a comment."""
    for number, line in enumerate(map(str.strip, lines), 1):
        if line and not line.startswith("#"):
            yield number, line
