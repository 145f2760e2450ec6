"""Runs the training loop on Ray Train's workers, and starts them again when one is lost."""

import os
import socket
import tempfile
import traceback
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import ray
import ray.train.torch
import torch
from ray.data import Dataset
from ray.train import RunConfig, ScalingConfig
from ray.train.backend import Backend
from ray.train.torch import TorchConfig, TorchTrainer

from ray_summ.errors import ObjectiveCrashed, UserError
from ray_summ.nn.model import Model
from ray_summ.pipeline.progress import say
from ray_summ.pipeline.train.relay import Relay, relayed
from ray_summ.training.corpus import examples_in
from ray_summ.training.distributed import Ranks
from ray_summ.training.examples import Example
from ray_summ.training.loop import Run, Trainer
from ray_summ.training.objectives.base import Objective
from ray_summ.training.plan import Plan

_RESTARTS = 3
_SHUFFLE_ROWS = 8192


@dataclass(frozen=True)
class TrainingArgs:
    """What every worker is given."""

    plan: Plan
    model: Model
    rows: int
    validation: list[Example]
    workers: int
    gpus: int
    """How many of the cluster's GPUs torch can use."""


def train(args: TrainingArgs, training: Dataset) -> None:
    """The restarts are not left to Ray, which would also repeat a run that was refused."""
    shared = ray.put(args)
    for restarts in range(_RESTARTS + 1):
        try:
            with relayed() as relay:
                _attempt(args, training, {"args": shared, "relay": relay})
            return
        except Exception as error:  # Ray Train's generations share no narrower type.
            if isinstance(error, UserError) or restarts == _RESTARTS:
                raise
            say(f"A worker failed: {_last_line(error)}\nStarting again from the last checkpoint.")


def _last_line(error: BaseException) -> str:
    return str(error.__cause__ or error).strip().rpartition("\n")[2]


def _attempt(args: TrainingArgs, training: Dataset, config: dict[str, Any]) -> None:
    # A worker may land on a GPU that torch cannot use, and then trains on a CPU, which NCCL cannot.
    backend = "nccl" if 0 < args.gpus >= ray.cluster_resources().get("GPU", 0) else "gloo"
    private = ray.util.get_node_ip_address() == "127.0.0.1"
    # The loop keeps its own checkpoints, so Ray's folder holds nothing that must last or be shared.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        rendezvous = {"backend": backend, "folder": scratch} if private else None
        TorchTrainer(
            _worker_main,
            train_loop_config=config | {"rendezvous": rendezvous},
            datasets={"training": training},
            torch_config=(_LoopbackConfig if private else TorchConfig)(backend),
            scaling_config=ScalingConfig(num_workers=args.workers, use_gpu=args.gpus > 0),
            run_config=RunConfig(name="train", storage_path=scratch),
        ).fit()


class _NoProcessGroup(Backend):
    share_cuda_visible_devices = True


class _LoopbackConfig(TorchConfig):
    """For a Ray on loopback. The process group that Ray Train makes listens on every interface."""

    backend_cls = _NoProcessGroup


def _init_group_on_loopback(backend: str, folder: str) -> None:
    context = ray.train.get_context()
    if (workers := context.get_world_size()) == 1:
        return
    loopback = next(name for _, name in socket.if_nameindex() if name in ("lo", "lo0"))
    os.environ.update(GLOO_SOCKET_IFNAME=loopback, NCCL_SOCKET_IFNAME=loopback)
    store = torch.distributed.FileStore(str(Path(folder, "ranks")), workers)
    torch.distributed.init_process_group(
        backend, store=store, rank=context.get_world_rank(), world_size=workers
    )


def _worker_main(config: dict[str, Any]) -> None:
    if config["rendezvous"]:
        _init_group_on_loopback(**config["rendezvous"])
    try:
        _fit(ray.get(config["args"]), config["relay"])
    except UserError as error:
        config["relay"].send(error)
        raise  # Ray then ends the workers that may be waiting for this one.
    except Exception as error:
        if trace := _trace_of_a_bug(error):
            config["relay"].send(ObjectiveCrashed(f"The objective failed:\n{trace}"))
        raise


def _trace_of_a_bug(error: Exception) -> str:
    """From the objective's own frame on. Empty if a restart might help, as when a peer is lost."""
    if isinstance(error, OSError) or "CUDA error" in str(error):
        return ""
    trace = error.__traceback__
    while trace and not isinstance(trace.tb_frame.f_locals.get("self"), Objective):
        trace = trace.tb_next
    return "".join(traceback.format_exception(None, error, trace)).strip() if trace else ""


def _fit(args: TrainingArgs, relay: Relay) -> None:
    plan, shard, ranks = args.plan, ray.train.get_dataset_shard("training"), Ranks()
    ranks.on_first(plan.check_claim)
    on_gpu = args.gpus and torch.cuda.is_available()
    device = ray.train.torch.get_device() if on_gpu else torch.device("cpu")

    def examples(epoch: int) -> Iterator[Example]:
        tables = shard.iter_batches(
            batch_format="pyarrow",
            local_shuffle_buffer_size=_SHUFFLE_ROWS,
            local_shuffle_seed=plan.settings.seed + epoch,
        )
        return examples_in(tables)

    summarize = {"device": str(device)} | plan.settings.summarize
    run = Run(
        network=plan.method.network,
        settings=plan.settings,
        objective=plan.objective,
        output=plan.output,
        rows=args.rows,
        validation=args.validation,
        summarizer=partial(plan.method.summarizer, summarize),
        max_seconds=plan.job.max_minutes and plan.job.max_minutes * 60,
        fine_tuning=plan.start is not None,
        say=relay.send,
        show=relay.show,
    )
    Trainer(run, args.model, device, ranks).fit(examples)
