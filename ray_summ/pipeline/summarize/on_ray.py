"""Shards on Ray Data: a dataset of their descriptions, mapped by a pool of actors.

Each actor reads its own input and writes its own output, so no text passes through Ray.
"""

import pickle
import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import ray
import ray.data

from ray_summ.errors import UserError
from ray_summ.pipeline.cluster.actors import pool, prepare_actor
from ray_summ.pipeline.summarize.shards import Shard
from ray_summ.pipeline.summarize.worker import ShardResult, ShardWorker


def on_actors(
    make_worker: Callable[[], ShardWorker],
    shards: Sequence[Shard],
    paths: Sequence[str],
    gpus: float,
    workers: int | None,
) -> Iterator[ShardResult]:
    """Each shard's result, as it ends. `paths` are local ones that every actor must see.

    Ray restarts an actor that dies, on another node if need be, and gives it its shards again.
    """
    items = [{"shard": pickle.dumps(shard)} for shard in shards]
    results = ray.data.from_items(items, override_num_blocks=len(items)).map_batches(
        _Actor,
        fn_constructor_args=[make_worker, paths],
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
    def __init__(self, make_worker: Callable[[], ShardWorker], paths: Sequence[str]) -> None:
        prepare_actor()
        self.name, self.paths, self.work = uuid.uuid4().hex, paths, make_worker()

    def __call__(self, batch: dict[str, Any]) -> dict[str, list[bytes]]:
        return {"result": [pickle.dumps(self._run(pickle.loads(s))) for s in batch["shard"]]}

    def _run(self, shard: Shard) -> ShardResult | UserError:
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
