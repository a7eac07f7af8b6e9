"""Wrap a partition's replies, and lay out the trials on those forms."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from judgeflip.wrappers import ORIGINAL, Wrapper

from ..load.sample import Array


@dataclass(frozen=True)
class Forms:
    """Some replies under one wrapper, and the trials on them."""

    name: str
    prefix_length: int
    replies: Array
    """The index of each form's reply."""
    texts: pa.Array
    form: Array
    frame: Array
    repeat: Array


def originals(responses: pa.Array, frames: int, repeats: int) -> Forms:
    everywhere = np.ones((frames, len(responses)), bool)
    return Forms(ORIGINAL, 0, np.arange(len(responses)), responses, *_trials(everywhere, [repeats] * frames))


def wrapped(wrapper: Wrapper, responses: pa.Array, wanted: Array, repeats: list[int]) -> Forms:
    """`wanted[frame, reply]` says which replies get the wrapper under each frame; `repeats` is by frame."""
    replies = np.flatnonzero(wanted.any(0))
    bodies = responses.take(replies)
    texts = wrapper.apply(bodies)
    if wrapper.count_intact(texts, bodies) != len(bodies):
        raise AssertionError(f"the wrapper {wrapper.name} changed a reply's body")
    return Forms(wrapper.name, len(wrapper.prefix), replies, texts, *_trials(wanted[:, replies], repeats))


def _trials(wanted: Array, repeats: list[int]) -> tuple[Array, Array, Array]:
    """First scorings come first, so that a judge's first calls are on different replies."""
    scored = np.arange(max(repeats))[:, None, None] < np.array(repeats)[None, :, None]
    repeat, frame, form = np.nonzero(scored & wanted[None])
    return form.astype(np.int32), frame.astype(np.int32), repeat.astype(np.int16)
