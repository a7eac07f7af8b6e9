"""Start or join Ray."""

from .session import ClusterError, ray_session

__all__ = ["ClusterError", "ray_session"]
