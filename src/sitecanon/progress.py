"""How long work tells its caller where it is."""

from collections.abc import Callable

Progress = Callable[[str, int, int | None], None]
"""Called with the stage's name, the units done so far, and the total where it is known."""


def quiet(stage: str, done: int, total: int | None) -> None:
    """Ignore progress, for a caller who is not watching."""
