"""The settings that the headline writers share. Imports no torch."""

from pydantic import Field

from ray_summ.decoding.settings import SearchSettings
from ray_summ.nn.settings import ModelSettings


class HeadlineSettings(SearchSettings):
    max_words: int = Field(15, ge=1)
    """The most words in a summary. Two Chinese or Japanese characters count as one."""
    coverage_penalty: float = Field(0.0, ge=0)
    """The cost of attending to a part of the source more than once."""


class HeadlineModelSettings(ModelSettings):
    generated: int = Field(30_000, ge=16)
    """The most words that the model can write. It copies none."""
    source_sentences: int = Field(1, ge=1)
    """The model reads this many sentences of each text."""
    source_tokens: int = Field(100, ge=1, le=1024)
    """And no more than this many tokens."""
    target_tokens: int = Field(30, ge=1)
    """It learns from the first sentence of each reference, up to this many tokens."""
