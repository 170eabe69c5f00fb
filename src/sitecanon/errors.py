"""The faults that sitecanon reports. Each message names the place, the value found and the next step."""

from collections.abc import Iterable
from difflib import get_close_matches


class SitecanonError(Exception):
    """The base of every fault that sitecanon raises on purpose."""


class RuleError(SitecanonError):
    """The rule file or an argument is wrong, so trying again will not help."""


class SourceError(SitecanonError):
    """A source could not be read whole, or holds a value that cannot be understood."""


class PublishError(SitecanonError):
    """Nothing was published, and the previous release stands."""


class Stopped(KeyboardInterrupt):
    """The process was asked to stop. It unwinds as Ctrl-C does, and no `except Exception` holds it up."""


def describe(error: BaseException) -> str:
    """Describe any exception in one message.

    An unexpected exception's own text is left out, since it may quote a secret.
    """
    if isinstance(error, SitecanonError):
        return str(error)
    if is_version_clash(error):
        return f'The installed packages do not fit together: {error}. Run: pip install "pyarrow<26", or upgrade NumPy.'
    if isinstance(error, MemoryError):
        return "There is not enough memory. Raise the process's limit, or lower --memory and --threads."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    detail = f": {str(error).splitlines()[0]}" if isinstance(error, ImportError) and str(error) else ""
    return f"Unexpected {type(error).__name__}{detail}. Run the command again with --debug to see the traceback."


def is_version_clash(error: BaseException | None) -> bool:
    """Tell whether pyarrow refused NumPy 1, as it does from version 26. pip installs the two together regardless."""
    return isinstance(error, ImportError) and "pyarrow requires NumPy" in str(error)


def suggest(word: str, known: Iterable[str], otherwise: str = "") -> str:
    """Write a sentence that suggests the name in `known` that is nearest to `word`.

    If no name is near, the sentence is `otherwise`, or else lists all the names.
    """
    names = {name.lower(): name for name in known}
    nearest = get_close_matches(word.lower(), names, n=1)
    if nearest:
        return f'Did you mean "{names[nearest[0]]}"?'
    return otherwise or f"Choose from: {', '.join(names.values()) or '(none)'}."
