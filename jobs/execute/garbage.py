"""The garbage collector's pace, for processes that are ours alone."""

import gc


def collect_rarely() -> None:
    """With thousands of calls in flight, the default collector rescans them all many times a second."""
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)


def leave_the_rest() -> None:
    """Call it as the process ends. Python would otherwise scan every library's objects, only to free them."""
    gc.freeze()
