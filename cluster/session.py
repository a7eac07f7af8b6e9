"""The one place where Ray is started."""

import logging
import os
import secrets
import socket
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest import mock

_QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Under `uv run`, Ray would upload the working directory, .env included.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0",
}
_EMBEDDED = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # despite its name: listen on loopback only
    "VLLM_NO_USAGE_STATS": "1",
    "VLLM_HOST_IP": "127.0.0.1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
}
# Ray reads its token once per process, so every embedded session must use the same one.
_TOKEN = secrets.token_hex(32)


class ClusterError(ValueError):
    """The cluster cannot be reached, or cannot do what was asked."""


@contextmanager
def ray_session(address: str | None = None) -> Iterator[Path | None]:
    """Use the caller's Ray session, else join `address`, else start a private Ray.

    Yields the file that takes Ray's log, or None in the caller's session, which is left running.
    """
    if "ray" in sys.modules and sys.modules["ray"].is_initialized():
        yield None
        return
    with ExitStack() as stack:
        stack.enter_context(_environment(_QUIET if address else _QUIET | _EMBEDDED | _own_token()))
        import ray
        from ray._private import auto_init_hook

        # A thread that outlives the session would call a plain ray.init() at its next use of Ray, so this stays off.
        auto_init_hook.enable_auto_connect = False
        log = Path(stack.enter_context(tempfile.TemporaryDirectory()), "ray.log")
        stack.callback(ray.shutdown)
        with _logging_to(log):
            if address:
                _join(address)
            else:
                _start_embedded()
            yield log


@contextmanager
def ray_kept_private() -> Iterator[None]:
    """A Ray node started in here asks no cloud metadata address who hosts it, and posts no usage notice."""
    from ray._private.accelerators import tpu
    from ray._private.node import Node

    # The API server runs even without a dashboard, and does both. patch.object raises if Ray renames
    # one of these, so a change cannot pass unnoticed.
    with (
        _environment(_QUIET),
        mock.patch.object(Node, "start_api_server"),
        mock.patch.object(tpu, "_get_tpu_metadata", return_value=None),
    ):
        yield


def _start_embedded() -> None:
    import ray
    from ray._private import ray_constants
    from ray._private.node import Node

    with (
        ray_kept_private(),
        mock.patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),  # if Ray was imported before
        # One machine needs no autoscaler, and its workers' logs stay in their files.
        mock.patch.object(Node, "start_monitor"),
        mock.patch.object(Node, "start_log_monitor"),
    ):
        ray.init(
            "local", include_dashboard=False, log_to_driver=False, _system_config={"enable_metrics_collection": False}
        )


def _join(address: str) -> None:
    import ray

    if address != "auto":
        host, _, port = address.rpartition(":")
        if "://" in address or not port.isdigit():
            raise ClusterError(f"cluster.address must be HOST:PORT of the head, or auto; got {address}")
        try:
            # Ray itself retries a dead address for minutes.
            socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
        except OSError as error:
            raise ClusterError(f"no Ray cluster answers at {address}: {error}") from None
    try:
        ray.init(address, log_to_driver=False)
    except ray.exceptions.AuthenticationError:
        raise ClusterError(
            f"the cluster at {address} needs its token: set RAY_AUTH_TOKEN or RAY_AUTH_TOKEN_PATH to it"
        ) from None
    except (ConnectionError, RuntimeError) as error:
        raise ClusterError(f"cannot join the Ray cluster at {address}: {error}") from None


def _own_token() -> dict[str, str]:
    """A token for this process alone, unless the user has one; Ray would write one to their home."""
    has_token = {"RAY_AUTH_TOKEN", "RAY_AUTH_TOKEN_PATH"} & os.environ.keys()
    return {} if has_token or Path("~/.ray/auth_token").expanduser().exists() else {"RAY_AUTH_TOKEN": _TOKEN}


@contextmanager
def _environment(values: dict[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


@contextmanager
def _logging_to(file: Path) -> Iterator[None]:
    """Send Ray's records to a file instead of the terminal."""
    handler = logging.FileHandler(file, encoding="utf-8")
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))

    def log_lines(message: dict[str, list[str]], **_: object) -> None:
        logging.getLogger("ray").warning("\n".join(message["lines"]))

    with (
        # Each of Ray's libraries adds a console handler of this class when it is imported.
        mock.patch("ray._private.log.PlainRayHandler.emit", lambda _, record: handler.handle(record)),
        mock.patch("ray._private.worker.print_to_stdstream", log_lines),  # a node's news of retries and deaths
    ):
        try:
            yield
        finally:
            handler.close()
