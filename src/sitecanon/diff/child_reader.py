"""Reading sources in a process that has an environment of its own.

Drivers read the environment of their process, and a `python` source's module reads it once, when it is imported.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import pyarrow as pa

from sitecanon.errors import RuleError, SitecanonError, SourceError, describe
from sitecanon.rules.model import Rules
from sitecanon.sources.snapshot import Snapshot

_START = "import sys; sys.path[:] = sys.argv[2:]; from sitecanon.diff.child_reader import work; work(sys.argv[1])"
_OUTCOME = "outcome.pickle"


@dataclass(frozen=True)
class SavedSource:
    """The rows of one source, in an Arrow file."""

    file: Path
    columns: list[str]

    def batches(self) -> Iterator[pa.RecordBatch]:
        with pa.OSFile(str(self.file)) as file:
            yield from pa.ipc.open_stream(file)


@dataclass(frozen=True)
class Reading:
    """What the process read."""

    sources: dict[str, SavedSource]
    variables: frozenset[str]
    """The variables that the code of `python` sources asked for."""


def read_in_child(rules: Rules, environment: Mapping[str, str], folder: Path) -> Reading:
    """Save the sources that the rules use in a new `folder`, from a process that has `environment`."""
    folder.mkdir()
    command = [sys.executable, "-c", _START, str(folder), *sys.path]
    try:
        process = subprocess.run(command, input=pickle.dumps(rules), env=environment, check=False)
    except OSError as error:
        raise SourceError(f"{rules.name}: cannot start a process to read the sources: {error.strerror}.") from None
    if process.returncode or not (folder / _OUTCOME).exists():
        raise SourceError(
            f"{rules.name}: the process that read the sources ended early, with status {process.returncode}."
            " Check the free memory and disk, and that no `python` source exits."
        )
    outcome: Reading | SitecanonError = pickle.loads((folder / _OUTCOME).read_bytes())
    if isinstance(outcome, SitecanonError):
        raise outcome
    return outcome


def work(folder: str) -> None:
    """Read the sources of the rules on standard input, as the child, and leave a `Reading` or an error in `folder`."""
    outcome: Reading | SitecanonError
    try:
        outcome = _read(pickle.load(sys.stdin.buffer), Path(folder))
    except RuleError as error:
        outcome = RuleError(str(error))
    except Exception as error:
        outcome = SourceError(describe(error))
    except KeyboardInterrupt:  # The parent reports it.
        return
    Path(folder, _OUTCOME).write_bytes(pickle.dumps(outcome))


def _read(rules: Rules, folder: Path) -> Reading:
    """Save the `python` sources last, so that only the variables that their code asks for are recorded."""
    imported = {name: source for name, source in rules.sources.items() if source.python}
    others = {name: source for name, source in rules.sources.items() if not source.python}
    saved = _save(replace(rules, sources=others), folder / "other")
    variables = _record_variables()
    saved |= _save(replace(rules, sources=imported), folder / "imported")
    return Reading(saved, frozenset(variables))


def _save(rules: Rules, folder: Path) -> dict[str, SavedSource]:
    """Save the rows of each source in use as text, in a new `folder`."""
    folder.mkdir()
    saved = {}
    with Snapshot(rules, {}).opened() as snapshot:
        for number, name in enumerate(snapshot.names):
            source = SavedSource(folder / f"{number}.arrow", snapshot.columns(name))
            schema = pa.schema(dict.fromkeys(source.columns, pa.string()))
            with pa.ipc.new_stream(str(source.file), schema) as writer:
                for batch in snapshot.batches(name):
                    writer.write_batch(batch.cast(schema))
            saved[name] = source
    return saved


def _record_variables() -> set[str]:
    """Give a set that gains the name of each variable that Python code reads from now on."""
    names = set()

    class RecordingEnviron(os._Environ[str]):
        def __getitem__(self, name: str) -> str:
            names.add(name)
            return super().__getitem__(name)

    os.environ.__class__ = RecordingEnviron  # Modules may already hold the object itself.
    return names
