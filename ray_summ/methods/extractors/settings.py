"""The settings that all extractors share. Imports no torch."""

from pydantic import Field

from ray_summ.nn.settings import NeuralSettings


class ExtractionSettings(NeuralSettings):
    sentences: int = Field(3, ge=1)
    """The most sentences in a summary."""
    block_trigrams: bool = False
    """Never write the same three words twice."""
