"""The settings of `bottom-up` and `selector`, and of the network that both run."""

from pydantic import Field

from ray_summ.decoding.settings import MaskSettings, PhraseSettings
from ray_summ.nn.settings import ModelSettings, NeuralSettings
from ray_summ.settings import Settings

_GROUNDED = ("shorten_sentences", "candidates", "decoder_weight")
_WORD_BY_WORD = (
    "selector",
    "copy_threshold",
    "copy_mask",
    "min_tokens",
    "length_penalty",
    "coverage_penalty",
    "show_unknown",
)


class OwnLengthSettings(Settings):
    max_words: int = Field(100, ge=1)
    """The most words in a summary. The model chooses the length, which is seldom so great."""


class BottomUpSettings(OwnLengthSettings, MaskSettings):
    grounded: bool = True
    """Copy whole clauses of one sentence at a time. Without it, summaries can be false."""
    shorten_sentences: bool = True
    """Let grounded decoding drop asides and trailing clauses."""
    candidates: int = Field(12, ge=1, le=64)
    """The copy mask of grounded decoding: at most this many of the best sentences pass."""
    decoder_weight: float = Field(0.1, ge=0)
    """Points of expected ROUGE that one nat of the decoder's log-probability is worth."""

    def unused(self) -> dict[str, str]:
        if self.grounded:
            return dict.fromkeys(_WORD_BY_WORD, "unless grounded is set to false")
        return dict.fromkeys(_GROUNDED, "when grounded is false")


class SelectorSettings(OwnLengthSettings, PhraseSettings, NeuralSettings):
    pass


class BottomUpModelSettings(ModelSettings):
    encoder: int = Field(96, ge=1)
    """The width of each direction of the encoder's LSTMs."""
    width: int = Field(128, ge=1)
    """The width of the encoder's output for a word."""
    bigram: int = Field(0, ge=0, multiple_of=2)
    """The width of a layer that judges each bigram by its two words; 0 leaves it out."""
    rankings: int = Field(0, ge=0)
    """In how many ways a text's sentences are ranked against each other; 0 leaves that out."""
    decoder: int = Field(192, ge=1)
    """The width of the decoder's LSTM."""
    word_dropout: float = Field(0.12, ge=0, lt=1)
    """The share of a document's words that training hides, so that unknown ones do no harm."""
    dropout: float = Field(0.15, ge=0, lt=1)
    """The share of a sentence's features that training hides."""
    word_decoding_share: float = Field(0.2, ge=0, le=1)
    """The share of documents that also train word-by-word decoding, the slowest loss."""
