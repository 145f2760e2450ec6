"""The content selector of Gehrmann, Deng and Rush 2018: a two-layer BiLSTM that tags words."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from ray_summ.arrays import bounds_of, places, ranges
from ray_summ.errors import UserError
from ray_summ.neural.generator_settings import TaggerModelSettings
from ray_summ.neural.hub import from_pretrained
from ray_summ.neural.labels import copied_spans
from ray_summ.neural.layers import RaggedBiLSTM, tensor
from ray_summ.neural.models.base import Model
from ray_summ.neural.models.recurrent import word_embedding
from ray_summ.neural.vocabulary import Vocabulary
from ray_summ.neural.window import head
from ray_summ.text import Documents

_MOST_PIECES = 512
_WINDOWS_AT_ONCE = 16


class Tags(NamedTuple):
    copied: Tensor
    """(tokens,) logits; -inf past the cut-off."""


class Tagger(Model[TaggerModelSettings]):
    def __init__(self, settings: TaggerModelSettings, vocabulary: Vocabulary) -> None:
        super().__init__(settings, vocabulary)
        self.embedding = word_embedding(len(vocabulary), settings.embedding)
        self.contextual = FrozenEncoder(settings.encoder) if settings.encoder else None
        inputs = settings.embedding + (self.contextual.width if self.contextual else 0)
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


class FrozenEncoder(nn.Module):
    """A pretrained encoder's state for each token: the mean over the word pieces that touch it."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.tokenizer = from_pretrained("AutoTokenizer", name)
        self.network = from_pretrained("AutoModel", name).float().requires_grad_(False)
        if self.network.config.is_encoder_decoder or self.tokenizer.pad_token is None:
            raise UserError(f"{name} is no encoder of BERT's kind: choose another `encoder`.")
        self.width = self.network.config.hidden_size

    def train(self, mode: bool = True) -> "FrozenEncoder":
        return super().train(False)

    @torch.no_grad()
    def forward(self, documents: Documents) -> Tensor:
        pieces = self.tokenizer(
            # A lone surrogate would stop the tokenizer. Its stand-in keeps the offsets.
            [text.encode(errors="replace").decode() for text in documents.texts],
            max_length=min(self.tokenizer.model_max_length, _MOST_PIECES),
            truncation=True,
            padding=True,
            return_overflowing_tokens=True,
            return_offsets_mapping=True,
            return_tensors="np",
        )
        like = next(self.network.parameters())
        ids, masks = (
            tensor(pieces[name], like).split(_WINDOWS_AT_ONCE)
            for name in ("input_ids", "attention_mask")
        )
        states = torch.cat(
            [
                self.network(input_ids=some, attention_mask=mask).last_hidden_state
                for some, mask in zip(ids, masks, strict=True)
            ]
        )
        # Offsets as if the texts lay end to end, so that one search serves them all.
        origins = np.cumsum([0, *map(len, documents.texts)])
        spans = pieces["offset_mapping"] + origins[pieces["overflow_to_sample_mapping"], None, None]
        real = spans[..., 1] > spans[..., 0]
        shift = np.repeat(origins[:-1], np.diff(documents.text_tokens))
        first = np.searchsorted(spans[real, 1], documents.starts + shift, "right")
        last = np.searchsorted(spans[real, 0], documents.ends + shift)
        sizes = np.maximum(last - first, 0)
        index, offsets = (tensor(part, like) for part in (ranges(first, sizes), bounds_of(sizes)))
        return nn.functional.embedding_bag(index, states[tensor(real, like)], offsets[:-1])
