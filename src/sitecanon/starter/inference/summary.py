"""What `init --sitemap` says of its draft."""

from collections.abc import Iterator, Sequence

from sitecanon.plurals import counted
from sitecanon.starter.inference.coverage import DraftCoverage, RouteCount
from sitecanon.starter.inference.routes import DraftRoute


def summary_lines(routes: Sequence[DraftRoute], coverage: DraftCoverage) -> Iterator[str]:
    counts = {route.name: coverage.routes.get(route.name, RouteCount()) for route in routes if not route.doubt}
    width = max(map(len, ["Route", *counts]))
    yield f"{'Route':{width}}  {'Explains':>10}  {'Would add':>10}"
    for name, count in counts.items():
        example = f"  such as {count.added_example}" if count.added_example else ""
        yield f"{name:{width}}  {count.explained:10,}  {count.added:10,}{example}"
    yield ""
    tenths = 1000 * coverage.explained // coverage.listed  # Rounded down, so that 100% means all.
    yield (
        f"The draft reproduces {coverage.explained:,} of the sitemap's {counted(coverage.listed, 'URL')}"
        f" ({tenths / 10:g}%), and adds {coverage.added:,}."
    )
    for route in routes:
        if route.doubt:
            yield f"Commented out: {route.name}. {route.doubt}"
    for missing in coverage.missing:
        yield f"Not reproduced: {counted(missing.count, 'URL')}, such as {missing.example}"
    others = coverage.listed - coverage.explained - sum(missing.count for missing in coverage.missing)
    if others:
        yield f"Not reproduced: {others:,} more"


def summary_json(routes: Sequence[DraftRoute], coverage: DraftCoverage) -> dict[str, object]:
    def route_json(route: DraftRoute) -> dict[str, object]:
        count = coverage.routes.get(route.name, RouteCount())
        return {
            "name": route.name,
            "table": route.table or None,
            "explained": count.explained,
            "added": count.added,
            "added_example": count.added_example,
            "commented_out": route.doubt or None,
        }

    return {
        "listed": coverage.listed,
        "explained": coverage.explained,
        "added": coverage.added,
        "routes": list(map(route_json, routes)),
        "missing": [{"count": missing.count, "example": missing.example} for missing in coverage.missing],
    }
