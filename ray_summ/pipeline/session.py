"""Joins the Ray cluster if there is one. Otherwise starts a private Ray for the job."""

import json
import logging
import os
import secrets
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

from ray_summ.errors import UserError

_PACKAGE = Path(__file__).resolve().parents[1]
# Ray reads its token once in a process, so every private Ray that this one starts shares it.
_TOKEN = secrets.token_hex(32)
_QUIET: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}


def has_cluster() -> bool:
    """Whether `ray_session` would find Ray running. Does not import it."""
    return _initialised() or _cluster_address() is not None


@contextmanager
def ray_session(cpus: int | None = None) -> Iterator[None]:
    """Ray, with this package importable on its workers and its own logs off the console.

    `cpus` limits a private Ray; a cluster has what it has. A Ray that the caller has already
    initialised is left exactly as it is. What workers print stays in Ray's log folder.
    """
    if _initialised():
        yield
        return
    with ExitStack() as stack:
        address = _cluster_address()
        environment = _private_environment() if address is None else {}
        # Ray's C++ core writes to the console too, at level "error", about harmless things.
        environment["RAY_BACKEND_LOG_LEVEL"] = os.environ.get("RAY_BACKEND_LOG_LEVEL", "fatal")
        stack.enter_context(patch.dict(os.environ, environment))
        import ray.data

        _silence()
        stack.callback(ray.shutdown)
        with _muted():
            if address is None:
                _start(cpus)
            else:
                _join(address)
        yield


def _initialised() -> bool:
    return "ray" in sys.modules and sys.modules["ray"].is_initialized()


def _cluster_address() -> str | None:
    """RAY_ADDRESS, which `ray job submit` sets, or the cluster of this machine's `ray start`."""
    if address := os.environ.get("RAY_ADDRESS"):
        return None if address == "local" else address
    folder = os.environ.get("RAY_TMPDIR") or os.environ.get("TMPDIR") or "/tmp"
    try:
        address = Path(folder, "ray", "ray_current_cluster").read_text().strip()
        host, port = address.rsplit(":", 1)
        # The file outlives a cluster that crashed, and Ray would wait minutes for it.
        socket.create_connection((host.strip("[]"), int(port)), timeout=2).close()
    except (OSError, ValueError):
        return None
    return address


def _private_environment() -> dict[str, str]:
    paths = [str(_PACKAGE.parent), os.environ.get("PYTHONPATH")]
    return {
        # Despite its name, 0 binds Ray to 127.0.0.1 on Linux too.
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_USAGE_STATS_ENABLED": "0",
        # Without one, Ray writes ~/.ray/auth_token.
        "RAY_AUTH_TOKEN": os.environ.get("RAY_AUTH_TOKEN", _TOKEN),
        "PYTHONPATH": os.pathsep.join(filter(None, paths)),
    }


def _start(cpus: int | None) -> None:
    import ray

    with (
        # Ray read the variable at import, which may have come before it was set.
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        # With the dashboard off, this process is left with one task: usage statistics. Even with
        # those off it asks three cloud metadata addresses where it runs, and no option stops it.
        patch("ray._private.node.Node.start_api_server"),
    ):
        ray.init("local", num_cpus=cpus, include_dashboard=False, **_QUIET)


def _join(address: str) -> None:
    import ray

    if address.startswith(("http://", "https://")):
        raise UserError(
            f"RAY_ADDRESS is {address}, which takes submitted jobs. Put `ray job submit --` "
            "before this command, or set RAY_ADDRESS=local to run it on this machine."
        )
    # Workers get the driver's own code and model. Ray refuses a field that the job has set too.
    job = json.loads(os.environ.get("RAY_JOB_CONFIG_JSON_ENV_VAR", "{}")).get("runtime_env", {})
    code = {} if "py_modules" in job else {"py_modules": [str(_PACKAGE)]}
    try:
        ray.init(address, runtime_env=code, **_QUIET)
    except (ConnectionError, ray.exceptions.AuthenticationError) as error:
        raise UserError(f"Cannot join the Ray cluster at {address}: {error}") from error


def _silence() -> None:
    """Ray's libraries keep their log files and lose the console."""
    import ray.data

    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = context.print_on_execution_start = False
    for name in ("ray.data", "ray.train"):
        for handler in logging.getLogger(name).handlers:
            if isinstance(handler, logging.StreamHandler):
                handler.setLevel(logging.CRITICAL)


@contextmanager
def _muted() -> Iterator[None]:
    """The C++ core announces its log level on standard error as it starts."""
    console = os.dup(2)
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(console, 2)
        os.close(console)
