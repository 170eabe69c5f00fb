"""What the English names of tables and columns suggest, and names for what a draft writes."""

import re
from collections.abc import Collection
from functools import lru_cache

# Patterns for whole names, in snake case.
LASTMOD = r"(date_|last_)?(updated?|modified|changed)(_at|_on|_date|_time)?|lastmod"
HIDING = (
    r"(is_)?(draft|hidden|private|deleted|trashed|removed|archived|disabled|banned|suspended|spam|unlisted|no_?index)"
    r"|(login|registration)_required|members_only"
)
SHOWING = r"(is_)?(published|public|visible|active|enabled|live|approved|indexable)"
DELETED = r"(deleted|discarded|trashed|removed|archived|banned|suspended)_(at|on)"
STATUS = r"(post_)?(status|state|visibility)"
PUBLICATION_TIME = r"(pub|publish|published|publication|go_live)(_at|_on|_date|_time)|published|date_published"
EXPIRY_TIME = r"(expire|expires|expiry|unpublish)(_at|_on|_date|_time)"
PAGE_PASSWORD = r"(post|page)_password"
PRIVATE = r"(\w+_)?(e_?mail|pass|password|passwd|pwd|token|secret|api_?key|phone)(_\w+)?"
# Patterns for the values of a status.
PUBLISHED = r"publish(ed)?|public|active|live|online"
UNPUBLISHED = r"draft|pending|private|hidden|deleted|trash(ed)?|unpublished|inactive"


@lru_cache(maxsize=2**14)
def snake_case(name: str) -> str:
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name)
    return re.sub(r"\W+", "_", words).strip("_").lower()


def is_named(name: str, pattern: str) -> bool:
    return bool(re.fullmatch(pattern, snake_case(name)))


def last_word(name: str) -> str:
    return snake_case(name).rpartition("_")[2]


def link_subject(column: str) -> str | None:
    """Give what a column such as `author_id`, `id_author` or `parent` refers to. Give None for any other name."""
    match = re.fullmatch("(.+)_(?:id|uuid)|id_(.+)|(parent)", snake_case(column))
    return "".join(match.groups("")) if match else None


def stem(word: str) -> str:
    """Cut a lower-case word down to what its singular and its plural share."""
    return re.sub("(ies|y|e?s|e)$", "", word)


def free_name(wanted: str, taken: Collection[str], fallback: str) -> str:
    """Make a name of ASCII letters, digits and underscores, with a number after it if the name is taken."""
    base = re.sub("[^a-z0-9_]", "", snake_case(wanted))[:60].strip("_") or fallback
    name = base
    number = 1
    while name in taken:
        number += 1
        name = f"{base}_{number}"
    return name
