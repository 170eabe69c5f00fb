"""How a crawl may reach a site."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from sitecanon.errors import RuleError
from sitecanon.formats.exclusions import read_exclusions
from sitecanon.formats.robots import AgentRules

TIMEOUT = 15.0
RATE = 20.0
CONCURRENCY = 4


@dataclass(frozen=True, repr=False)
class Access:
    via: str | None
    allow_hosts: Sequence[str]
    headers: Mapping[str, str] | None = None
    timeout: float = TIMEOUT
    rate: float = RATE
    concurrency: int = CONCURRENCY
    map_origins: Sequence[str] = ()
    """The origins that a redirect map names. They may be requested, but the user did not give `headers` for them."""
    via_host: Literal["site", "own"] | None = None
    exclude: Sequence[str] = ()
    staging: bool = False
    """Set aside a robots.txt rule or a noindex that closes a whole site."""
    render: bool = False

    def __post_init__(self) -> None:
        if not (self.timeout > 0 and self.rate >= 0 and self.concurrency >= 1):
            raise RuleError("timeout must be above 0, rate at least 0 and concurrency at least 1.")
        if self.via_host and not (self.via and self.via_host in ("site", "own")):
            raise RuleError('--via-host is "site" or "own", and needs --via.')

    @property
    def allowed_origins(self) -> list[str]:
        """The `allow_hosts` as URLs."""
        return [host if "://" in host else f"https://{host}" for host in self.allow_hosts]

    @cached_property
    def exclusions(self) -> AgentRules:
        """The rules that forbid what `exclude` matches."""
        return read_exclusions(self.exclude)
