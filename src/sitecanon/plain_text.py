"""Keeping a stranger's text plain in a terminal and in Markdown."""

MAX_COMMENT_LENGTH = 60_000
"""GitHub refuses a comment of more than 65,536 characters."""

_MAX_SPAN_LENGTH = 300


def printable(text: str) -> str:
    """Escape control characters, so that a text cannot move the cursor, start a line or turn it around."""
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def code_span(text: str) -> str:
    """Put text in a Markdown code span, in which it cannot be markup or a mention."""
    line = printable(" ".join(text.replace("`", "%60").split()))
    if len(line) > _MAX_SPAN_LENGTH:
        line = line[:_MAX_SPAN_LENGTH] + "…"
    return f"`{line}`"
