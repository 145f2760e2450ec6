"""Joins the Ray cluster if there is one. Otherwise starts a private Ray for the job."""

import logging
import os
import platform
import secrets
import socket
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

from packaging.version import Version

from ray_summ.errors import UserError
from ray_summ.pipeline.cluster import ray_internals
from ray_summ.pipeline.cluster.ray_internals import Versions
from ray_summ.system.cores import available_cores
from ray_summ.system.signals import handlers_preserved, signals_deferred
from ray_summ.system.user_code import copy_code

OLDEST_RAY = "2.48"
_PACKAGE = Path(__file__).resolve().parents[2]
# Ray reads its token once in a process, so every private Ray that this one starts shares it.
_TOKEN = secrets.token_hex(32)
_QUIET: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
_OR_HERE = "Or set RAY_ADDRESS=local to run the job on this machine alone."


def has_cluster() -> bool:
    """Whether `ray_session` would find Ray running. Does not import it."""
    return _initialised() or _cluster_address() is not None


@contextmanager
def ray_session(
    cpus: int | None = None, *, training: bool = False, classes: Sequence[str] = ()
) -> Iterator[None]:
    """Ray, with this package importable on its workers and its own logs off the console.

    `classes` may name a user's own, as package.module:Class, whose code they then get too.

    `cpus` limits a private Ray; a cluster has what it has. A Ray that the caller has already
    initialised is left exactly as it is. What workers print stays in Ray's log folder. Signals
    mean what they meant to this process before.
    """
    with ExitStack() as stack:
        stack.enter_context(handlers_preserved())
        if not _initialised():
            stack.enter_context(_connected(cpus, classes))
        if training:
            # The default since Ray 2.51. It is read when Ray Train is imported.
            stack.enter_context(patch.dict(os.environ, RAY_TRAIN_V2_ENABLED="1"))
            stack.enter_context(ray_internals.without_sigint_handler())
        yield


@contextmanager
def _connected(cpus: int | None, classes: Sequence[str]) -> Iterator[None]:
    address = _cluster_address()
    environment = _private_environment() if address is None else {}
    # Ray's C++ core writes to the console too, at level "error", about harmless things.
    environment["RAY_BACKEND_LOG_LEVEL"] = os.environ.get("RAY_BACKEND_LOG_LEVEL", "fatal")
    with patch.dict(os.environ, environment), TemporaryDirectory() as scratch:
        _silence()
        try:
            if address is None:  # Ray gives its workers this process's folder and PYTHONPATH.
                _start(cpus)
            else:
                _join(address, [_PACKAGE, *copy_code(classes, Path(scratch))])
            yield
        finally:
            _stop()


def _initialised() -> bool:
    return "ray" in sys.modules and sys.modules["ray"].is_initialized()


def _cluster_address() -> str | None:
    """RAY_ADDRESS, which `ray job submit` sets, or the cluster of this machine's `ray start`."""
    if address := os.environ.get("RAY_ADDRESS"):
        return None if address == "local" else address
    try:
        address = ray_internals.address_file().read_text().strip()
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
        # Ray warns on the console at four times this many workers. Training alone needs eight.
        "RAY_worker_maximum_startup_concurrency": str(max(available_cores(), 4)),
        "PYTHONPATH": os.pathsep.join(filter(None, paths)),
    }


def _start(cpus: int | None) -> None:
    # Stopped halfway, Ray would lose track of the processes that it has started.
    with signals_deferred(), ray_internals.on_loopback_only():
        _init("local", num_cpus=cpus or available_cores(), include_dashboard=False)


def _join(address: str, code: Sequence[Path]) -> None:
    import ray

    _refuse_url(address)
    ours = Versions(ray.__version__, platform.python_version())
    try:
        theirs = ray_internals.cluster_versions(address) or ours
    except TimeoutError:
        raise UserError(
            f"No Ray cluster answers at {address}. RAY_ADDRESS takes the address that "
            f"`ray start --head` printed, usually with port 6379. {_OR_HERE}"
        ) from None
    if theirs.ray != ours.ray:
        raise _mismatch(address, theirs, ours)
    # Workers get the driver's own code and model. Ray refuses a field that the job has set too.
    has_code = "py_modules" in ray_internals.submitted_runtime_env()
    try:
        _init(
            address,
            runtime_env={} if has_code else {"py_modules": list(map(str, code))},
        )
    except (ConnectionError, RuntimeError, ray.exceptions.RayError) as error:
        if theirs != ours:  # How far Python may differ is for Ray to say: it has a setting.
            raise _mismatch(address, theirs, ours) from error
        raise UserError(
            f"Cannot join the Ray cluster at {address}: {str(error) or 'it refused'}\n"
            f"This process has {ours}. It needs the cluster's versions, its token if it has one, "
            f"and to run on one of its nodes, as `ray job submit` does. {_OR_HERE}"
        ) from error


def _refuse_url(address: str) -> None:
    if address.startswith(("http://", "https://")):
        raise UserError(
            f"RAY_ADDRESS is {address}, which takes submitted jobs. Put `ray job submit --` "
            f"before this command. {_OR_HERE}"
        )
    if "://" in address:
        raise UserError(
            f"RAY_ADDRESS is {address}, which is Ray Client, but the job must run on the cluster "
            "itself. Set it to the dashboard, usually http://HEAD:8265, and put "
            f"`ray job submit --` before this command. {_OR_HERE}"
        )


def _mismatch(address: str, theirs: Versions, ours: Versions) -> UserError:
    python = "" if theirs.python == ours.python else f"use Python {theirs.python} and "
    fix = (
        "Install ray-summ on the cluster and use `ray job submit`, "
        f"or {python}run `pip install ray=={theirs.ray}` here."
    )
    if Version(theirs.ray) < Version(OLDEST_RAY):
        fix = f"Upgrade the cluster: ray-summ needs Ray {OLDEST_RAY} or later."
    return UserError(
        f"The cluster at {address} runs {theirs}, but this process has {ours}, and Ray needs them "
        f"to be the same. {fix} {_OR_HERE}"
    )


def _init(address: str, **options: Any) -> None:
    import ray

    with _muted(), ray_internals.without_sigterm_handlers(), handlers_preserved():
        ray.init(address, **options, **_QUIET)


def _stop() -> None:
    import ray

    with signals_deferred(), handlers_preserved():
        ray.shutdown()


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
