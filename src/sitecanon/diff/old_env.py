"""`--old-env`: the variables that only the old rules get, and the check that those rules use each of them."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager

from sitecanon.errors import RuleError, SourceError, suggest
from sitecanon.rules.model import Rules
from sitecanon.sources.sql.drivers import database_of
from sitecanon.sources.sql.postgresql import PostgreSQL
from sitecanon.sources.sql.url import DatabaseUrl

_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
_CERTIFICATES = ("SSL_CERT_FILE", "SSL_CERT_DIR")
_LIBPQ_FILES = ("PGSERVICEFILE", "PGSYSCONFDIR")


class OldEnv:
    """The variables for the old rules alone. No message holds one of their values."""

    def __init__(self, given: Mapping[str, str]) -> None:
        """Check the variables, and lay them over a copy of the environment. Raises RuleError for a bad one."""
        if not isinstance(given, Mapping):
            raise RuleError('old_env: it is not a mapping. Write it as {"NAME": "value"}.')
        for position, (name, value) in enumerate(given.items(), 1):
            if not (isinstance(name, str) and re.fullmatch(r"[A-Za-z_]\w*", name)):
                raise RuleError(
                    f"--old-env: pair {position} does not start with a variable's name. Write NAME=VALUE, with only"
                    " letters, digits and _ in the name."
                )
            if not isinstance(value, str) or "\0" in value:
                raise RuleError(f"--old-env: the value of pair {position} is not text. Give a string with no NUL.")
        self.given = dict(given)
        self.environment = {**os.environ, **given}

    def require_used(self, used: Collection[str]) -> None:
        """Raise RuleError for a name that is not among the `used`, since both sides would then read the same."""
        for position, name in enumerate(self.given, 1):
            if name not in used:
                # A password that holds "=" passes for a pair where its name was forgotten.
                shown = name if name.isupper() else f"the name of pair {position}"
                fix = suggest(name, used, "Correct the name, or leave it out.")
                raise RuleError(f"--old-env: OLD never uses {shown}, so it would change nothing. {fix}")

    @contextmanager
    def hiding_values(self) -> Iterator[None]:
        """Make an error about the old rules say `${NAME}` where it would quote a value."""
        try:
            yield
        except (RuleError, SourceError) as error:
            if not self.given:
                raise
            raise type(error)(f"OLD, with --old-env: {self._without_values(str(error))}") from None

    def _without_values(self, message: str) -> str:
        for name, value in sorted(self.given.items(), key=lambda pair: -len(pair[1])):
            if value:
                message = re.sub(rf"(?<![A-Za-z0-9]){re.escape(value)}(?![A-Za-z0-9])", f"${{{name}}}", message)
        return message

    def may_affect(self, rules: Rules, source: str) -> bool:
        """Tell whether the variables may change a source's rows, although they leave its definition as it is."""
        if not self.given:
            return False
        return bool(rules.sources[source].python) or not self.given.keys().isdisjoint(client_variables(rules, source))


def client_variables(rules: Rules, name: str) -> set[str]:
    """Name the variables that a source's HTTP or database client reads by itself."""
    source = rules.sources[name]
    if source.api:
        return {*_PROXIES, *map(str.lower, _PROXIES), *_CERTIFICATES}
    database = database_of(rules, name, ())
    if database is None or database.url.scheme == "sqlite":
        return set()
    if isinstance(database, PostgreSQL):
        return {*_CERTIFICATES, *_libpq_variables(database.url)}
    return set(_CERTIFICATES)


def _libpq_variables(url: DatabaseUrl) -> set[str]:
    """Name the variables that libpq reads. It ignores one whose setting the URL has."""
    from psycopg import pq

    in_url = {
        "dbname": url.name,
        "host": url.host.partition(":")[0],
        "port": re.search(r":[0-9]+\Z", url.host),
        "user": url.user,
        "password": url.password,
        **dict(url.options),
    }
    unset = [option for option in pq.Conninfo.get_defaults() if not in_url.get(option.keyword.decode())]
    return {*_LIBPQ_FILES, *(option.envvar.decode() for option in unset if option.envvar)}
