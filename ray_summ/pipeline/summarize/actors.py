"""Shards on Ray Data: a dataset of their descriptions, mapped by a pool of actors.

Each actor reads its own input and writes its own output, so no text passes through Ray.
"""

import inspect
import os
import pickle
import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from math import inf
from pathlib import Path
from typing import Any

import pyarrow as pa
import ray
import ray.data

from ray_summ.errors import UserError
from ray_summ.methods import MethodConfig
from ray_summ.pipeline.cluster.gpus import usable_gpus
from ray_summ.pipeline.summarize.shards import Shard
from ray_summ.pipeline.summarize.worker import Result, Work
from ray_summ.system.memory import tune_memory

_GPU_SHARE = 0.25
"""Splitting text takes a core, and one core cannot keep a GPU busy."""


def gpu_share(config: MethodConfig | None, asked: float | None) -> float:
    if config is None or not config.entry.uses_model:
        return 0
    if asked is not None:
        return asked
    wanted = getattr(config.settings, "device", "auto") != "cpu"
    return _GPU_SHARE if wanted and usable_gpus() else 0


def pool(gpus: float, most: int | None = None) -> ray.data.ActorPoolStrategy:
    """Starts on what is free now, and grows with the cluster."""
    free = ray.available_resources()
    room = min(free.get("CPU", 0), free.get("GPU", 0) / gpus if gpus else inf, most or inf)
    # Before Ray 2.50, a pool starts at its least size.
    can_shrink = "initial_size" in inspect.signature(ray.data.ActorPoolStrategy).parameters
    sizes: dict[str, Any] = {"min_size": 1}
    sizes["initial_size" if can_shrink else "min_size"] = max(int(room), 1)
    return ray.data.ActorPoolStrategy(**sizes, max_size=most, max_tasks_in_flight_per_actor=2)


def prepare_actor() -> None:
    """For an actor of ours. A task shares its process with the user's other tasks."""
    tune_memory()
    if not ray.get_gpu_ids():  # Ray leaves every GPU visible to a worker that was given none.
        os.environ["CUDA_VISIBLE_DEVICES"] = ""


def on_actors(
    start: Callable[[], Work],
    shards: Sequence[Shard],
    paths: Sequence[str],
    gpus: float,
    workers: int | None,
) -> Iterator[Result]:
    """Each shard's result, as it ends. `paths` are local ones that every actor must see.

    Ray restarts an actor that dies, on another node if need be, and gives it its shards again.
    """
    items = [{"shard": pickle.dumps(shard)} for shard in shards]
    results = ray.data.from_items(items, override_num_blocks=len(items)).map_batches(
        _Actor,
        fn_constructor_args=[start, paths],
        batch_size=1,
        num_cpus=1,
        num_gpus=gpus,
        compute=pool(gpus, min(workers or len(shards), len(shards))),
    )
    for batch in results.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
        for result in map(pickle.loads, pa.table(batch)["result"].to_pylist()):
            if isinstance(result, UserError):
                raise result
            yield result


class _Actor:
    def __init__(self, start: Callable[[], Work], paths: Sequence[str]) -> None:
        prepare_actor()
        self.name, self.paths, self.work = uuid.uuid4().hex, paths, start()

    def __call__(self, batch: dict[str, Any]) -> dict[str, list[bytes]]:
        return {"result": [pickle.dumps(self._run(pickle.loads(s))) for s in batch["shard"]]}

    def _run(self, shard: Shard) -> Result | UserError:
        """An error for the user is returned, since Ray would wrap it in a stack trace."""
        for path in self.paths:
            if not Path(path).exists():
                return UserError(
                    f"The node {ray.util.get_node_ip_address()} cannot see {path}. On a cluster, "
                    "keep the input, output and model on S3 or on a disk that all nodes share."
                )
        try:
            return replace(self.work(shard), worker=self.name)
        except UserError as error:
            return error
