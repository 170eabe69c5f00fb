"""`make bench`, or `make bench ONLY="plain check"`. It prints the rows of the tables in docs/performance.md."""

import compileall
import sys

import sitecanon
from benchmarks import answering, building, checking, comparing, crawling, folders, reporting, shapes, starting

LONG = (building.huge, shapes.shapes_scale, crawling.crawl_scale, reporting.report)
"""These run only when they are named."""
BENCHMARKS = {
    function.__name__: function
    for function in (
        *(building.plain, building.hreflang, building.sqlite, building.postgres, building.django),
        *(building.scale, building.chinese, building.rebuild, shapes.shapes, shapes.images, shapes.video, shapes.hosts),
        *(shapes.chains, shapes.fixed, building.yoast, folders.folder, folders.git_dates),
        *(comparing.compare, starting.init),
        *(checking.check, checking.check_scale, checking.live, crawling.crawl, crawling.render),
        *(answering.decide, answering.resolve, answering.redirects, answering.nextjs, answering.start),
        *LONG,
    )
}

compileall.compile_dir(sitecanon.__path__[0], quiet=1)  # As pip does for an installed package.
for name in sys.argv[1:] or [name for name, function in BENCHMARKS.items() if function not in LONG]:
    if name not in BENCHMARKS:
        sys.exit(f"There is no benchmark {name}. Choose from: {', '.join(BENCHMARKS)}.")
    results = BENCHMARKS[name]()
    first = next(iter(results.values()))
    print(f"\n| {BENCHMARKS[name].__doc__.splitlines()[0]} | Time | Peak memory | Ratio |\n|---|--:|--:|--:|")
    for label, result in results.items():
        time = f"{result.seconds:.2f} s" if result.seconds > 0.01 else f"{result.seconds * 1e6:.1f} µs"
        memory = f"{result.peak_mib:,.0f} MiB" if result.peak_mib else ""
        print(f"| {label} | {time} | {memory} | {result.seconds / first.seconds:.2f} |", flush=True)
