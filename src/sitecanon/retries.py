"""The one way to try again: stamina, with exponential backoff."""

import logging
from collections.abc import Callable
from typing import ParamSpec, TypeVar

import stamina

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

# With no handler at all, Python prints stamina's bare event name to standard error at each retry.
logging.getLogger("stamina").addHandler(logging.NullHandler())


def with_retries(
    function: Callable[_Arguments, _Result],
    on: type[Exception] | Callable[[BaseException], bool | float],
    attempts: int,
    growth: float = 2,
) -> Callable[_Arguments, _Result]:
    """Wrap a function, or a coroutine function, so that it is called again after an exception.

    `on` is the exception's class, or a test of it that may give the seconds to wait. Otherwise the first wait is about
    0.2 s, and each next one is `growth` times as long. stamina logs the function's arguments, so keep secrets out of
    their repr.
    """
    retry = stamina.retry(
        on=on, attempts=attempts, timeout=None, wait_initial=0.2, wait_jitter=0.2, wait_exp_base=growth
    )
    return retry(function)
