"""Pack prompts into prefix trees, so that one forward pass computes each shared token once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray


def shared_length(first: Sequence[int], second: Sequence[int]) -> int:
    size = min(len(first), len(second))
    differ = np.flatnonzero(np.asarray(first[:size]) != np.asarray(second[:size]))
    return int(differ[0]) if len(differ) else size


@dataclass
class Pack:
    """A prefix tree in depth-first order."""

    tokens: list[int] = field(default_factory=list)
    depths: list[int] = field(default_factory=list)
    prompts: list[int] = field(default_factory=list)
    """The index of each prompt in this pack."""
    last_tokens: list[int] = field(default_factory=list)
    """Where in `tokens` each of them ends."""
    _ends: dict[int, int] = field(default_factory=dict)
    _path: list[int] = field(default_factory=list)

    def add(self, index: int, prompt: Sequence[int], shared: int) -> None:
        """`shared` tokens of it are those of the prompt added before."""
        start = len(self.tokens)
        self._ends.update(dict.fromkeys(self._path[shared:], start))
        self._path[shared:] = range(start, start + len(prompt) - shared)
        self.tokens += prompt[shared:]
        self.depths += range(shared, len(prompt))
        self.prompts.append(index)
        self.last_tokens.append(self._path[-1])

    def subtree_ends(self) -> NDArray[np.int64]:
        """Token j is visible to token i when j <= i < ends[j]."""
        ends = np.full(len(self.tokens), len(self.tokens))
        ends[list(self._ends)] = list(self._ends.values())
        return ends


def packs(prompts: Sequence[Sequence[int]], size: int) -> Iterator[Pack]:
    """Packs of about `size` tokens. Sorting puts prompts that share a prefix side by side."""
    pack, previous = Pack(), prompts[0][:0]
    for index in sorted(range(len(prompts)), key=lambda index: list(prompts[index])):
        prompt = prompts[index]
        shared = shared_length(previous, prompt)
        new = len(prompt) - shared
        # A prompt that is mostly in the pack already may overfill it: starting afresh would cost more.
        if pack.tokens and len(pack.tokens) + new > (size * 2 if shared > new else size):
            yield pack
            pack, shared = Pack(), 0
        pack.add(index, prompt, shared)
        previous = prompt
    yield pack
