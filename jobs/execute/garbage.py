"""The garbage collector's pace. With thousands of calls in flight, it rescans them all many times a second."""

import contextlib
import gc
from collections.abc import Iterator

_RARELY = (50_000, 20, 100)


def collect_rarely() -> None:
    """For a process that is ours alone."""
    gc.freeze()
    gc.set_threshold(*_RARELY)


@contextlib.contextmanager
def collecting_rarely() -> Iterator[None]:
    """For a caller's process, which gets its own pace back."""
    before = gc.get_threshold()
    gc.set_threshold(*_RARELY)
    try:
        yield
    finally:
        if before != _RARELY:  # else another thread's audit set it, and puts it back
            gc.set_threshold(*before)


def leave_the_rest() -> None:
    """Call it as the process ends. Python would otherwise scan every library's objects, only to free them."""
    gc.freeze()
