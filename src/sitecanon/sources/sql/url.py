"""A database's URL, taken apart so that its password can be kept out of every message."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from urllib.parse import quote, unquote

from sitecanon.errors import suggest

_SERVER = r"(?:\[[^\]]+\]|[^:,\[\]/?@=]*)(?::[0-9]{1,5})?"
# A password may hold an unescaped @, / or #, so it runs to the last @ before the query. Only where the URL cannot be
# read so does it hold a ? too. An @ in the query, as in ?user=me@corp, is the option's.
_URL = re.compile(
    r"(?P<scheme>\w+)(?:\+\w+)?://(?:(?P<login>[^?]*)@||(?P<odd_login>[^/?]*:.*?)@)"
    rf"(?P<host>{_SERVER}(?:,{_SERVER})*)(?:/(?P<name>[^?]*))?(?:\?(?P<query>[^@=]*(?:=.*)?))?",
    re.DOTALL,
)
_POOL_OPTIONS = ("connection_limit", "pool_timeout", "socket_timeout", "statement_cache_size", "pgbouncer")
"""Prisma's settings for its own connection pool, which mean nothing to a server."""


@dataclass(frozen=True)
class DatabaseUrl:
    scheme: str
    name: str
    """The database, or SQLite's file."""
    host: str = ""
    """The host as written, with its port."""
    user: str = ""
    password: str = field(default="", repr=False)
    options: tuple[tuple[str, str], ...] = field(default=(), repr=False)

    @classmethod
    def parse(cls, url: str) -> "DatabaseUrl | None":
        """Take a URL apart. Return None if it does not have the form of a database's URL."""
        match = _URL.fullmatch(url.strip())
        if not match:
            return None
        parts = match.groupdict("")
        if "=" in parts["name"] and not parts["scheme"].lower().startswith("sqlite"):  # Options that lack their "?".
            return None
        user, _, password = (parts["login"] or parts["odd_login"]).partition(":")
        pairs = (option.partition("=") for option in parts["query"].split("&") if option)
        return cls(
            scheme=parts["scheme"].lower(),
            name=parts["name"],
            host=parts["host"],
            user=unquote(user),
            password=unquote(password),
            options=tuple((unquote(key), unquote(value)) for key, _, value in pairs if key not in _POOL_OPTIONS),
        )

    def check_names(self, known: Collection[str]) -> None:
        """Raise ValueError for an unknown option. A name that is no plain word may be part of a password."""
        for name, _ in self.options:
            if name in known:
                continue
            is_plain_option = re.fullmatch("[a-zA-Z_-]{1,30}", name) and dict(self.options)[name]
            shown = f' "{name}"' if is_plain_option else ""
            raise ValueError(f"unknown option{shown}. {suggest(name, known, 'Remove it.')}")

    def __str__(self) -> str:
        return self.name if self.scheme == "sqlite" else f"{self.scheme}://{self.host}/{self.name}"

    def without_secrets(self, message: str) -> str:
        secrets = [self.password, *(value for key, value in self.options if "pass" in key.lower())]
        for secret in filter(None, secrets):
            for form in (quote(secret, safe=""), secret):
                message = re.sub(rf"(?<![A-Za-z0-9]){re.escape(form)}(?![A-Za-z0-9])", "***", message)
        return message
