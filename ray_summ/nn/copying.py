"""The extended vocabulary of See et al., in which a decoder can write any word of its source.

An action below `generated` is a word of the vocabulary. Action `generated + i` is the word that
first occurs at position i of the source.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ray_summ.arrays import Ints, owners, padded
from ray_summ.nn.layers import tensor
from ray_summ.nn.vocabulary import END, START, UNKNOWN, Vocabulary, first_uses
from ray_summ.text import Documents
from ray_summ.text.alignment import translate


class Source(NamedTuple):
    """Padded sources; each tensor is (B, N)."""

    words: Tensor
    """Ids in the vocabulary."""
    actions: Tensor
    """The action that writes the item."""
    firsts: Tensor
    """The first position that has the same action."""
    real: Tensor

    def words_of(self, actions: Tensor, generated: int) -> Tensor:
        """(B, Q) actions -> ids in the vocabulary, for an embedding to look up"""
        copied = self.words.gather(1, (actions - generated).clamp(min=0))
        return torch.where(actions < generated, actions, copied)


class Target(NamedTuple):
    """Teacher forcing; each tensor is (B, T)."""

    previous: Tensor
    actions: Tensor
    real: Tensor

    @classmethod
    def of(cls, actions: Ints, like: Tensor, ended: np.ndarray | bool = True) -> "Target":
        """From rows of actions that are filled with -1. Those that `ended` get END."""
        lengths = (actions >= 0).sum(1)
        framed = np.pad(actions[:, : lengths.max()], ((0, 0), (1, 1)), constant_values=END)
        framed[:, 0], framed[framed < 0] = START, END
        real = np.arange(framed.shape[1] - 1) < (lengths + ended)[:, None]
        return cls(*(tensor(part, like) for part in (framed[:, :-1], framed[:, 1:], real)))

    def mean(self, losses: Tensor) -> Tensor:
        """Over each summary's steps, then over the batch."""
        return (losses.where(self.real, 0).sum(1) / self.real.sum(1)).mean()


def word_source(documents: Documents, words: Ints, generated: int, like: Tensor) -> Source:
    index, real = padded(documents.text_tokens)
    starts = documents.text_tokens[:-1, None]
    first = np.where(real, first_uses(documents)[index] - starts, np.arange(index.shape[1]))
    known = np.where(real, words[index], UNKNOWN)
    actions = np.where((known > START + 1) & (known < generated), known, generated + first)
    return Source(*(tensor(part, like) for part in (known, actions, first, real)))


def word_target(
    documents: Documents,
    references: Documents,
    vocabulary: Vocabulary,
    generated: int,
    limit: int,
    like: Tensor,
    copy: bool = True,
) -> Target:
    """The references' first `limit` tokens. What can be neither generated nor copied is UNKNOWN."""
    words = vocabulary.encode(references)
    actions = np.where((words > START + 1) & (words < generated), words, UNKNOWN)
    if copy:
        forms, rows = translate(references, documents), owners(references.text_tokens)
        for token in np.flatnonzero((actions == UNKNOWN) & (forms >= 0)).tolist():
            start, end = documents.text_tokens[rows[token] : rows[token] + 2]
            if len(found := np.flatnonzero(documents.ids[start:end] == forms[token])):
                actions[token] = generated + found[0]
    index, real = padded(references.text_tokens)
    ended = np.diff(references.text_tokens) <= limit
    return Target.of(np.where(real, actions[index], -1)[:, :limit], like, ended)


def mix(generate: Tensor, copy: Tensor, source: Source) -> Tensor:
    """Log-probabilities (B, Q, G + N) of all actions.

    generate: (B, Q, G) log-probabilities; copy: (B, Q, N) probabilities; both already gated.
    """
    firsts, actions = (part[:, None].expand_as(copy) for part in (source.firsts, source.actions))
    if copy.requires_grad:  # The quicker way below has no gradient at a repeated or absent word.
        generated = torch.cat([generate.float().exp(), torch.zeros_like(copy)], 2)
        return (generated.scatter_add(2, actions, copy) + 1e-30).log()
    per_word = torch.zeros_like(copy).scatter_add_(2, firsts, copy).gather(2, firsts)
    mixed = torch.cat([generate, torch.full_like(copy, -torch.inf)], 2)
    return mixed.scatter_(2, actions, torch.logaddexp(mixed.gather(2, actions), per_word.log()))


def mixed_loss(generate: Tensor, copy: Tensor, source: Source, target: Target) -> Tensor:
    """The negative log-likelihood under `mix`, without building the whole distribution."""
    size = generate.shape[2]
    generated = generate.gather(2, target.actions.clamp(max=size - 1)[..., None]).squeeze(2)
    copied = (copy * (source.actions[:, None] == target.actions[..., None])).sum(2)
    probability = generated.float().exp() * (target.actions < size) + copied
    return target.mean(-(probability + 1e-12).log())
