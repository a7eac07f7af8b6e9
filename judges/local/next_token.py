"""The next token's probabilities after each of many prompts, on transformers."""

import copy
import inspect
from collections.abc import Iterator, Sequence
from typing import Any

import torch

from .kernels import fast_kernels
from .packing import Pack, packs, shared_length

_MIN_CACHED_PREFIX = 16
_WINDOWS = ("sliding_window", "attention_chunk_size")


class NextToken:
    def __init__(self, model: Any) -> None:
        self._model = model
        self._pack_size = 2048 if model.device.type == "cuda" else 512
        config = model.config.get_text_config()
        # A tree mask replaces the model's own, which is the same only within its attention window.
        self._window = min([window for name in _WINDOWS if (window := getattr(config, name, None))] + [8192])
        # transformers is renaming this argument.
        self._cache_keyword = "cache" if "cache" in inspect.signature(model.forward).parameters else "past_key_values"
        self._prefix: tuple[list[int], Any] = ([], None)
        self.packs_prompts = self._packing_agrees()

    def logprobs(self, prompts: list[list[int]], tokens: list[int]) -> Iterator[list[tuple[int, list[float]]]]:
        """After each forward pass: (a prompt's index, the log-probability of each of `tokens`)."""
        packed = [index for index, prompt in enumerate(prompts) if self.packs_prompts and len(prompt) < self._window]
        if packed:
            for found in self._packed([prompts[index] for index in packed], tokens):
                yield [(packed[index], row) for index, row in found]
        for index in sorted(set(range(len(prompts))) - set(packed)):
            yield [(index, self.plain(prompts[index], tokens))]

    @torch.inference_mode()  # type: ignore[untyped-decorator]
    def plain(self, prompt: list[int], tokens: list[int]) -> list[float]:
        logits = self._model(self._tensor([prompt]), use_cache=False, logits_to_keep=1).logits
        return _pick(logits[0, -1:], tokens)[0]

    def _packed(self, prompts: list[list[int]], tokens: list[int]) -> Iterator[list[tuple[int, list[float]]]]:
        common = min(shared_length(min(prompts), max(prompts)), min(map(len, prompts)) - 1)
        common = common if common >= _MIN_CACHED_PREFIX and len(prompts) > 1 else 0
        for pack in packs([prompt[common:] for prompt in prompts], self._pack_size):
            yield list(zip(pack.prompts, self._forward(pack, prompts[0][:common], tokens), strict=True))

    @torch.inference_mode()  # type: ignore[untyped-decorator]
    def _forward(self, pack: Pack, prefix: list[int], tokens: list[int]) -> list[list[float]]:
        order = torch.arange(len(pack.tokens), device=self._model.device)
        visible = (order[None, :] <= order[:, None]) & (order[:, None] < self._tensor(pack.subtree_ends())[None, :])
        mask = torch.zeros(len(order), len(prefix) + len(order), dtype=self._model.dtype, device=order.device)
        mask[:, len(prefix) :].masked_fill_(~visible, torch.finfo(mask.dtype).min)
        with fast_kernels(self._model):
            logits = self._model(
                self._tensor([pack.tokens]),
                attention_mask=mask[None, None],
                position_ids=self._tensor([pack.depths]) + len(prefix),
                use_cache=bool(prefix),
                logits_to_keep=self._tensor(pack.last_tokens),
                **{self._cache_keyword: self._cache_of(prefix)},
            ).logits
        return _pick(logits[0], tokens)

    def _cache_of(self, prefix: list[int]) -> Any:
        if not prefix:
            return None
        if self._prefix[0] != prefix:
            from transformers import DynamicCache

            cache = DynamicCache()  # made without the config, so no layer drops keys outside its window
            self._model(self._tensor([prefix]), use_cache=True, logits_to_keep=1, **{self._cache_keyword: cache})
            self._prefix = (prefix, cache)
        return copy.deepcopy(self._prefix[1])

    def _packing_agrees(self) -> bool:
        """Recurrent layers and ALiBi ignore a tree mask or positions; such models take the plain path."""
        stem = list(range(20, 20 + _MIN_CACHED_PREFIX + 2))
        prompts = [[*stem, *range(50, 80)], [*stem, *range(50, 60), 41, 42], [*stem, 90, 91, 92]]
        tokens = list(range(20, 60))
        try:
            packed = dict(row for rows in self._packed(prompts, tokens) for row in rows)
        except (TypeError, ValueError, RuntimeError, AttributeError, IndexError):
            return False
        plain = torch.tensor([self.plain(prompt, tokens) for prompt in prompts])
        gap = (torch.tensor([packed[index] for index in range(len(prompts))]) - plain).abs().mean()
        return bool(gap < (1e-3 if self._model.dtype == torch.float32 else 0.25))

    def _tensor(self, values: Sequence[Any] | Any) -> Any:
        return torch.as_tensor(values, device=self._model.device)


def _pick(logits: Any, tokens: list[int]) -> list[list[float]]:
    picked: list[list[float]] = logits.float().log_softmax(-1)[:, tokens].tolist()
    return picked
