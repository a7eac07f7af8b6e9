"""Put work on each node of a cluster."""

from collections.abc import Callable
from typing import Any, TypeVar

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

T = TypeVar("T")


def round_the_nodes(count: int) -> list[NodeAffinitySchedulingStrategy]:
    """Places for actors, which move if their node dies. SPREAD may pile up actors that reserve nothing."""
    nodes = sorted((node for node in ray.nodes() if node["Alive"]), key=lambda node: node["Resources"].get("GPU", 0))
    return [NodeAffinitySchedulingStrategy(nodes[index % len(nodes)]["NodeID"], soft=True) for index in range(count)]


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
