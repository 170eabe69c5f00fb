import subprocess
import sys

from tests.running import ROOT


def test_every_test_file_is_collected():
    """pytest silently skips folders with names such as `build` and `dist`."""
    command = [sys.executable, "-m", "pytest", "--collect-only", "-qq", "-m", "", "-p", "no:cacheprovider"]
    listing = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    collected = {line.partition(":")[0] for line in listing.splitlines()}
    written = {file.relative_to(ROOT).as_posix() for file in (ROOT / "tests").rglob("test_*.py")}
    assert {name for name in written - collected if "node_modules" not in name} == set()
