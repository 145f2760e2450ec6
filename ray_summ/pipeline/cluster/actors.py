"""A pool of Ray Data actors that run a method: its size, and each actor's share of a GPU."""

import inspect
import os
from math import inf
from typing import Any

import ray
import ray.data

from ray_summ.methods import MethodConfig
from ray_summ.pipeline.cluster.gpus import usable_gpus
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
