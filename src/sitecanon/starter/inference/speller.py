"""Writing a frame's values as a decoded path holds them."""

import re
from dataclasses import dataclass
from datetime import tzinfo
from functools import lru_cache

from sitecanon.starter.inference.tables import LONG_TEXT, SampledValue
from sitecanon.starter.inference.templates import DATE_FORMATS, Slot, SlotTemplate
from sitecanon.starter.inference.terms import Frame
from sitecanon.starter.inference.times import local_time
from sitecanon.urls.cells import MAX_ID
from sitecanon.urls.columns import is_digits
from sitecanon.urls.encoding import decode_stored, trim

_ORIGIN = re.compile(r"\Ahttps?://[^/]+")


@dataclass(frozen=True)
class Speller:
    frame: Frame
    zone: tzinfo
    is_lower_case: bool
    """Whether no listed URL has a capital, so that the site may lower its values."""

    def path(self, template: SlotTemplate, row: int) -> str | None:
        pieces = [part if isinstance(part, str) else self.piece(part, row) for part in template]
        return "".join(filter(None, pieces)) if all(pieces) else None

    def paths(self, template: SlotTemplate) -> list[str | None]:
        """Build each row's path."""
        return [self.path(template, row) for row in range(len(self.frame.rows))]

    def piece(self, slot: Slot, row: int) -> str | None:
        return self.spell(slot, self.frame.columns[slot.term][row]) or self._fallback_piece(slot, row)

    def spell(self, slot: Slot, value: SampledValue) -> str | None:
        if not value or value == LONG_TEXT:
            return None
        if slot.date_format:
            moment = local_time(value, self.zone)
            piece = DATE_FORMATS[slot.date_format].write(moment) if moment else ""
        elif slot.term.is_integer:
            return value if is_digits(value) and 0 < int(value) <= MAX_ID else None
        elif slot.is_url:
            piece = _ORIGIN.sub("", _decoded(value))
        elif slot.fallback and (is_digits(value) or not re.fullmatch(slot.pattern or ".+", trim(value))):
            return None
        else:
            piece = _decoded(value).strip("/")
        return piece.lower() if self.is_lower_case else piece

    def _fallback_piece(self, slot: Slot, row: int) -> str | None:
        return self.piece(Slot(slot.fallback), row) if slot.fallback else None


@lru_cache(maxsize=2**16)
def _decoded(value: str) -> str:
    return decode_stored(trim(value))
