"""JSON documents: an array of rows, or an object that holds one.

msgspec finds where each row lies in a memory map of the text, so only one row at a time becomes Python values.
"""

import json
import mmap
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from io import BufferedWriter

import msgspec

from sitecanon.errors import SourceError
from sitecanon.formats.tables.file import BLOCK, LONGEST_ROW, TRUNCATION_FIX, File
from sitecanon.formats.tables.header import wanted_names_in
from sitecanon.formats.tables.reader import Reader
from sitecanon.formats.tables.spool import spooled
from sitecanon.scratch import Scratch

_Array = list[msgspec.Raw]

_NOT_A_NUMBER = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|(NaN|-?Infinity)')
"""Its group matches only outside strings."""
_ERROR = re.compile(r"(?:JSON is malformed: )?(?P<reason>.*?)(?: \(byte (?P<offset>[0-9]+)\))?", re.DOTALL)


def open_json_document(file: File, scratch: Scratch) -> AbstractContextManager[Reader]:
    return spooled(_rows(file, _mapped_utf8(file, scratch)), file.name, scratch)


def _mapped_utf8(file: File, scratch: Scratch) -> mmap.mmap:
    """Copy the text to a scratch file as UTF-8, and map it. NaN, which Python writes for a gap, becomes empty text."""
    with file.text() as text, scratch.explaining_disk_errors(), BufferedWriter(scratch.file()) as copy:
        while block := text.read(BLOCK):
            copy.write(block.encode())
        copy.flush()
        document = mmap.mmap(copy.fileno(), 0)
    if document.find(b"NaN", 0) >= 0 or document.find(b"Infinity", 0) >= 0:
        for found in _NOT_A_NUMBER.finditer(document):
            if found[1]:
                document[found.start() : found.end()] = b'""'.ljust(len(found[1]))
    return document


def _rows(file: File, document: mmap.mmap) -> Iterator[object]:
    try:
        top = msgspec.json.decode(document, type=_Array | dict[str, msgspec.Raw])
        for row in top if isinstance(top, list) else _array_of_rows(file, top):
            yield _value(row)
    except msgspec.DecodeError as error:
        raise _syntax_error(file, document, error) from None
    except (ValueError, RecursionError):
        raise file.fault(f"not valid JSON (a value is too long or too deeply nested). {TRUNCATION_FIX}") from None


def _array_of_rows(file: File, members: dict[str, msgspec.Raw]) -> _Array:
    """Choose the object's array whose first row has the most of the wanted columns."""
    arrays = {}
    for key, member in members.items():
        with suppress(msgspec.ValidationError):
            arrays[key] = msgspec.json.decode(member, type=_Array)
    merits = {key: _merit(file, array) for key, array in arrays.items()}
    highest = max(merits.values(), default=0)
    best = [key for key, merit in merits.items() if merit == highest]
    if len(best) != 1:
        found = f"several arrays ({', '.join(best[:5])})" if best else "no array"
        raise file.fault(f"the JSON holds {found}. Make it an array of rows, or an object that holds one.")
    return arrays[best[0]]


def _merit(file: File, array: _Array) -> int:
    if not array:
        return 0
    first = _value(array[0])
    return 1 + (wanted_names_in(list(first), file.wanted) if isinstance(first, dict) else 0)


def _value(text: msgspec.Raw) -> object:
    if len(text) > LONGEST_ROW:
        raise ValueError
    return json.loads(str(text, "utf-8"))


def _syntax_error(file: File, document: mmap.mmap, error: msgspec.DecodeError) -> SourceError:
    parts = _ERROR.fullmatch(str(error))
    assert parts
    end = int(parts["offset"] or len(document))  # An error without an offset is a document that ends too soon.
    line = 1 + sum(document[start : min(start + BLOCK, end)].count(b"\n") for start in range(0, end, BLOCK))
    return file.fault(f"not valid JSON ({parts['reason'].lower()}). {TRUNCATION_FIX}", line)
