"""Whether a cluster can give the GPUs that are asked of it."""

from typing import Any

import ray

from .session import ClusterError


def gpus_now() -> float:
    return float(ray.cluster_resources().get("GPU", 0))


def refuse_impossible(name: str, gpus: float, replicas: int) -> None:
    """For a cluster that cannot grow."""
    if gpus > 1 and not gpus.is_integer():
        raise ClusterError(f"judge {name}: gpus must be a whole number, or a fraction of one")
    nodes = [node["Resources"].get("GPU", 0) for node in ray.nodes() if node["Alive"]]
    if gpus and sum(count // gpus if gpus >= 1 else count * int(1 / gpus) for count in nodes) < replicas:
        raise ClusterError(
            f"judge {name} needs {replicas} x {gpus:g} GPU, and there are {sum(nodes):g}; lower its replicas, gpus "
            "or tensor_parallel, or run it on the CPU with engine=transformers gpus=0"
        )


def await_places(pings: list[Any], name: str, seconds: float) -> None:
    """An autoscaling cluster may still find the GPUs; it gets this long."""
    _, pending = ray.wait(pings, num_returns=len(pings), timeout=seconds)
    if pending:
        raise ClusterError(
            f"judge {name}: {len(pending)} of {len(pings)} replicas found no GPUs within {seconds:g} s "
            f"(the cluster has {gpus_now():g}); add GPU nodes, ask for fewer, or raise cluster.wait"
        )
