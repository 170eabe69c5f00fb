"""`make bench`, or `make bench ONLY="plain check"`. It prints the rows of the tables in docs/performance.md."""

import sys

from benchmarks import (
    answering,
    building,
    checking,
    comparing,
    crawling,
    folders,
    installing,
    reporting,
    serving,
    shapes,
    starting,
)

LONG = (building.huge, shapes.shapes_scale, crawling.crawl_scale, reporting.report)
"""These run only when they are named."""
BENCHMARKS = {
    function.__name__: function
    for function in (
        *(building.plain, building.small, building.hreflang, building.sqlite, building.postgres, building.django),
        *(building.scale, building.chinese, building.rebuild, shapes.shapes, shapes.images, shapes.video, shapes.hosts),
        *(shapes.chains, shapes.fixed, building.yoast, folders.folder, folders.git_dates),
        *(comparing.compare, starting.init),
        *(checking.check, checking.check_scale, checking.live, crawling.crawl, crawling.render),
        *(answering.decide, answering.resolve, answering.redirects, answering.nextjs, answering.start),
        *(serving.serve, installing.size),
        *LONG,
    )
}


def print_table(title, results):
    first = next(iter(results.values()))
    print(f"\n| {title} | Time | Memory or disk | Ratio |\n|---|--:|--:|--:|")
    for label, result in results.items():
        time = f"{result.seconds:.2f} s" if result.seconds > 0.01 else f"{result.seconds * 1e6:.1f} µs"
        space = result.peak_mib or result.disk_mib
        ratio = result.seconds / first.seconds if first.seconds else result.disk_mib / first.disk_mib
        cells = (label, time if result.seconds else "", f"{space:,.0f} MiB" if space else "", f"{ratio:.2f}")
        print(f"| {' | '.join(cells)} |", flush=True)


for name in sys.argv[1:] or [name for name, function in BENCHMARKS.items() if function not in LONG]:
    if name not in BENCHMARKS:
        sys.exit(f"There is no benchmark {name}. Choose from: {', '.join(BENCHMARKS)}.")
    print_table(BENCHMARKS[name].__doc__.splitlines()[0], BENCHMARKS[name]())
