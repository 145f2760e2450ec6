"""Settings of the recurrent generators and of the separate selector. Imports no torch.

The defaults are the papers' sizes.
"""

from typing import Any, Literal

from pydantic import Field

from ray_summ.neural.family_settings import ExtractionSettings
from ray_summ.neural.settings import ModelSettings, SelectorSettings


class WindowSettings(ModelSettings):
    adjustable = frozenset({"source_tokens", "target_tokens"})

    vocabulary: int = Field(50_000, ge=16)
    """The most words that have an embedding."""
    hidden: int = Field(256, ge=1)
    """The width of each LSTM, and of each direction of one that has two."""
    source_tokens: int = Field(400, ge=1)
    """The model reads this many tokens of each text, in training and after, and no more."""


class Seq2SeqSettings(WindowSettings):
    generated: int = Field(50_000, ge=16)
    """The most words that a decoder can write without copying them."""


class PgnModelSettings(Seq2SeqSettings):
    adjustable = WindowSettings.adjustable | {"coverage_share", "variant"}

    coverage_share: float = Field(0.1, ge=0, le=1)
    """Coverage is on for this last share of training; 0 is never. The learning rate falls to zero,
    so the last tenth of the steps has 1% of its sum, which is the paper's share."""
    variant: Literal["plain", "mask-only", "multi-task", "diffmask"] = "plain"
    """One of Gehrmann et al.'s ways to learn content selection inside the generator."""


class PointerSettings(WindowSettings):
    kind: Literal["sequence", "boundary"] = "sequence"
    """Point at words in any order, or at the first and last word of one passage."""


class TaggerModelSettings(WindowSettings):
    embedding: int = Field(100, ge=1)
    """The width of a word's embedding."""
    dropout: float = Field(0.5, ge=0, lt=1)
    """The share of each layer's input that training hides."""
    encoder: str | None = None
    """A Hugging Face encoder, kept frozen, whose states join the embeddings as ELMo's did."""
    source_pieces: int = Field(512, ge=8)
    """The encoder reads a text in windows of this many word pieces, or of as many as it can."""
    architecture: dict[str, Any] | None = None
    """The encoder's configuration. Training fills it in, so that loading needs no download."""


class TaggerSettings(SelectorSettings, ExtractionSettings):
    pass
