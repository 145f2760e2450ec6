"""The settings of `bottom-up` and `selector`, and of the network that both run."""

from pydantic import Field

from ray_summ.decoding.settings import MaskSettings, PhraseSettings
from ray_summ.nn.settings import ModelSettings, NeuralSettings
from ray_summ.settings import MethodSettings

USUAL_LIMIT, LONGEST_UNASKED = 100, 800
"""With no max_words, the limit for a text such as an article, and for the longest."""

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


class OwnLengthSettings(MethodSettings):
    max_words: int | None = Field(None, ge=1)  # type: ignore[assignment]
    """The most words in a summary, which fills most of them. By default the model chooses."""

    @property
    def word_limit(self) -> int:
        return self.max_words or LONGEST_UNASKED

    @property
    def whole_words(self) -> int:
        return self.max_words or USUAL_LIMIT


class BottomUpSettings(OwnLengthSettings, MaskSettings):
    grounded: bool = True
    """Copy whole clauses of one sentence at a time. Without it, summaries can be false."""
    shorten_sentences: bool = True
    """Let grounded decoding drop the words that a sentence can spare."""
    candidates: int = Field(12, ge=1, le=64)
    """The copy mask of grounded decoding: so many sentences pass, or more for a long summary."""
    decoder_weight: float = Field(1.0, ge=0)
    """In a one-line summary, the points of expected ROUGE that one nat of the decoder is worth."""

    @property
    def word_limit(self) -> int:
        return super().word_limit if self.grounded else self.whole_words

    def unused(self) -> dict[str, str]:
        if self.grounded:
            return dict.fromkeys(_WORD_BY_WORD, "unless grounded is set to false")
        return dict.fromkeys(_GROUNDED, "when grounded is false")


class SelectorSettings(OwnLengthSettings, PhraseSettings, NeuralSettings):
    @property
    def word_limit(self) -> int:
        return super().word_limit if self.unit == "sentences" else self.whole_words


class BottomUpModelSettings(ModelSettings):
    adjustable = frozenset({"general", "vocabulary", "text_dropout"})

    encoder: int = Field(96, ge=1)
    """The width of each direction of the encoder's LSTMs."""
    width: int = Field(128, ge=1)
    """The width of the encoder's output for a word."""
    bigram: int = Field(0, ge=0, multiple_of=2)
    """The width of a layer that judges each bigram by its two words; 0 leaves it out."""
    rankings: int = Field(0, ge=0)
    """In how many ways a text's sentences are ranked against each other; 0 leaves that out."""
    general: bool = False
    """It sees letter case, layout and the word limit, and is given texts in any language."""
    decoder: int = Field(192, ge=1)
    """The width of the decoder's LSTM."""
    word_dropout: float = Field(0.12, ge=0, lt=1)
    """The share of a document's words that training hides, so that unknown ones do no harm."""
    text_dropout: float = Field(0, ge=0, lt=1)
    """The share of documents whose words are all hidden, as those of a new language would be."""
    dropout: float = Field(0.15, ge=0, lt=1)
    """The share of a sentence's features that training hides."""
    word_decoding_share: float = Field(0.2, ge=0, le=1)
    """The share of documents that also train word-by-word decoding, the slowest loss."""
