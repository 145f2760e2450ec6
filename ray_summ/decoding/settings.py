"""The settings of decoding. Imports no torch."""

from typing import Literal

from pydantic import Field

from ray_summ.nn.settings import NeuralSettings
from ray_summ.settings import Settings


class SearchSettings(NeuralSettings):
    beam: int = Field(4, ge=1, le=256)
    """How many hypotheses the search keeps."""
    min_tokens: int = Field(35, ge=0)
    """Word-by-word decoding does not end sooner, unless max_words is less than twice this."""
    length_penalty: float = Field(0.9, ge=0)
    """The exponent of Wu et al.'s length penalty, in word-by-word decoding."""
    coverage_penalty: float = Field(5.0, ge=0)
    """The cost of attending to a part of the source more than once."""
    block_trigrams: bool = True
    """Never write the same three words twice."""
    show_unknown: bool = False
    """For study: word-by-word decoding may write <unknown> for a word that it lacks."""


class MaskSettings(SearchSettings):
    selector: str | None = Field(None, min_length=1)
    """The folder of a tagger or bottom-up model that masks word-by-word copying, or `shipped`."""
    copy_threshold: float = Field(0.15, ge=0, le=1)
    """The copy mask of word-by-word decoding: the selector's probability that a word needs."""
    copy_mask: Literal["renormalised", "doubled"] = "renormalised"
    """What becomes of the attention that passes: the paper's form or that of its code."""


class PhraseSettings(Settings):
    unit: Literal["sentences", "phrases"] = "sentences"
    """Phrases are notes for a search index or a highlighter: they are not sentences."""
    threshold: float = Field(0.25, ge=0, le=1)
    """The probability that a word needs to be in a phrase."""

    def unused(self) -> dict[str, str]:
        return {} if self.unit == "phrases" else {"threshold": "unless unit is phrases"}
