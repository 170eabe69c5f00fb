"""Locks that the system releases when their process dies."""


def lock_exclusively(descriptor: int) -> None:
    """Lock an open file or folder until it is closed. Raises BlockingIOError if another run holds the lock.

    Windows raises ImportError. filelock cannot lock a folder, and may use a kind of lock that other runs do not see.
    """
    import fcntl

    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
