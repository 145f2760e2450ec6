"""Moves networks in and out of model folders."""

from typing import Any, TypeVar

import safetensors.torch
import torch

from ray_summ.nn.model import Model
from ray_summ.nn.model_folder import ModelFolder, write_folder
from ray_summ.nn.threads import one_thread
from ray_summ.nn.vocabulary import Vocabulary
from ray_summ.storage.store import Store

M = TypeVar("M", bound=Model)


@one_thread()
def load_model(folder: ModelFolder, network: type[M]) -> M:
    words = folder.read("vocabulary").decode(errors="surrogatepass").split("\n")
    with torch.random.fork_rng(devices=[]):  # Loading leaves the caller's random state alone.
        model = network.build(folder.settings, Vocabulary(words))
    model.load_state_dict(safetensors.torch.load(folder.read("weights")))
    return model


def save_model(store: Store, network: str, model: Model, training: dict[str, Any]) -> None:
    """In float16, which halves the size and is finer than the bfloat16 that it is run in."""
    tensors = {
        name: values.to("cpu", torch.float16 if values.is_floating_point() else None, copy=True)
        for name, values in model.state_dict().items()
    }
    parts = {
        "vocabulary": "\n".join(model.vocabulary.words).encode(errors="surrogatepass"),
        "weights": safetensors.torch.save(tensors),
    }
    write_folder(store, network, model.settings.model_dump(mode="json"), parts, training)
