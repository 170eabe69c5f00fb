"""Counts in messages."""


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """Write a count with its noun, as in "1 URL" or "1,200 URLs". `plural` is for a noun that takes more than an s."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {plural or noun + 's'}"
