"""Join the hreflang links of a folder's pages into sets that every member carries whole."""

from collections.abc import Iterator, Mapping

from sitecanon.urls.hreflang import X_DEFAULT, code_fault, spell_code

Links = tuple[tuple[str, str], ...]
"""The code and the URL of each link."""


def joined_sets(pages: Mapping[str, Links], root: str, warnings: list[str]) -> dict[str, Links]:
    """The set of each of the listed `pages` that has one.

    As for Google, two pages are versions of each other when each names the other. A link to a page under `root` that
    is not listed is dropped. A link beyond `root` cannot be confirmed, so it is kept.
    """
    sets: dict[str, Links] = {}
    faults: dict[str, list[str]] = {}
    for members in _linked_both_ways(pages):
        links = set[tuple[str, str]]()
        for page, code, url in ((own, spell_code(code), url) for own in members for code, url in pages[own]):
            if code != X_DEFAULT and (fault := code_fault(code)):
                faults.setdefault(fault, []).append(page)
            elif url in (pages if code == X_DEFAULT else members) or not f"{url}/".startswith(root):
                links.add((code, url))
            elif url in pages:
                faults.setdefault("The page that they name does not link back.", []).append(page)
        versions = {url for code, url in links if code != X_DEFAULT}
        if len(dict(links)) < len(links):
            faults.setdefault("Versions of one page give one code to several URLs.", []).extend(members)
        elif len(versions) > 1:
            ordered = tuple(sorted(links, key=lambda link: (link[0] == X_DEFAULT, link)))
            sets |= dict.fromkeys(versions & members, ordered)
    for fault, found in faults.items():
        warnings.append(f"hreflang links of {len(set(found)):,} pages, such as {min(found)}, are left out. {fault}")
    return sets


def _linked_both_ways(pages: Mapping[str, Links]) -> Iterator[set[str]]:
    def versions(page: str) -> list[str]:
        return [url for code, url in pages.get(page, ()) if code.lower() != X_DEFAULT]

    seen: set[str] = set()
    for start in (page for page, links in pages.items() if links and page not in seen):
        members, waiting = {start}, [start]
        while waiting:
            page = waiting.pop()
            new = {other for other in versions(page) if other not in members and page in versions(other)}
            members |= new
            waiting += new
        seen |= members
        yield members
