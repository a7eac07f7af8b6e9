from dataclasses import dataclass

from judgeflip.stats.analysis import Tables
from judgeflip.stats.design import Cell, Design
from judgeflip.stats.gate import Gate

from ..evidence import Evidence
from ..runs import Manifest
from .examples import Example
from .summary import Summary


@dataclass(frozen=True)
class Content:
    """All that a report is made from."""

    tables: Tables
    design: Design
    evidence: Evidence
    manifest: Manifest
    summaries: list[Summary]
    caveats: list[str]
    gate: Gate | None
    examples: dict[Cell, list[Example]]
