"""How much of a running site a check saw."""

from dataclasses import dataclass, field
from typing import Literal

from sitecanon.plurals import counted

Mode = Literal["live", "crawl", "moved", "verify"]

INTERRUPTED = "it was interrupted"


@dataclass(frozen=True)
class Coverage:
    listed: int
    """Distinct URLs that the sitemaps list."""
    sampled: int
    """Those of them that were chosen."""
    unlisted: int
    """Other addresses that were chosen, such as aliases, excluded rows and the targets of links."""
    answered: int
    """Those of both kinds that gave an answer."""
    aliases: int = 0
    """For `verify`, the aliases and old addresses that the rows have. For a sample it is estimated from the sample."""
    aliases_sampled: int = 0
    """Those of them that were chosen. They count as `unlisted` too."""
    cut_short: str | None = None
    """Why the check ended before it had seen all that it set out to see."""
    mode: Mode = "live"
    scope: tuple[str, ...] = ()
    """The folders that were checked, as URLs."""
    via: str | None = field(default=None, compare=False)
    """The origin to which every request went."""
    via_host: str | None = None
    """Whose `Host` those requests had: the `site`'s, or that server's `own`."""
    excluded: tuple[str, ...] = ()
    """The patterns of `--exclude`."""
    set_aside: tuple[str, ...] = ()
    """What closes the site, and was ignored for `--staging`."""
    rendered: bool = False
    refused_hosts: tuple[str, ...] = ()
    """The hosts from which rendered pages asked for scripts, styles or data, and that were not named."""

    @property
    def interrupted(self) -> bool:
        return self.cut_short == INTERRUPTED

    @property
    def gap(self) -> str | None:
        """Why the check did not see every page that it could have, as a clause. None where it did."""
        if self.cut_short:
            return self.cut_short.partition(", so ")[0]  # What follows is about the check's own findings.
        return "it was of a sample" if self.sampled < self.listed and not self.excluded else None

    @property
    def notes(self) -> list[str]:
        """Sentences on how the site was seen, where that was not plainly."""
        notes = []
        if self.via:
            site_hosts = ", ".join(dict.fromkeys(folder.split("/")[2] for folder in self.scope))
            host = site_hosts if self.via_host == "site" else self.via.partition("://")[2]
            notes.append(f"Every request went to {self.via}, with Host: {host}.")
        if self.excluded:
            orphans = " If a link leads there, no page is called an orphan." if self.mode == "crawl" else ""
            notes.append(f"Left out by --exclude: {', '.join(self.excluded)}.{orphans}")
        if self.set_aside:
            notes.append(f"Set aside by --staging: {'; '.join(self.set_aside)}.")
        if self.refused_hosts:
            notes.append(f"Pages were rendered without {', '.join(self.refused_hosts)}. See --allow-host.")
        return notes

    @property
    def counts(self) -> str:
        """A sentence or two on how many URLs were requested."""
        if not self.listed and self.mode == "crawl":
            found = counted(self.unlisted, "address", "addresses")
            return f"No sitemap lists these pages. Following links led to {found}; {self.answered:,} answered."
        if not self.listed and self.mode == "moved":
            found = counted(self.unlisted, "address", "addresses")
            return f"The old URLs of the map and their redirects are {found}; {self.answered:,} answered."
        unlisted = counted(self.unlisted, "unlisted address", "unlisted addresses")
        others = f" and {unlisted}" if self.unlisted else ""
        chosen = f"{self.sampled:,} of {self.listed:,} listed URLs{_share(self.sampled, self.listed)}"
        text = f"Chose {chosen}{others}; {self.answered:,} answered."
        if self.aliases:
            total = f"{'about ' if self.aliases_sampled < self.aliases else ''}{self.aliases:,}"
            share = _share(self.aliases_sampled, self.aliases)
            text += f" Among them are {self.aliases_sampled:,} of {total} aliases and old addresses{share}."
        return text

    def __str__(self) -> str:
        return f"{self.counts} The crawl was cut short, because {self.cut_short}." if self.cut_short else self.counts


def _share(part: int, whole: int) -> str:
    return f" ({part * 1000 // whole / 10:g}%)" if whole else ""
