"""Running the command in a process of its own, forked from one that has imported the libraries.

Those imports take longer than most commands. The manual's blocks, and tests that use `COMMAND`, start from nothing.
"""

import multiprocessing
import os
import runpy
import sys
import tempfile
from pathlib import Path

_FORKS = multiprocessing.get_context("forkserver")
_LIBRARIES = [
    *(f"sitecanon.site.{name}" for name in ("facade", "url_list", "verification")),
    *("sitecanon.pages.site", "sitecanon.publish.folder_publisher", "sitecanon.render.draft", "pandas"),
]
_FORKS.set_forkserver_preload([*_LIBRARIES, __name__])


def run_forked(args, env, cwd, timeout):
    """The exit status, standard output and standard error."""
    with tempfile.TemporaryDirectory() as folder:
        files = Path(folder, "stdout"), Path(folder, "stderr")
        process = _FORKS.Process(target=_run, args=(args, env, cwd, files))
        process.start()
        process.join(timeout)
        if process.is_alive():
            process.kill()
            raise TimeoutError(args)
        return process.exitcode, *(file.read_text() for file in files)


def _run(args, env, cwd, files):
    for descriptor, file in enumerate(files, start=1):
        os.dup2(os.open(file, os.O_WRONLY | os.O_CREAT), descriptor)
    os.environ.clear()
    os.environ.update(env)
    os.chdir(cwd)
    sys.argv[1:] = args
    runpy.run_module("sitecanon", run_name="__main__")
