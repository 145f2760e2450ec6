"""The settings that all networks share, and all methods that run one. Imports no torch."""

from typing import ClassVar, Literal

from pydantic import Field

from ray_summ.settings import MethodSettings, Settings


class ModelSettings(Settings):
    adjustable: ClassVar[frozenset[str]] = frozenset()
    """The settings that a run may change in the model that it starts from."""

    vocabulary: int = Field(30_000, ge=16)
    """The most words that have an embedding."""
    generated: int = Field(4_000, ge=16)
    """The most words that a decoder can write without copying them."""
    embedding: int = Field(128, ge=1)
    """The width of a word's embedding."""
    target_tokens: int = Field(100, ge=1)
    """A decoder learns from this many tokens of each reference."""


class NeuralSettings(MethodSettings):
    device: str = "auto"
    """A torch device, or auto: CUDA where there is one."""
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    """auto takes bfloat16 where the hardware has it."""


class WindowSettings(ModelSettings):
    adjustable = frozenset({"source_tokens", "target_tokens"})

    vocabulary: int = Field(50_000, ge=16)
    """The most words that have an embedding."""
    hidden: int = Field(256, ge=1)
    """The width of each LSTM, and of each direction of one that has two."""
    source_tokens: int = Field(400, ge=1)
    """The model reads this many tokens of each text, in training and after, and no more."""
