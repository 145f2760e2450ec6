"""All that a rerun needs to go on, in one file that is replaced atomically."""

import hashlib
import json
from dataclasses import asdict
from typing import NamedTuple

import safetensors.torch
import torch
from torch import nn

from ray_summ.errors import UserError
from ray_summ.nn.model import Model
from ray_summ.storage.store import Store
from ray_summ.training.optimizers import Optimizers
from ray_summ.training.schedule import Progress

CHECKPOINT = "checkpoint.safetensors"
_FORMAT = 2


class Checkpoint(NamedTuple):
    tensors: dict[str, torch.Tensor]
    progress: Progress


def save_checkpoint(
    store: Store, model: Model, auxiliary: nn.Module, optimizers: Optimizers, progress: Progress
) -> None:
    tensors = {f"model/{name}": values for name, values in model.state_dict().items()}
    tensors |= {f"objective/{name}": values for name, values in auxiliary.state_dict().items()}
    for kind, optimizer in optimizers.items():
        for index, moments in optimizer.state_dict()["state"].items():
            tensors |= {f"{kind}/{index}/{name}": values for name, values in moments.items()}
    record = json.dumps(
        {"format": _FORMAT, "vocabulary": _words(model), **asdict(progress)}
    ).encode()
    tensors["progress"] = torch.tensor(list(record), dtype=torch.uint8)
    copies = {name: values.to("cpu", copy=True) for name, values in tensors.items()}
    store.write(CHECKPOINT, safetensors.torch.save(copies))


def read_checkpoint(store: Store, model: Model) -> Checkpoint | None:
    """Where the last run of this model got to, if there was one."""
    try:
        tensors = safetensors.torch.load(store.read(CHECKPOINT))
        record = json.loads(bytes(tensors.pop("progress").tolist()))
    except FileNotFoundError:
        return None
    except (safetensors.SafetensorError, KeyError, ValueError):
        raise UserError(
            f"{store.uri_of(CHECKPOINT)} is damaged. Train into a new folder; --model can start "
            "from this one."
        ) from None
    if (version := record.pop("format")) != _FORMAT:
        advice = "Upgrade ray-summ" if version > _FORMAT else "Train into a new folder"
        raise UserError(
            f"{store.uri_of(CHECKPOINT)} has format {version}, not {_FORMAT}. {advice}."
        )
    if record.pop("vocabulary") != _words(model):
        raise UserError(f"The input has changed since the run in {store.uri}: use a new folder.")
    return Checkpoint(tensors, Progress(**record))


def restore(
    checkpoint: Checkpoint, model: Model, auxiliary: nn.Module, optimizers: Optimizers
) -> Progress:
    weights: dict[str, dict[str, torch.Tensor]] = {"model": {}, "objective": {}}
    moments = {kind: dict[int, dict[str, torch.Tensor]]() for kind in optimizers}
    for key, values in checkpoint.tensors.items():
        kind, name = key.split("/", 1)
        if kind in weights:
            weights[kind][name] = values
        else:
            index, name = name.split("/")
            moments[kind].setdefault(int(index), {})[name] = values
    model.load_state_dict(weights["model"])
    auxiliary.load_state_dict(weights["objective"])
    for kind, optimizer in optimizers.items():
        optimizer.load_state_dict(optimizer.state_dict() | {"state": moments[kind]})
    return checkpoint.progress


def _words(model: Model) -> str:
    return hashlib.sha256(json.dumps(model.vocabulary.words).encode()).hexdigest()
