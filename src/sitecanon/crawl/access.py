"""How a crawl may reach a site."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sitecanon.errors import RuleError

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

    def __post_init__(self) -> None:
        if not (self.timeout > 0 and self.rate >= 0 and self.concurrency >= 1):
            raise RuleError("timeout must be above 0, rate at least 0 and concurrency at least 1.")
