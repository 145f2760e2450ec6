"""Every use of a private name of Ray's. A name that some release lacks is left alone there.

Run as a script, it prints what the cluster at an address says about itself.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

UPLOAD_FOLDER = "working_dir_files"
"""In the path of the folder where a node unpacks `ray job submit --working-dir`."""
_TOKEN_FILE = ".ray/auth_token"


class Versions(NamedTuple):
    ray: str
    python: str

    def __str__(self) -> str:
        return f"Ray {self.ray} on Python {self.python}"


def on_loopback_only() -> AbstractContextManager[None]:
    """For starting a private Ray."""
    return _replaced(
        {
            # Ray read the variable at import, which may have come before it was set.
            "ray._private.ray_constants.ENABLE_RAY_CLUSTER": False,
            # With the dashboard off, this process is left with usage statistics. Even with those
            # off it asks three cloud metadata addresses where it runs, and no option stops it.
            "ray._private.node.Node.start_api_server": _nothing,
        }
    )


def without_sigterm_handlers() -> AbstractContextManager[None]:
    """For `ray.init`, whose Python handler exits with 15, and whose C++ one aborts."""
    return _replaced(
        {
            "ray._private.utils.set_sigterm_handler": _nothing,
            "ray._private.ray_constants.RAY_DISABLE_FAILURE_SIGNAL_HANDLER": True,  # Since 2.53.
        }
    )


def without_sigint_handler() -> AbstractContextManager[None]:
    """For Ray Train, whose handler answers Ctrl-C by exiting with 0, and outlives the training."""
    trainer = "ray.train.v2.api.data_parallel_trainer.DataParallelTrainer"
    return _replaced({f"{trainer}._register_sigint_handler": _nothing})


def submitted_runtime_env() -> dict[str, Any]:
    """What `ray job submit` has set for this job."""
    return json.loads(os.environ.get("RAY_JOB_CONFIG_JSON_ENV_VAR", "{}")).get("runtime_env", {})


def address_file() -> Path:
    """Where `ray start` records its cluster's address. Ray ignores TMPDIR on macOS."""
    folder = {"linux": os.environ.get("TMPDIR", "/tmp"), "darwin": "/tmp"}.get(sys.platform)
    root = os.environ.get("RAY_TMPDIR") or folder or tempfile.gettempdir()
    return Path(root, "ray", "ray_current_cluster")


def cluster_versions(address: str) -> Versions | None:
    """None if the cluster will not tell. Raises TimeoutError if no Ray answers there.

    `ray.init` compares versions too, but only after steps that fail between distant releases. The
    question comes from another process, since Ray's client waits where no signal reaches it.
    """
    environment = dict(os.environ)
    if not (environment.get("RAY_AUTH_TOKEN_PATH") or Path.home().joinpath(_TOKEN_FILE).exists()):
        # The client aborts without a token, although a cluster that is older asks for none.
        environment.setdefault("RAY_AUTH_TOKEN", "none")
    command = [sys.executable, "-P", __file__, address]
    asked = subprocess.run(command, env=environment, capture_output=True, text=True)
    if asked.returncode and "Timed out" in asked.stderr:
        raise TimeoutError
    with suppress(IndexError, KeyError, ValueError):
        metadata = json.loads(asked.stdout.splitlines()[-1])
        return Versions(metadata["ray_version"], metadata["python_version"])
    return None


def _cluster_metadata(address: str) -> str:
    from ray._private.services import canonicalize_bootstrap_address
    from ray._raylet import GcsClient  # type: ignore[attr-defined]

    client = GcsClient(address=canonicalize_bootstrap_address(address))
    return client.internal_kv_get(b"CLUSTER_METADATA", namespace=b"cluster", timeout=30).decode()


@contextmanager
def _replaced(values: dict[str, Any]) -> Iterator[None]:
    with ExitStack() as stack:
        for name, value in values.items():
            with suppress(AttributeError, ImportError):
                stack.enter_context(patch(name, value))
        yield


def _nothing(*_: Any, **__: Any) -> None:
    pass


if __name__ == "__main__":
    print(_cluster_metadata(sys.argv[1]))
