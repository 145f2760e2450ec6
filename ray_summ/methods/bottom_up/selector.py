"""The content selector: a word tagger that reads a whole document in linear time.

A BiLSTM reads each sentence. The states of all occurrences of a word in the document are averaged
and added back to each occurrence. A second BiLSTM then reads the sentences. Beside the copy label
of Gehrmann et al. 2018, the heads predict which words and bigrams the reference has, how long it
is, and where a sentence could end.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.functional import logsigmoid

from ray_summ.arrays import Bools, Ints, firsts, number, owners, padded
from ray_summ.methods.bottom_up import features
from ray_summ.methods.bottom_up.settings import BottomUpModelSettings
from ray_summ.nn import table_lstm
from ray_summ.nn.layers import Groups, RaggedBiLSTM, take, tensor, without_autocast
from ray_summ.nn.vocabulary import UNKNOWN
from ray_summ.text import Documents
from ray_summ.text.ngrams import Ngrams
from ray_summ.text.punctuation import STOPS
from ray_summ.training.labels.copy_spans import copied_spans
from ray_summ.training.labels.overlap import Overlap

# The log of a usual reference's length in words: the length head learns the difference from it.
_USUAL_LOG_LENGTH = 3.8
# Embeddings are stored large and used scaled down, so Adam moves them slowly. At full speed the
# rare words learn their few documents by heart within two epochs.
_EMBEDDING_SCALE = 0.2


@dataclass(frozen=True)
class Selection:
    """The selector's output for a batch. Predictions are float32 logits unless they say."""

    ngrams: Ngrams
    words: Tensor
    """(tokens, width)"""
    sentences: Tensor
    """(sentences, width)"""
    copied: Tensor
    """(tokens,) the token is part of a span that the reference copies."""
    bigram: Tensor
    """(tokens,) the bigram that the token ends is in the reference."""
    could_stop: Tensor
    """(tokens,) the sentence's full stop comes next, judged by the words so far. Only training
    reads it: predicting this teaches the encoder some grammar."""
    unigram: Tensor
    """(unigrams,) the word is in the reference."""
    unigram_again: Tensor
    """(unigrams,) having been in the reference k times, it is there once more."""
    log_length: Tensor
    """(texts,) the log of the reference's length in words; no logit."""


class BigramHead(nn.Module):
    """Corrects a bigram's logit by what the whole text says of its two words."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.words = nn.Linear(width, hidden)
        self.uses = nn.Linear(width, 8)
        self.output = nn.Sequential(
            nn.Linear(hidden + self.uses.out_features + 4, hidden), nn.ReLU(), nn.Linear(hidden, 1)
        )

    def forward(
        self,
        ngrams: Ngrams,
        pairs: Groups,
        states: Tensor,
        terms: Tensor,
        unigram: Tensor,
        bigram: Tensor,
    ) -> Tensor:
        """`states` has a row a token, `terms` and `unigram` a row a word, the rest a bigram."""
        ends = firsts(ngrams.bigrams)
        starts = np.where(ngrams.previous[ends] < 0, ends, ngrams.previous[ends])
        left, right = ngrams.unigrams[starts], ngrams.unigrams[ends]
        as_left, as_right = self.words(terms).chunk(2, 1)
        chance = logsigmoid(unigram[:, None])
        scalars = torch.cat(
            [take(chance, left), take(chance, right), bigram, pairs.shares.log()], 1
        )
        parts = [take(as_left, left), take(as_right, right), pairs.mean(self.uses(states))]
        return self.output(torch.cat([*parts, scalars.to(as_left.dtype)], 1)).float()


class SentenceRanks(nn.Module):
    """Gives each sentence its softmax share of its text, and a pooled state of the best ones.

    Only a few sentences can be in a summary, so a sentence's chance depends on the others.
    """

    def __init__(self, width: int, rankings: int) -> None:
        super().__init__()
        self.scores = nn.Linear(width, rankings)
        self.standing = nn.Linear(3 * rankings, width)
        self.gist = nn.Linear(width, width)

    def forward(self, sentences: Tensor, bounds: Ints, texts: Groups) -> Tensor:
        scores = self.scores(sentences).float()
        index, real = padded(bounds)
        by_text = take(scores, index).where(tensor(real[..., None], scores), -torch.inf)
        totals = texts.spread(by_text.logsumexp(1))
        shares = (scores - totals).exp()
        # Each is scaled to about 1 for an article.
        standing = torch.cat([(scores - totals) / 3 + 1, 4 * shares, totals / 3], 1)
        gist = self.gist(texts.sum(sentences * shares[:, :1].to(sentences.dtype)))
        return self.standing(standing.to(sentences.dtype)) + texts.spread(gist)


class Selector(nn.Module):
    """The layers' names are the keys of stored weights, so they cannot change."""

    def __init__(self, settings: BottomUpModelSettings, vocabulary_size: int) -> None:
        super().__init__()
        self.settings = settings
        embedding, hidden, width = settings.embedding, settings.encoder, settings.width
        self.embedding = nn.Embedding(vocabulary_size, embedding)
        of_word = features.WORD_FEATURES + settings.general * features.GENERAL_WORD_FEATURES
        of_sentence = (
            features.SENTENCE_FEATURES + settings.general * features.GENERAL_SENTENCE_FEATURES
        )
        self.features = nn.Linear(of_word, embedding, bias=False)
        self.word_lstm = RaggedBiLSTM(embedding, hidden)
        self.from_left = nn.Linear(hidden, width)
        self.from_right = nn.Linear(hidden, width, bias=False)
        self.across_uses = nn.Linear(width + embedding, width)
        self.places = nn.Embedding(features.SENTENCE_PLACES, width)
        self.sentence_input = nn.Linear(width + of_sentence, width)
        self.sentence_lstm = RaggedBiLSTM(width, hidden)
        self.sentence_output = nn.Linear(2 * hidden + width, width)
        self.contest = SentenceRanks(width, settings.rankings) if settings.rankings else None
        self.word_output = nn.Linear(width, width, bias=False)
        self.word_head = nn.Linear(width, 2)
        self.stop_head = nn.Linear(hidden, 1)
        self.bigram_head = BigramHead(width, settings.bigram) if settings.bigram else None
        self.unigram_head = nn.Sequential(
            nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, 2)
        )
        self.length_head = nn.Linear(width, 1)
        nn.init.normal_(self.embedding.weight, std=0.3 / _EMBEDDING_SCALE)
        nn.init.normal_(self.places.weight, std=0.1)

    def forward(self, documents: Documents, words: Ints, limits: Ints) -> Selection:
        """`words` holds the tokens' ids in the vocabulary, `limits` each text's word limit or 0."""
        like = self.embedding.weight
        ngrams = Ngrams.of(documents)
        uses = Groups(ngrams.unigrams, like)
        sentences = Groups(owners(documents.sentence_tokens), like)
        if self.training:
            hidden = torch.rand(len(uses.offsets)).numpy() < self.settings.word_dropout
            foreign = torch.rand(len(limits)).numpy() < self.settings.text_dropout
            hidden = hidden[ngrams.unigrams] | foreign[owners(documents.text_tokens)]
            words = np.where(hidden & ngrams.scored, UNKNOWN, words)

        # Large tensors are freed early, so that later ones reuse their memory.
        mixed, embedded, could_stop = self._read_words(documents, ngrams, words)
        shared = self.across_uses(torch.cat([uses.mean(mixed), embedded], 1)).relu_()
        mixed = self._dropout(uses.spread(shared).add_(mixed), sentences)
        with without_autocast(like):
            context = self._read_sentences(documents, sentences.mean(mixed).to(like.dtype), limits)
            texts = Groups(owners(documents.text_sentences), like)
            if self.contest:
                context = context + self.contest(context, documents.text_sentences, texts)
            log_length = self.length_head(texts.mean(context)).float().squeeze(1)
        context = context.to(mixed.dtype)
        states = _add_linear(sentences.spread(context), mixed, self.word_output).relu_()
        del mixed, embedded

        terms = self.unigram_head[:-1](torch.cat([uses.mean(states), shared], 1))
        unigram, again = self.unigram_head[-1](terms).float().unbind(1)
        copied, by_token = self.word_head(states).float().split(1, 1)
        pairs = Groups(ngrams.bigrams, like)
        bigram = pairs.mean(by_token)
        if self.bigram_head:
            bigram = bigram + self.bigram_head(ngrams, pairs, states, terms, unigram, bigram)
        return Selection(
            ngrams=ngrams,
            words=states,
            sentences=sentences.mean(states),
            copied=copied.squeeze(1),
            bigram=pairs.spread(bigram).squeeze(1),
            could_stop=could_stop,
            unigram=unigram,
            unigram_again=again,
            log_length=log_length + _USUAL_LOG_LENGTH,
        )

    def embed(self, words: Tensor) -> Tensor:
        return self.embedding(words) * _EMBEDDING_SCALE

    def _read_words(
        self, documents: Documents, ngrams: Ngrams, words: Ints
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Each token within its sentence, the input of each word's first use, and `could_stop`."""
        table = self.embedding.weight
        columns = features.word_features(documents, ngrams, words)
        if self.settings.general:
            columns = np.hstack([columns, features.general_word_features(documents, ngrams)])
        described = tensor(columns, table)
        projection, bounds = self.features.weight, documents.sentence_tokens

        def inputs_at(tokens: Ints | slice) -> Tensor:
            embedded = take(table, words[tokens])
            return torch.addmm(embedded, described[tokens], projection.T, beta=_EMBEDDING_SCALE)

        if table_lstm.pays(table, bounds):
            distinct = number(words)
            embeddings = take(table, words[firsts(distinct)]) * _EMBEDDING_SCALE
            left, right = table_lstm.read_words(
                self.word_lstm, embeddings, distinct, described, projection, bounds
            )
        else:
            left, right = self.word_lstm(inputs_at(slice(None)), bounds)
        inputs = inputs_at(firsts(ngrams.unigrams))
        local = _add_linear(self.from_left(left), right, self.from_right).relu_()
        return local, inputs, self.stop_head(left).float().squeeze(1)

    def _read_sentences(self, documents: Documents, means: Tensor, limits: Ints) -> Tensor:
        described, place = features.sentence_features(documents)
        if self.settings.general:
            general = features.general_sentence_features(documents, limits)
            described = np.hstack([described, general])
        inputs = self.sentence_input(torch.cat([means, tensor(described, means)], 1))
        inputs = inputs + take(self.places.weight, place).to(inputs.dtype)
        left, right = self.sentence_lstm(inputs, documents.text_sentences)
        return self.sentence_output(torch.cat([left, right, inputs], 1))

    def _dropout(self, rows: Tensor, sentences: Groups) -> Tensor:
        """One mask a sentence: drawing one a word would take longer than the LSTM."""
        if not (self.training and self.settings.dropout):
            return rows
        ones = rows.new_ones(len(sentences.offsets), rows.shape[1])
        return rows * sentences.spread(nn.functional.dropout(ones, self.settings.dropout))


def _add_linear(total: Tensor, rows: Tensor, layer: nn.Linear) -> Tensor:
    """total += layer(rows), for a layer with no bias. Autocast leaves in-place operations alone."""
    return total.addmm_(rows.to(total.dtype), layer.weight.to(total.dtype).T)


def selector_losses(
    selection: Selection, documents: Documents, references: Documents, overlap: Overlap
) -> dict[str, Tensor]:
    """Sums over words. A text's sum grows with its reference, which its weight half undoes."""
    ngrams, like = selection.ngrams, selection.copied
    by_text = np.sqrt(50 / np.maximum(overlap.reference_words, 12))
    by_token = by_text[owners(documents.text_tokens)]
    first_uses = firsts(ngrams.unigrams)

    def loss(logits: Tensor, labels: np.ndarray, weights: np.ndarray | float = 1) -> Tensor:
        weights = weights * (by_token if len(logits) == len(by_token) else by_token[first_uses])
        weight = tensor(weights.astype(np.float32), like)
        labelled = tensor(labels.astype(np.float32), like)
        return cross_entropy(logits, labelled, weight, reduction="sum") / len(documents.texts) / 50

    counts = overlap.unigram_counts()
    once_a_bigram = (ngrams.previous >= 0) / np.bincount(ngrams.bigrams)[ngrams.bigrams]
    lengths = tensor(np.log(np.maximum(overlap.reference_words, 1)), like)
    return {
        "copied": 0.3 * loss(selection.copied, copied_spans(documents, references)),
        "unigram": loss(selection.unigram, counts > 0, ngrams.scored[first_uses]),
        # The count is geometric: all its uses but the last were followed by another.
        "again": 0.5 * loss(selection.unigram_again, 1 - 1 / np.maximum(counts, 1), counts),
        "bigram": 1.4 * loss(selection.bigram, overlap.bigram_labels(), once_a_bigram),
        "stop": 0.5 * loss(selection.could_stop, _before_stop(documents, ngrams), ngrams.scored),
        "length": 0.3 * nn.functional.mse_loss(selection.log_length, lengths),
    }


def _before_stop(documents: Documents, ngrams: Ngrams) -> Bools:
    """The last word of each sentence that has a stop after it."""
    last = ngrams.scored.copy()
    last[ngrams.previous[ngrams.previous >= 0]] = False
    stops = np.append(documents.among(STOPS), [False, False])
    return last & (stops[1:-1] | stops[2:])
