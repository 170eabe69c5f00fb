"""The `sitecanon` program. What it sets holds for the whole process, so the library leaves it alone."""

import atexit
import gc
import os

from sitecanon.cli import main


def run() -> None:
    # No command uses linear algebra, but NumPy starts threads for it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Each piece of a build needs as much memory as the last, so handing it back at once only costs page faults.
    os.environ.setdefault("MIMALLOC_PURGE_DELAY", "300")
    bytes(12 * 2**20)  # glibc keeps freed blocks up to the size of the largest so far, below 32 MiB: mallopt(3).
    # Collections during imports and at exit would outlast a small build.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    main()


if __name__ == "__main__":
    run()
