"""What the sitemap reader gives: entries, runs of regular entries, and defects."""

from dataclasses import dataclass
from enum import StrEnum, auto
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from numpy import intp
    from numpy.typing import NDArray

XML_SPACE = " \t\r\n"


@dataclass(slots=True)
class Element:
    name: str
    """Bare in the root's namespace, and with its usual prefix in an extension's, as in `image:loc`."""
    attributes: dict[str, str]
    children: list["Element"]
    pieces: list[str]

    @property
    def text(self) -> str:
        return "".join(self.pieces).strip(XML_SPACE)

    def find_all(self, name: str) -> list["Element"]:
        return [child for child in self.children if child.name == name]

    def find_text(self, name: str) -> str | None:
        """Give the text of the first child with that name."""
        for child in self.children:
            if child.name == name:
                return child.text
        return None


class Entry(NamedTuple):
    """One page of a sitemap, or one sitemap of an index."""

    line: int
    loc: str
    """Empty where the entry has none."""
    lastmod: str | None = None
    alternates: tuple[tuple[str, str], ...] = ()
    """Each hreflang link's code and URL."""
    element: Element | None = None
    """None in a list or a table."""


class RegularRun(NamedTuple):
    """Entries that are so regular that `regular.read_regular` can read them without an XML parser."""

    xml: bytes
    first_line: int
    line_breaks: "NDArray[intp]"
    """The position of each in `xml`."""


class DefectKind(StrEnum):
    MALFORMED = auto()
    UNKNOWN_FORMAT = auto()
    NAMESPACE = auto()
    ENCODING = auto()
    OVERSIZED = auto()
    NO_LOC = auto()
    FIELD = auto()
    NO_HREFLANG = auto()
    IMAGE = auto()
    IMAGE_COUNT = auto()
    VIDEO = auto()
    NEWS = auto()


class Defect(NamedTuple):
    """A way in which a file or an entry departs from its format."""

    kind: DefectKind
    detail: str = ""
    line: int | None = None


class Unreadable(Exception):
    """A defect that ends the reading."""

    def __init__(self, kind: DefectKind, detail: str, line: int | None = None) -> None:
        super().__init__(detail)
        self.defect = Defect(kind, detail, line)


Record = Entry | RegularRun | Defect
