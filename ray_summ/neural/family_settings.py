"""Settings of the headline writers and the sentence extractors. Imports no torch.

The defaults are the papers' sizes.
"""

from typing import Any, Literal

from pydantic import Field

from ray_summ.neural.settings import ModelSettings, NeuralSettings, SearchSettings


class HeadlineModelSettings(ModelSettings):
    generated: int = Field(30_000, ge=16)
    """The most words that the model can write. It copies none."""
    source_sentences: int = Field(1, ge=1)
    """The model reads this many sentences of each text."""
    source_tokens: int = Field(100, ge=1, le=1024)
    """And no more than this many tokens."""
    target_tokens: int = Field(30, ge=1)
    """It learns from the first sentence of each reference, up to this many tokens."""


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


class RasModelSettings(HeadlineModelSettings):
    embedding: int = Field(512, ge=1)
    """The width of every vector."""
    cell: Literal["elman", "lstm"] = "elman"


class HeadlineSettings(SearchSettings):
    max_words: int = Field(15, ge=1)
    """The most words in a summary. Two Chinese or Japanese characters count as one."""
    coverage_penalty: float = Field(0.0, ge=0)
    """The cost of attending to a part of the source more than once."""


class NamSettings(HeadlineSettings):
    source_features: bool = True
    """ABS+: reward the source's words and phrases, by the weights that training tuned."""


class HierarchicalSettings(ModelSettings):
    embedding: int = Field(100, ge=1)
    """The width of a word's embedding."""
    hidden: int = Field(200, ge=1)
    """The width of each direction of the two recurrent layers."""
    cell: Literal["gru", "lstm"] = "gru"
    """The papers use GRUs. On a CPU, torch runs LSTMs faster."""
    source_sentences: int = Field(100, ge=1)
    """The model reads this many sentences of each text, and chooses among them."""
    sentence_tokens: int = Field(50, ge=1)
    """It reads this many tokens of each sentence."""


class NeuSumSettings(HierarchicalSettings):
    embedding: int = Field(50, ge=1)
    """The width of a word's embedding."""
    hidden: int = Field(256, ge=1)
    """The width of the extractor's GRU, and of each direction of the encoder's layers."""
    source_sentences: int = Field(80, ge=1)
    """The model reads this many sentences of each text, and chooses among them."""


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


class ExtractionSettings(NeuralSettings):
    sentences: int = Field(3, ge=1)
    """The most sentences in a summary."""
    block_trigrams: bool = False
    """Never write the same three words twice."""


class BertSumSettings(ExtractionSettings):
    block_trigrams: bool = True
    """Never write the same three words twice."""
