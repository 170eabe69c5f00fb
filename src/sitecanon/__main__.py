"""The `sitecanon` program. What it sets holds for the whole process, so the library leaves it alone."""

import atexit
import gc
import os
import sys

from sitecanon.cli import main


class _NoPandas:
    @staticmethod
    def find_spec(name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name, name=name)


def run() -> None:
    # No command uses pandas or linear algebra, but Arrow imports the one wherever it is installed, and NumPy starts
    # threads for the other. With needless collections in imports and at exit, that outlasts a small build.
    sys.meta_path.insert(0, _NoPandas)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Each piece of a build needs as much memory as the last, so handing it back at once only costs page faults.
    os.environ.setdefault("MIMALLOC_PURGE_DELAY", "2000")
    bytes(12 * 2**20)  # glibc keeps freed blocks up to the size of the largest so far, below 32 MiB: mallopt(3).
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    main()


if __name__ == "__main__":
    run()
