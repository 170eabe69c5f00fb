"""The settings that one serialized option holds."""

import re
from dataclasses import dataclass

from sitecanon.errors import RuleError
from sitecanon.starter.wordpress.serialized import Array, unserialize


@dataclass(frozen=True)
class Settings:
    """A PHP array. A setting that is missing, or has another type, reads as empty."""

    values: Array

    @classmethod
    def parse(cls, text: str, place: str) -> "Settings":
        """Read a serialized array. Raises RuleError, which names `place`, if it is damaged."""
        try:
            value = unserialize(text) if text else {}
        except ValueError as error:
            raise RuleError(
                f"--wordpress: {place} is damaged: {error}. A search and replace in a dump does that."
                " Restore it, or save those settings again in WordPress."
            ) from None
        return cls(value if isinstance(value, dict) else {})

    def text(self, key: str) -> str:
        value = self.values.get(key)
        return value if isinstance(value, str) else ""

    def is_on(self, key: str) -> bool:
        return self.text(key) not in ("", "0", "off", "false")

    def nested(self, key: str) -> "Settings":
        value = self.values.get(key)
        return Settings(value if isinstance(value, dict) else {})

    def texts(self) -> list[str]:
        """List the array's scalars, without their keys."""
        return [value for value in self.values.values() if isinstance(value, str)]

    def ids(self, key: str) -> list[int]:
        """Read a list of ids, which may be an array or a text such as `4, 8`."""
        text = self.text(key) or " ".join(self.nested(key).texts())
        return sorted({int(digits) for digits in re.findall("[0-9]{1,20}", text)})
