"""Keep a gate from passing on answers that are not all there, or may not be the judge's as it is today."""

import dataclasses
from collections.abc import Collection

from judgeflip.stats.gate import Gate

from ..storage.verdicts import VerdictSource


def with_doubts(gate: Gate | None, doubts: list[str]) -> Gate | None:
    return gate and dataclasses.replace(gate, doubts=gate.doubts + doubts)


def with_doubts_about_answers(
    gate: Gate | None, source: VerdictSource, judges: Collection[str], max_unscored: float
) -> Gate | None:
    """`judges` are those that the gate is about."""
    if gate is None:
        return None
    doubts = ["the run is incomplete"] if source.shortfalls else []
    for name, share in source.shares_without_rows().items():
        if name in judges and share > max_unscored:
            doubts.append(f"{name} has no row for {share:.1%} of a class of the table's replies")
    for manifest in source.manifests:
        # A stated age is the user's own word, and a gated audit reuses only its own answers.
        on_a_spot_check = manifest.checks and manifest.audit.store_max_age is None and not manifest.audit.is_gated
        for name, judge in manifest.judges.items():
            if name not in judges:
                continue
            if len(judge.served) > 1:
                doubts.append(f"{name} was not one model throughout: {', '.join(sorted(judge.served))} answered")
            if on_a_spot_check and judge.remote and judge.reused:
                doubts.append(
                    f"{name} rests on {judge.reused:,} answers reused after a spot check, which can miss a change; "
                    "audit it with store_max_age=0, or with the gate"
                )
    return with_doubts(gate, list(dict.fromkeys(doubts)))
