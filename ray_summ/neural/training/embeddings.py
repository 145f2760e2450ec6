"""Starts word embeddings from a pretrained model's word-piece table."""

import torch
from torch import Tensor

from ray_summ.errors import UserError
from ray_summ.neural.hub import from_pretrained
from ray_summ.neural.vocabulary import SPECIAL, Vocabulary


def pretrained_embeddings(name: str, vocabulary: Vocabulary, width: int) -> Tensor:
    """(words, width): the principal components of each word's mean piece, with variance 1."""
    tokenizer = from_pretrained("AutoTokenizer", name)
    table = from_pretrained("AutoModel", name).get_input_embeddings().weight.detach().float()
    if width > min(table.shape[1], len(vocabulary)):
        raise UserError(f"{name} cannot fill embeddings of width {width}: lower `embedding`.")

    pieces = tokenizer(vocabulary.words, add_special_tokens=False)["input_ids"]
    vectors = torch.stack([table[word or [0]].mean(0) for word in pieces])
    vectors -= vectors.mean(0)
    vectors[: len(SPECIAL)] = 0
    components = torch.linalg.eigh(vectors.T @ vectors).eigenvectors[:, -width:]
    projected = vectors @ components
    return projected / projected.std()
