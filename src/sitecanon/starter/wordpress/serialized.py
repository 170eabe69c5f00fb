"""Reading what PHP's `serialize` writes, as WordPress stores its options."""

from io import BytesIO

Array = dict[str, "Value"]
"""A PHP array. Its keys are text, even where PHP's are integers."""
Value = str | Array
"""A scalar is the text that PHP would cast it to, so true is "1", and false and null are empty."""


def unserialize(text: str) -> Value:
    """Read one serialized value. An object gives its properties. Raises ValueError if the text is damaged."""
    try:
        return _read_value(BytesIO(text.encode()))
    except (RecursionError, OverflowError):
        raise ValueError("it is too large") from None


def _read_value(stream: BytesIO) -> Value:
    match stream.read(2):
        case b"N;":
            return ""
        case b"b:":
            return "1" if _read_until(stream, b";") == b"1" else ""
        case b"i:" | b"d:":
            return _read_until(stream, b";").decode()
        case b"r:" | b"R:":  # A reference to an earlier value, which no setting that matters here is.
            _read_until(stream, b";")
            return ""
        case b"s:":
            return _read_string(stream, b";")
        case b"a:":
            return _read_array(stream)
        case b"O:":
            _read_string(stream, b":")
            return _read_array(stream)
    raise ValueError(f"no value starts before byte {stream.tell()}")


def _read_string(stream: BytesIO, end: bytes) -> str:
    length = int(_read_until(stream, b":"))  # In bytes, not characters.
    _expect(stream, b'"')
    content = stream.read(length)
    _expect(stream, b'"' + end)
    return content.decode(errors="replace")


def _read_array(stream: BytesIO) -> Array:
    length = int(_read_until(stream, b":"))
    _expect(stream, b"{")
    array = {}
    for _ in range(length):
        key = _read_value(stream)
        array[str(key)] = _read_value(stream)
    _expect(stream, b"}")
    return array


def _read_until(stream: BytesIO, end: bytes) -> bytes:
    content = b""
    for byte in iter(lambda: stream.read(1), b""):
        if byte == end:
            return content
        content += byte
    raise ValueError("it is cut off")


def _expect(stream: BytesIO, expected: bytes) -> None:
    if stream.read(len(expected)) != expected:
        raise ValueError(f"{expected.decode()} is missing before byte {stream.tell()}")
