"""The settings of `bertsum`, and of its network."""

from typing import Any, Literal

from pydantic import Field

from ray_summ.methods.extractors.settings import ExtractionSettings
from ray_summ.nn.settings import ModelSettings


class BertSumSettings(ExtractionSettings):
    block_trigrams: bool = True
    """Never write the same three words twice."""


class BertSumModelSettings(ModelSettings):
    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    """The Hugging Face encoder to fine-tune: a name or a folder."""
    source_pieces: int = Field(512, ge=8)
    """The model reads this many word pieces of each text, or as many as the encoder can."""
    head: Literal["transformer", "lstm", "linear"] = "transformer"
    """What lies between the sentences' vectors and their scores."""
    feed_forward: int = Field(2048, ge=1)
    """The inner width of the head's two Transformer layers."""
    dropout: float = Field(0.1, ge=0, lt=1)
    """In the encoder and in the head."""
    architecture: dict[str, Any] | None = None
    """The encoder's configuration. Training fills it in, so that loading needs no download."""

    def unused(self) -> dict[str, str]:
        unused = dict.fromkeys(["embedding", "target_tokens"], "on a pretrained encoder")
        plain = self.head != "transformer"
        return unused | ({"feed_forward": f"when head is {self.head}"} if plain else {})
