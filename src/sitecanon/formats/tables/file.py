"""A source's file: its text, and the messages for what can go wrong with any format."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self, TextIO

import pyarrow as pa
import pyarrow.compute as pc

from sitecanon.errors import SourceError
from sitecanon.formats.tables.header import folded

_HEAD_LENGTH = 2**20
BLOCK = 2**22
MAX_ROW_LENGTH = 2**26
"""The limit in characters. It keeps a quote that never closes from drawing the whole file into memory."""
TRUNCATION_FIX = "Fix it, or fetch the file again if it was cut off."


@dataclass(frozen=True)
class File:
    path: Path
    name: str
    """The path as the user wrote it."""
    encoding: str | None
    wanted: frozenset[str]
    """The folded names that the rules use, by which the header is recognised."""

    @classmethod
    def of(cls, path: Path, name: str, encoding: str | None, columns: Iterable[str]) -> Self:
        """Describe a file whose header is expected to name `columns`."""
        wanted = frozenset(map(folded, columns))
        if "url" in wanted:
            wanted |= {"loc"}
        return cls(path, name, encoding, wanted)

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    def fault(self, complaint: str, line: int | None = None) -> SourceError:
        place = f"{self.name}, line {line}" if line else self.name
        return SourceError(f"{place}: {complaint}")

    def magic(self) -> bytes:
        """Read the first four bytes, which tell a binary format."""
        with self._reporting_read_errors():
            if self.path.exists() and not self.path.is_file():
                raise self.fault("this is not a regular file. Name a file, or give a pipe as standard input.")
            with self.path.open("rb") as stream:
                return stream.read(4)

    @cached_property
    def head(self) -> str:
        with self.text() as stream:
            return stream.read(_HEAD_LENGTH)

    @contextmanager
    def text(self) -> Iterator[TextIO]:
        """Open the file as text, after any byte order mark. Every kind of line end reads as a newline."""
        with self._reporting_read_errors(), self.path.open(encoding=self.encoding or "utf-8") as stream:
            if stream.read(1) != "\ufeff":
                stream.seek(0)
            yield stream

    def blocks(self, skip: int = 0) -> Iterator[bytes]:
        """Yield blocks of whole lines in UTF-8, each line with its newline, after the first `skip` lines."""
        with self.text() as stream:
            for _ in range(skip):
                stream.readline()
            while block := stream.read(BLOCK):
                rest = stream.readline(MAX_ROW_LENGTH)
                if len(rest) == MAX_ROW_LENGTH:
                    raise self.fault(
                        f"a line is longer than {MAX_ROW_LENGTH:,} characters. Write one row on each line."
                    )
                block += rest
                if not block.endswith("\n"):
                    block += "\n"
                yield block.encode()

    @contextmanager
    def _reporting_read_errors(self) -> Iterator[None]:
        """Turn an error of the file system or the encoding into a SourceError."""
        try:
            yield
        except OSError as error:
            full_path = "" if self.path == Path(self.name).absolute() else f" {self.path}"
            raise self.fault(f"{error.strerror}. Check the path{full_path}.") from None
        except UnicodeError as error:
            near = ""
            if isinstance(error, UnicodeDecodeError):
                excerpt = error.object[max(error.start - 20, 0) : error.end + 20]
                near = f" near {repr(excerpt).removeprefix('b')}"
            raise self.fault(
                f"the text is not {self.encoding or 'UTF-8'}{near}. Save it as UTF-8, or add its encoding to the"
                ' source, such as encoding = "cp1252", "gb18030" or "utf-16" (--encoding without a rule file).'
            ) from None


def lines_of(block: bytes) -> pa.Array:
    """Split a block that ends in a newline into an array of its lines."""
    return pc.split_pattern(pa.array([block[:-1]], pa.binary()), "\n").values.view(pa.string())
