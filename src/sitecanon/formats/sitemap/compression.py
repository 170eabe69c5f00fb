"""Reading a sitemap's bytes, whether or not they are compressed."""

from codecs import BOM_UTF8
from contextlib import suppress
from gzip import BadGzipFile
from io import BufferedReader
from pathlib import Path

from isal import igzip, isal_zlib

GZIP_MAGIC = b"\x1f\x8b"
HEAD_BYTES = 4096
DAMAGED: tuple[type[Exception], ...] = (EOFError, BadGzipFile, isal_zlib.error)  # type: ignore[assignment]


def decompressed(stream: BufferedReader) -> BufferedReader | igzip.IGzipFile:
    if stream.peek(2).startswith(GZIP_MAGIC):
        return igzip.IGzipFile(fileobj=stream, mode="rb")  # type: ignore[no-untyped-call]
    return stream


def head_of(stream: BufferedReader) -> bytes:
    """Read the first few kilobytes, decompressed. Damaged gzip data gives none."""
    try:
        return bytes(decompressed(stream).read(HEAD_BYTES))
    except DAMAGED:
        return b""


def is_xml(file: Path) -> bool:
    with suppress(OSError), file.open("rb") as stream:
        return head_of(stream).removeprefix(BOM_UTF8).lstrip().startswith(b"<")
    return False
