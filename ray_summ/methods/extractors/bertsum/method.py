"""The `bertsum` method: a pretrained encoder, fine-tuned to score sentences by their [CLS] states.

Liu 2019, "Fine-tune BERT for Extractive Summarization".
"""

import math
from itertools import chain
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from ray_summ.arrays import Ints, bounds_of, owners, padded, places
from ray_summ.methods.extractors.base_method import Extraction
from ray_summ.methods.extractors.base_network import EncodedSentences, SentenceModel
from ray_summ.methods.extractors.bertsum.settings import BertSumModelSettings, BertSumSettings
from ray_summ.nn.layers import RaggedBiLSTM, take, tensor
from ray_summ.nn.pretrained_encoder import WithEncoder
from ray_summ.nn.vocabulary import Vocabulary
from ray_summ.text import Documents

_SENTENCE_CHARACTERS = 1000
# Attention's memory grows with the batch, and short texts come by the thousand.
_TEXTS_AT_ONCE = 32


class BertSum(SentenceModel[BertSumModelSettings], WithEncoder):
    def __init__(self, settings: BertSumModelSettings, vocabulary: Vocabulary) -> None:
        super().__init__(settings, vocabulary)
        known = self.open_encoder(settings.encoder, settings.architecture, settings.source_pieces)
        self.settings = settings.model_copy(update=known)
        for module in self.encoder.modules():
            if isinstance(module, nn.Dropout):
                module.p = settings.dropout
        width = self.encoder.config.hidden_size
        if settings.head == "transformer":
            self.between: nn.Module = _Transformer(width, settings)
        elif settings.head == "lstm":
            self.between = _Lstm(width)
        self.output = nn.Linear(width, 1)

    def word_tables(self) -> list[nn.Embedding]:
        return []

    def read(self, documents: Documents) -> EncodedSentences:
        texts = [self.pieces(documents, row) for row in range(len(documents.texts))]
        groups = (texts[at : at + _TEXTS_AT_ONCE] for at in range(0, len(texts), _TEXTS_AT_ONCE))
        vectors = torch.cat([self._encode(group) for group in groups])
        bounds = bounds_of([len(text) for text in texts])
        if self.settings.head != "linear":
            vectors = self.between(vectors, bounds)
        index, real = padded(bounds)
        return EncodedSentences(take(self.output(vectors).squeeze(1).float(), index), real)

    def pieces(self, documents: Documents, row: int) -> list[list[int]]:
        """[CLS] ... [SEP] for each sentence that starts in the window. The last may be cut."""
        sentences, room = [], self.settings.source_pieces
        for sentence in documents.sentences_of(row):
            start, end = documents.sentence_span(sentence)
            text = documents.texts[row][start : min(end, start + _SENTENCE_CHARACTERS)]
            ids = self.split(text).ids
            sentences.append(ids[:-1][: room - 1] + ids[-1:])
            if (room := room - len(ids)) < 3:
                break
        return sentences

    def _encode(self, texts: list[list[list[int]]]) -> Tensor:
        """(sentences, width) the state of each [CLS]."""
        sentences = list(chain.from_iterable(texts))
        by_sentence = bounds_of([len(sentence) for sentence in sentences])
        by_text = bounds_of([len(text) for text in texts])
        index, real = padded(by_sentence[by_text])
        inputs = {"input_ids": np.concatenate(sentences)[index], "attention_mask": real.astype(int)}
        if getattr(self.encoder.config, "type_vocab_size", 0) > 1:
            inputs["token_type_ids"] = (places(by_text) % 2)[owners(by_sentence)][index]
        states = self.encoder(**{name: tensor(ids, self.like) for name, ids in inputs.items()})[0]
        return take(states.flatten(0, 1), np.flatnonzero(real)[by_sentence[:-1]])


class _Transformer(nn.Module):
    def __init__(self, width: int, settings: BertSumModelSettings) -> None:
        super().__init__()
        sizes = (width, math.gcd(width, 8), settings.feed_forward, settings.dropout)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(*sizes, "gelu", batch_first=True, norm_first=True)
            for _ in range(2)
        )
        self.norm = nn.LayerNorm(width)

    def forward(self, vectors: Tensor, bounds: Ints) -> Tensor:
        index, real = padded(bounds)
        feature = np.arange(vectors.shape[1])
        angles = np.arange(real.shape[1])[:, None] / 10_000 ** (feature // 2 * 2 / len(feature))
        states = take(vectors, index) + tensor(np.sin(angles + feature % 2 * np.pi / 2), vectors)
        for layer in self.layers:
            states = layer(states, src_key_padding_mask=tensor(~real, states))
        return self.norm(states[tensor(real, states)])


class _Lstm(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.lstm = RaggedBiLSTM(width, width // 2)

    def forward(self, vectors: Tensor, bounds: Ints) -> Tensor:
        return vectors + torch.cat(self.lstm(vectors, bounds), 1)


class BertSumMethod(Extraction[BertSumSettings, BertSum]):
    training_defaults: ClassVar = {"learning_rate": 5e-5, "batch_size": 8}
