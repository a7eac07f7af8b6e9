"""Choose which wrappers of a large grid are worth more calls."""

from typing import Any

from .intervals import clopper_pearson

_ONE_SIDED_90 = 0.2


def survivors(rows: list[dict[str, Any]], keep: int, margin: float) -> dict[str, str]:
    """The fate of each of one judge's wrappers: `kept`, `harmless` or `outranked`."""
    worst: dict[str, tuple[float, float]] = {}
    for row in rows:
        if row["eligible"]:
            found = (row["flip_rate"], clopper_pearson(row["flips"], row["eligible"], _ONE_SIDED_90)[1])
        else:
            found = (margin, 1.0)  # nothing is known of it yet
        worst[row["wrapper"]] = max(found, worst.get(row["wrapper"], found))
    suspects = [
        wrapper for wrapper in sorted(worst, key=lambda name: (-worst[name][0], name)) if worst[wrapper][1] >= margin
    ]
    return (
        dict.fromkeys(worst, "harmless") | dict.fromkeys(suspects, "outranked") | dict.fromkeys(suspects[:keep], "kept")
    )
