"""A database's URL, taken apart so that its password can be kept out of every message."""

import re
from dataclasses import dataclass, field
from urllib.parse import quote, unquote

# The password runs to the last @, so that one with an unescaped @, / or # is never mistaken for a host.
_URL = re.compile(
    r"(?P<scheme>\w+)(?:\+\w+)?://(?:(?P<user>[^:/]*)(?::(?P<password>.*))?@)?"
    r"(?P<host>[^/?]*)(?:/(?P<name>[^?]*))?(?:\?(?P<query>.*))?",
    re.DOTALL,
)
_HOSTS = re.compile(r"(?:(?:\[[^\]]+\]|[^:,\[\]]*)(?::[0-9]{1,5})?(?:,|\Z))+")


@dataclass(frozen=True)
class Address:
    scheme: str
    name: str
    """The database, or SQLite's file."""
    host: str = ""
    """As written, with its port."""
    user: str = ""
    password: str = field(default="", repr=False)
    options: tuple[tuple[str, str], ...] = field(default=(), repr=False)

    @classmethod
    def parse(cls, url: str) -> "Address | None":
        found = _URL.fullmatch(url.strip())
        if not found or not _HOSTS.fullmatch(found["host"]):
            return None
        part = found.groupdict("")
        pairs = (option.partition("=") for option in part["query"].split("&") if option)
        return cls(
            scheme=part["scheme"].lower(),
            name=part["name"],
            host=part["host"],
            user=unquote(part["user"]),
            password=unquote(part["password"]),
            options=tuple((unquote(key), unquote(value)) for key, _, value in pairs),
        )

    def __str__(self) -> str:
        return self.name if self.scheme == "sqlite" else f"{self.scheme}://{self.host}/{self.name}"

    def without_secrets(self, message: str) -> str:
        secrets = [self.password, *(value for key, value in self.options if "pass" in key.lower())]
        for secret in filter(None, secrets):
            for form in (quote(secret, safe=""), secret):
                message = re.sub(rf"(?<![A-Za-z0-9]){re.escape(form)}(?![A-Za-z0-9])", "***", message)
        return message
