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
from sitecanon.formats.tables.file import BLOCK, MAX_ROW_LENGTH, TRUNCATION_FIX, File
from sitecanon.formats.tables.header import wanted_names_in
from sitecanon.formats.tables.reader import Reader
from sitecanon.formats.tables.spool import spooled
from sitecanon.scratch import Scratch

_Array = list[msgspec.Raw]

_NOT_A_NUMBER = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|(NaN|-?Infinity)')
"""A string, or else NaN or Infinity as group 1, which therefore matches only outside strings."""
_LONE_SURROGATE = re.compile(rb"(?i)\\ud[89ab][0-9a-f]{2}(?=[^\\]|\\[^u])")
_ERROR = re.compile(r"(?:JSON is malformed: )?(?P<reason>.*?)(?: \(byte (?P<offset>[0-9]+)\))?", re.DOTALL)


def open_json_document(file: File, scratch: Scratch) -> AbstractContextManager[Reader]:
    return spooled(_parse_rows(file, _mapped_utf8(file, scratch)), file.name, scratch)


def _mapped_utf8(file: File, scratch: Scratch) -> mmap.mmap:
    """Copy the text to a scratch file as UTF-8, and map it. NaN, which Python writes for a gap, becomes empty text."""
    with file.text() as text, scratch.explaining_disk_errors(), BufferedWriter(scratch.file()) as copy:
        while block := text.read(BLOCK):
            copy.write(block.encode())
        copy.flush()
        document = mmap.mmap(copy.fileno(), 0)
    if document.find(b"NaN", 0) >= 0 or document.find(b"Infinity", 0) >= 0:
        for match in _NOT_A_NUMBER.finditer(document):
            if match[1]:
                document[match.start() : match.end()] = b'""'.ljust(len(match[1]))
    return document


def _parse_rows(file: File, document: mmap.mmap) -> Iterator[object]:
    """Yield each row of the document's array, parsed. Raise SourceError for invalid JSON."""
    try:
        top = msgspec.json.decode(document, type=_Array | dict[str, msgspec.Raw])
        if isinstance(top, dict):
            _refuse_repeated_keys(file, document, top)
        rows = top if isinstance(top, list) else _array_of_rows(file, top)
        for row in rows:
            yield _parse_row(row)
    except msgspec.DecodeError as error:
        raise _syntax_error(file, document, error) from None
    except (ValueError, RecursionError):
        raise file.fault(f"not valid JSON (a value is too long or too deeply nested). {TRUNCATION_FIX}") from None


def _refuse_repeated_keys(file: File, document: mmap.mmap, members: dict[str, msgspec.Raw]) -> None:
    """Refuse an object that has an array under a repeated key. Only the key's last value is among `members`."""
    kept = sum(key.count("[") + _count(b"[", memoryview(member)) for key, member in members.items())
    if _count(b"[", memoryview(document)) > kept:
        raise file.fault("the JSON object names a key twice, so some rows would be lost. Put them all in one array.")


def _count(character: bytes, text: memoryview) -> int:
    return sum(bytes(text[start : start + BLOCK]).count(character) for start in range(0, len(text), BLOCK))


def _array_of_rows(file: File, members: dict[str, msgspec.Raw]) -> _Array:
    """Choose the object's array whose first row has the most of the wanted columns."""
    arrays = {}
    for key, member in members.items():
        with suppress(msgspec.ValidationError):
            arrays[key] = msgspec.json.decode(member, type=_Array)
    scores = {key: _score(file, array) for key, array in arrays.items()}
    highest = max(scores.values(), default=0)
    best = [key for key, score in scores.items() if score == highest]
    if len(best) != 1:
        contents = f"several arrays ({', '.join(best[:5])})" if best else "no array"
        raise file.fault(f"the JSON holds {contents}. Make it an array of rows, or an object that holds one.")
    return arrays[best[0]]


def _score(file: File, array: _Array) -> int:
    """Rate an array as the table: one point for having rows, and one for each wanted column."""
    if not array:
        return 0
    first_row = _parse_row(array[0])
    if not isinstance(first_row, dict):
        return 1
    return 1 + wanted_names_in(list(first_row), file.wanted)


def _parse_row(text: msgspec.Raw) -> object:
    if len(text) > MAX_ROW_LENGTH:
        raise ValueError
    return json.loads(str(text, "utf-8"))


def _syntax_error(file: File, document: mmap.mmap, error: msgspec.DecodeError) -> SourceError:
    parts = _ERROR.fullmatch(str(error))
    assert parts
    end = int(parts["offset"] or len(document))  # An error without an offset is a document that ends too soon.
    reason = parts["reason"].lower()
    fix = TRUNCATION_FIX
    surrogate = _LONE_SURROGATE.search(document, 0, end + 1)
    if surrogate:  # msgspec's own words for it are misleading.
        end = surrogate.start()
        reason = f"{surrogate[0].decode()} is half of a character, as in an emoji that was cut"
        fix = "Remove it."
    return file.fault(f"not valid JSON ({reason}). {fix}", 1 + _count(b"\n", memoryview(document)[:end]))
