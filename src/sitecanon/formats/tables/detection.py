"""Telling a file's format by its content and, where that is ambiguous, by its suffix."""

import re
from contextlib import AbstractContextManager, nullcontext

from sitecanon.formats.tables.delimited import open_delimited
from sitecanon.formats.tables.file import File
from sitecanon.formats.tables.reader import Reader
from sitecanon.scratch import Scratch

_MARKUP = re.compile(r"<(?:[?!]|\w+[\s>])|\{\\rtf")
_JSON = re.compile(r'\[\s*[\[\]{"]|\{\s*["}]')
_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # ZIP and OLE.
_GZIP_MAGIC = b"\x1f\x8b"


def open_table(file: File, sheet: str | None, scratch: Scratch) -> AbstractContextManager[Reader]:
    """Open the reader for the file's format. `sheet` chooses a spreadsheet's sheet. Only that reader is imported."""
    magic = file.magic()
    if magic.startswith(b"PAR1") or file.suffix == ".parquet":
        from sitecanon.formats.tables.parquet import Parquet

        return nullcontext(Parquet(file))
    if magic.startswith(_WORKBOOK_MAGIC) or file.suffix == ".xlsx":
        from sitecanon.formats.tables.workbook import open_workbook

        return open_workbook(file, sheet, scratch)
    if magic.startswith(_GZIP_MAGIC):
        raise file.fault("the file is compressed. Unpack it with gunzip first.")
    start = file.head.lstrip()
    if not start:
        raise file.fault("the file is empty. Check what wrote it.")
    if _MARKUP.match(start):  # Its lines hold slashes, so they would pass for paths.
        raise file.fault("this is XML, HTML or rich text, not a list or a table. Save it as plain text or CSV.")
    if _JSON.match(start) or file.suffix in (".json", ".jsonl", ".ndjson"):
        from sitecanon.formats.tables.json_document import open_json_document
        from sitecanon.formats.tables.json_lines import is_json_lines, open_json_lines

        return open_json_lines(file, scratch) if is_json_lines(file) else open_json_document(file, scratch)
    return nullcontext(open_delimited(file))
