"""Join the hreflang links of a folder's pages into sets that every member carries whole."""

from collections.abc import Iterator, Mapping

from sitecanon.urls.hreflang import X_DEFAULT, code_fault, spell_code

Links = tuple[tuple[str, str], ...]
"""The code and the URL of each link."""


def joined_sets(pages: Mapping[str, Links], root: str, warnings: list[str]) -> dict[str, Links]:
    """Find the hreflang set of each of the listed `pages` that has one.

    As for Google, two pages are versions of each other when each names the other. A link to a page under `root` that
    is not listed is dropped. A link beyond `root` cannot be confirmed, so it is kept.
    """
    sets: dict[str, Links] = {}
    faults: dict[str, list[str]] = {}
    for members in _linked_both_ways(pages):
        links = _valid_links(members, pages, root, faults)
        versions = {url for code, url in links if code != X_DEFAULT}
        codes = {code for code, _ in links}
        if len(codes) < len(links):
            faults.setdefault("Versions of one page give one code to several URLs.", []).extend(members)
        elif len(versions) > 1:
            ordered = tuple(sorted(links, key=lambda link: (link[0] == X_DEFAULT, link)))
            sets |= dict.fromkeys(versions & members, ordered)
    for fault, urls in faults.items():
        warnings.append(f"hreflang links of {len(set(urls)):,} pages, such as {min(urls)}, are left out. {fault}")
    return sets


def _valid_links(
    members: set[str], pages: Mapping[str, Links], root: str, faults: dict[str, list[str]]
) -> set[tuple[str, str]]:
    """Collect the links of a set's members that may be listed. Add the pages with a faulty link to `faults`."""
    links = set()
    for page in members:
        for written_code, url in pages[page]:
            code = spell_code(written_code)
            fault = None if code == X_DEFAULT else code_fault(code)
            allowed_targets = pages if code == X_DEFAULT else members
            if fault:
                faults.setdefault(fault, []).append(page)
            elif url in allowed_targets or not f"{url}/".startswith(root):
                links.add((code, url))
            elif url in pages:
                faults.setdefault("The page that they name does not link back.", []).append(page)
    return links


def _linked_both_ways(pages: Mapping[str, Links]) -> Iterator[set[str]]:
    """Yield each group of pages that are joined by links in both directions."""

    def versions(page: str) -> list[str]:
        return [url for code, url in pages.get(page, ()) if code.lower() != X_DEFAULT]

    seen: set[str] = set()
    for start, links in pages.items():
        if not links or start in seen:
            continue
        members = {start}
        waiting = [start]
        while waiting:
            page = waiting.pop()
            new = {other for other in versions(page) if other not in members and page in versions(other)}
            members |= new
            waiting += new
        seen |= members
        yield members
