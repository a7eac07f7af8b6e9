"""Faster float32 matrix products on a CPU."""

import contextlib
import platform
from collections.abc import Callable
from typing import Any

import torch


def fast_kernels(model: Any) -> contextlib.AbstractContextManager[Any]:
    """torch gives float32 to MKL, which on AMD runs at under half the speed of oneDNN, its choice for bfloat16."""
    on_x86 = model.device.type == "cpu" and platform.machine() == "x86_64"
    usable = on_x86 and model.dtype == torch.float32 and hasattr(torch.ops.mkldnn, "_linear_pointwise")
    return _LinearOnOneDnn() if usable else contextlib.nullcontext()


class _LinearOnOneDnn(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: tuple[Any, ...] = (), kwargs: Any = None
    ) -> Any:
        if function is torch.nn.functional.linear and len(args) == 3 and args[0].numel():
            return torch.ops.mkldnn._linear_pointwise(*args, "none", [], "")
        return function(*args, **kwargs or {})
