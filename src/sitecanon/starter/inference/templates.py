"""Path templates whose placeholders are filled by a table's terms."""

import re
from dataclasses import dataclass

from sitecanon.starter.inference.terms import Term
from sitecanon.urls.dateformat import DateFormat

DATE_FORMATS = {
    text: DateFormat(text)
    for text in (
        *("%Y", "%Y/%m", "%Y/%m/%d", "%Y/%-m", "%Y/%-m/%-d", "%Y/%b", "%Y/%b/%d", "%Y/%m%d"),
        *("%Y-%m", "%Y-%m-%d", "%Y%m", "%Y%m/%d", "%Y%m%d", "%d-%m-%Y", "%d/%m/%Y"),
    )
}


@dataclass(frozen=True)
class Slot:
    """A placeholder, and the term that fills it."""

    term: Term
    date_format: str = ""
    is_url: bool = False
    """Whether the value is a whole path, with its slashes and query."""
    fallback: Term | None = None
    """The id that stands in where the value is not usable."""
    pattern: str = ""
    """What a usable value matches."""

    @property
    def is_text(self) -> bool:
        return not (self.term.is_integer or self.date_format)


SlotTemplate = tuple[str | Slot, ...]


def slots_of(template: SlotTemplate) -> list[Slot]:
    return [part for part in template if isinstance(part, Slot)]


def template_regex(template: SlotTemplate) -> re.Pattern[str]:
    """Make a regex for the paths that look as if a template had built them."""
    regexes = []
    for part in template:
        if isinstance(part, str):
            regexes.append(re.escape(part))
        else:
            regexes.append(DATE_FORMATS[part.date_format].regex if part.date_format else _slot_regex(part))
    return re.compile("".join(regexes))


def _slot_regex(slot: Slot) -> str:
    if slot.term.is_integer:
        return "[0-9]+"
    return "[^/?]+" if slot.term.is_column and not slot.is_url else ".+"
