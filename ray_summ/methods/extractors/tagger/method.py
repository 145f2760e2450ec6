"""The `tagger` method: a two-layer BiLSTM that tags the words that a summary will copy.

It is the content selector of Gehrmann, Deng and Rush 2018, "Bottom-Up Abstractive Summarization".
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from ray_summ.arrays import bounds_of, owners, padded, places, ranges, sums
from ray_summ.decoding.phrases import phrases
from ray_summ.methods.extractors.base_method import Extraction
from ray_summ.methods.extractors.base_network import EncodedSentences, SentenceModel
from ray_summ.methods.extractors.tagger.settings import TaggerModelSettings, TaggerSettings
from ray_summ.nn.layers import Groups, RaggedBiLSTM, take, tensor
from ray_summ.nn.pretrained_encoder import WithEncoder
from ray_summ.nn.recurrent import word_embedding
from ray_summ.nn.truncation import head
from ray_summ.nn.vocabulary import Vocabulary
from ray_summ.summary import Summary, assemble_all
from ray_summ.text import Budget, Documents
from ray_summ.training.labels.copy_spans import copied_spans


class Tags(NamedTuple):
    copied: Tensor
    """(tokens,) logits; -inf past the cut-off."""


class Tagger(SentenceModel[TaggerModelSettings]):
    def __init__(self, settings: TaggerModelSettings, vocabulary: Vocabulary) -> None:
        super().__init__(settings, vocabulary)
        self.embedding = word_embedding(len(vocabulary), settings.embedding)
        self.contextual = FrozenEncoder(settings.encoder, settings) if settings.encoder else None
        inputs = settings.embedding
        if self.contextual:
            self.settings = self.contextual.settings
            inputs += self.contextual.encoder.config.hidden_size
        self.layers = nn.ModuleList(
            RaggedBiLSTM(width, settings.hidden) for width in (inputs, 2 * settings.hidden)
        )
        self.output = nn.Linear(2 * settings.hidden, 1)

    def forward(self, documents: Documents, references: Documents) -> dict[str, Tensor]:
        documents = head(documents, self.settings.source_tokens)
        logits = self._tag(documents)
        labels = tensor(copied_spans(documents, references), logits).float()
        return {"copied": cross_entropy(logits, labels)}

    def select(self, documents: Documents) -> Tags:
        logits = self._tag(head(documents, self.settings.source_tokens))
        read = tensor(places(documents.text_tokens) < self.settings.source_tokens, logits)
        return Tags(logits.new_full(read.shape, -torch.inf).masked_scatter(read, logits))

    def read(self, documents: Documents) -> EncodedSentences:
        """Each sentence's mean probability, for those that start before the cut-off."""
        chances = self.select(documents).copied.sigmoid()
        means = Groups(owners(documents.sentence_tokens), chances).mean(chances[:, None]).squeeze(1)
        starts = places(documents.text_tokens)[documents.sentence_tokens[:-1]]
        counts = sums(starts < self.settings.source_tokens, documents.text_sentences)
        index, real = padded(bounds_of(counts))
        return EncodedSentences(
            take(means, ranges(documents.text_sentences[:-1], counts)[index]), real
        )

    def word_tables(self) -> list[nn.Embedding]:
        return [self.embedding]

    def _tag(self, documents: Documents) -> Tensor:
        rows = self.embedding(tensor(self.vocabulary.encode(documents), self.like))
        if self.contextual:
            rows = torch.cat([rows, self.contextual(documents).to(rows.dtype)], 1)
        for layer in self.layers:
            rows = torch.cat(layer(self._dropout(rows, documents), documents.text_tokens), 1)
        return self.output(rows).float().squeeze(1)

    def _dropout(self, rows: Tensor, documents: Documents) -> Tensor:
        """One mask a text (Gal and Ghahramani 2016), which is far quicker to draw."""
        if not self.training:
            return rows
        ones = rows.new_ones(len(documents.texts), rows.shape[1])
        masks = nn.functional.dropout(ones, self.settings.dropout)
        return rows * masks.repeat_interleave(tensor(np.diff(documents.text_tokens), rows), 0)


class FrozenEncoder(WithEncoder):
    """A pretrained encoder's state for each token: the mean over the word pieces that touch it."""

    def __init__(self, name: str, settings: TaggerModelSettings) -> None:
        super().__init__()
        known = self.open_encoder(name, settings.architecture, settings.source_pieces)
        self.settings = settings.model_copy(update=known)
        self.requires_grad_(False).eval()

    def train(self, mode: bool = True) -> "FrozenEncoder":
        return super().train(False)

    def forward(self, documents: Documents) -> Tensor:
        self.tokenizer.enable_truncation(self.settings.source_pieces)
        return torch.cat([self._read(documents, row) for row in range(len(documents.texts))])

    def _read(self, documents: Documents, row: int) -> Tensor:
        like, first = next(self.parameters()), self.split(documents.texts[row])
        windows = [first, *first.overflowing]
        states = torch.cat([self.encoder(tensor(np.array([w.ids]), like))[0][0] for w in windows])
        spans = np.concatenate([window.offsets for window in windows])
        pieces = np.flatnonzero(spans[:, 1] > spans[:, 0])
        tokens = slice(*documents.text_tokens[row : row + 2])
        starts = np.searchsorted(spans[pieces, 1], documents.starts[tokens], "right")
        sizes = (np.searchsorted(spans[pieces, 0], documents.ends[tokens]) - starts).clip(min=0)
        index, offsets = pieces[ranges(starts, sizes)], bounds_of(sizes)[:-1]
        return nn.functional.embedding_bag(tensor(index, like), states, tensor(offsets, like))


class TaggerMethod(Extraction[TaggerSettings, Tagger]):
    """The selector with no decoder, as Gehrmann et al. score it."""

    def decode(self, documents: Documents) -> list[Summary]:
        settings = self.settings
        if settings.unit == "sentences":
            return super().decode(documents)
        copied = self.model.select(documents).copied
        chosen = phrases(documents, copied, settings.threshold, Budget.of(settings))
        return assemble_all(documents.texts, chosen, self.name)
