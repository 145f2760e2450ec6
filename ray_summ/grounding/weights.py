"""The stored form of the grounding networks: weights and vocabulary in one safetensors file."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from ray_summ.arrays import Floats
from ray_summ.nn.vocabulary import Vocabulary

FOLDER = Path(__file__).parent
# A table with a row for each word is stored in steps of its largest value over 127.
_TABLE = "embedding.weight"


def save_network(path: Path, weights: Mapping[str, NDArray], vocabulary: Vocabulary) -> None:
    stored: dict[str, NDArray] = {name: each.astype(np.float16) for name, each in weights.items()}
    stored["step"] = np.abs(weights[_TABLE]).max(1, keepdims=True).clip(1e-3) / 127
    stored[_TABLE] = (weights[_TABLE] / stored["step"]).round().astype(np.int8, order="C")
    stored["vocabulary"] = np.frombuffer("\n".join(vocabulary.words).encode(), np.uint8)
    save_file(stored, path)


def load_network(path: Path) -> tuple[dict[str, Floats], Vocabulary]:
    stored = load_file(path)
    vocabulary = Vocabulary(stored.pop("vocabulary").tobytes().decode().split("\n"))
    stored[_TABLE] = stored[_TABLE] * stored.pop("step")
    return {name: each.astype(np.float32) for name, each in stored.items()}, vocabulary
