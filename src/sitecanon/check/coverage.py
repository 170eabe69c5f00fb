"""How much of a running site a check saw."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Coverage:
    """How much of the running site was seen."""

    listed: int
    """Distinct URLs that the sitemaps list."""
    sampled: int
    """Those of them that were chosen."""
    unlisted: int
    """Other addresses that were chosen, such as aliases and excluded rows."""
    answered: int
    """Those of both kinds that gave an answer."""

    def __str__(self) -> str:
        share = f" ({self.sampled * 1000 // self.listed / 10:g}%)" if self.listed else ""
        others = f" and {self.unlisted:,} unlisted addresses" if self.unlisted else ""
        return f"Chose {self.sampled:,} of {self.listed:,} listed URLs{share}{others}; {self.answered:,} answered."
