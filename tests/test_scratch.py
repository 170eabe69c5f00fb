"""The scratch folders of runs that were killed, and of runs that are still at work."""

import subprocess
import sys

from sitecanon.scratch import Scratch
from tests.running import COMMAND, sitecanon
from tests.sites import ORIGIN, write_rules

SLOW = """
import sys

def rows():
    print("reading", flush=True)
    sys.stdin.read()
    yield {"slug": "a"}
"""


def test_a_later_run_removes_a_killed_runs_scratch_folder_and_no_other(tmp_path):
    (tmp_path / "slow.py").write_text(SLOW)
    (tmp_path / "urls.txt").write_text("/a\n")
    rules = write_rules(tmp_path, '[routes.a]\npaths = ["/{slug}"]\nsource = "a"\n[sources.a]\npython = "slow:rows"')
    (temp := tmp_path / "temp").mkdir()
    (own := temp / "sitecanon-notes").mkdir()

    def build_another():
        done = sitecanon("build", "urls.txt", "--origin", ORIGIN, "--out", "other", "--temp", temp, cwd=tmp_path)
        assert done.returncode == 0
        return set(temp.iterdir())

    with subprocess.Popen(
        [*COMMAND, "build", rules, "--temp", temp], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as slow:
        slow.stdout.readline()
        at_work = set(temp.iterdir())
        assert at_work > {own} and build_another() == at_work
        slow.kill()
    assert build_another() == {own}


def test_a_run_that_cannot_lock_keeps_its_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "fcntl", None)
    with Scratch(parent=tmp_path).folder() as unlocked:
        monkeypatch.undo()
        with Scratch(parent=tmp_path).folder():
            assert unlocked.is_dir()
