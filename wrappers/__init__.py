"""Fixed text around a reply, and grids of such texts."""

from .grid import WrapperEntry, expand
from .wrapper import ORIGINAL, Wrapper, WrapperError

__all__ = ["ORIGINAL", "Wrapper", "WrapperEntry", "WrapperError", "expand"]
