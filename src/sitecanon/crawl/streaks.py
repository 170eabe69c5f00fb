"""Leaving alone a host that keeps failing: it is down, or it wants no more requests."""

from collections import defaultdict

from sitecanon.crawl.server import UNDECIDED, Failure, describe_failure
from sitecanon.net import NetError, Response

FAILURES_IN_A_ROW = 20


class FailureStreaks:
    def __init__(self) -> None:
        self._by_root: dict[str, list[Failure]] = defaultdict(list)

    def note(self, root: str, result: Response | NetError) -> Failure | None:
        """Count the result of one request to a host, and describe it if it is a failure."""
        if isinstance(result, Response) and result.status not in UNDECIDED:
            self._by_root[root].clear()
            return None
        failure = describe_failure(result)
        self._by_root[root].append(failure)
        return failure

    def reason_to_skip(self, root: str) -> Failure | None:
        streak = self._by_root[root]
        if len(streak) < FAILURES_IN_A_ROW:
            return None
        last = streak[-1]
        return last._replace(reason=f"not requested, after {FAILURES_IN_A_ROW} failures in a row ({last.reason})")
