"""Ask every node of a cluster the same question."""

from collections.abc import Callable
from typing import Any, TypeVar

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

T = TypeVar("T")


def on_every_node(question: Callable[..., T], *args: Any) -> dict[str, T]:
    """The answer of each node, by its address. A node that dies meanwhile is left out."""
    task = ray.remote(num_cpus=0)(question)
    asked = {
        node["NodeManagerAddress"]: task.options(
            scheduling_strategy=NodeAffinitySchedulingStrategy(node["NodeID"], soft=False)
        ).remote(*args)
        for node in ray.nodes()
        if node["Alive"]
    }
    answers = {}
    for address, reference in asked.items():
        try:
            answers[address] = ray.get(reference)
        except (ray.exceptions.TaskUnschedulableError, ray.exceptions.NodeDiedError):
            continue
    return answers
