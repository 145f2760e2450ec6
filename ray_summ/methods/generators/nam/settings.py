"""The settings of `nam`, and of its network."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field

from ray_summ.methods.generators.settings import HeadlineModelSettings, HeadlineSettings


class NamSettings(HeadlineSettings):
    source_features: bool = True
    """ABS+: reward the source's words and phrases, by the weights that training tuned."""

    def unused_with(self, network: Mapping[str, Any]) -> dict[str, str]:
        names = [] if network["encoder"] == "attention" else ["coverage_penalty"]
        return self.unused() | dict.fromkeys(names, "on a model with no attention")


class NamModelSettings(HeadlineModelSettings):
    embedding: int = Field(200, ge=1)
    """The width of a word's embedding, and of the encoder."""
    encoder: Literal["attention", "convolutional", "bag-of-words"] = "attention"
    hidden: int = Field(400, ge=1)
    """The width of the language model's hidden layer."""
    context: int = Field(5, ge=1)
    """How many of the last words the language model sees."""
    reach: int = Field(2, ge=0, le=32)
    """Convolutions and smoothing take in this many words on each side."""
    layers: int = Field(3, ge=1)
    """Of the convolutional encoder."""

    def unused(self) -> dict[str, str]:
        names = {"attention": ["layers"], "bag-of-words": ["layers", "reach"]}.get(self.encoder, [])
        return dict.fromkeys(names, f"when encoder is {self.encoder}")
