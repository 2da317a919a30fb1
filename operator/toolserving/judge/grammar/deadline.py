"""A limit on the time that the rules may take. Some compare every pair of branches, and a schema may be anyone's."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_AMPLE_SECONDS = 10
_deadline: ContextVar[float | None] = ContextVar("deadline", default=None)


@contextmanager
def within(seconds: float) -> Iterator[None]:
    """Raises TimeoutError from the first call of a function after that time, so that no rule has to look at a clock."""
    deadline = time.thread_time() + seconds

    def watch(_: object, event: str, __: object) -> None:
        if event == "call" and time.thread_time() > deadline:
            raise TimeoutError

    token, earlier = _deadline.set(deadline), sys.getprofile()
    sys.setprofile(watch)
    try:
        yield
    finally:
        sys.setprofile(earlier)
        _deadline.reset(token)


def time_left() -> float:
    deadline = _deadline.get()
    return _AMPLE_SECONDS if deadline is None else deadline - time.thread_time()
