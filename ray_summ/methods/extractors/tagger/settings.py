"""The settings of `tagger`, and of its network."""

from typing import Any

from pydantic import Field

from ray_summ.decoding.settings import PhraseSettings
from ray_summ.methods.extractors.settings import ExtractionSettings
from ray_summ.nn.settings import WindowSettings


class TaggerSettings(PhraseSettings, ExtractionSettings):
    max_words: int = Field(100, ge=1)
    """The most words in a summary. Two Chinese or Japanese characters count as one."""

    def unused(self) -> dict[str, str]:
        if self.unit == "phrases":
            return dict.fromkeys(["sentences", "block_trigrams"], "when unit is phrases")
        return super().unused()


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

    def unused(self) -> dict[str, str]:
        unused = {"target_tokens": "on a network with no decoder"}
        return unused | ({} if self.encoder else {"source_pieces": "without an encoder"})
