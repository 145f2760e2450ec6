"""Starts word embeddings from pretrained ones."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from ray_summ.errors import UserError, spacy_install
from ray_summ.nn.hub import from_pretrained
from ray_summ.nn.vocabulary import END, NUMBER, START, UNKNOWN, Vocabulary
from ray_summ.training.settings import TrainingSettings


def pretrained_embeddings(settings: TrainingSettings, vocabulary: Vocabulary, width: int) -> Tensor:
    """(words, width): the principal components of the sources side by side, with variance 1."""
    sources = [(settings.embeddings, _mean_pieces), (settings.vectors, _word_vectors)]
    words = [*vocabulary.words]
    words[NUMBER] = "47"  # Any number stands for those that the vocabulary lacks.
    tables = [read(name, words) for name, read in sources if name]
    vectors = torch.cat([torch.nn.functional.normalize(table) for table in tables], 1)
    if width > min(vectors.shape):
        raise UserError(f"The pretrained vectors cannot fill width {width}: lower `embedding`.")
    return principal_components(vectors, width)


def principal_components(vectors: Tensor, width: int) -> Tensor:
    """Of a vector for each word of a vocabulary, with variance 1."""
    vectors = vectors - vectors.mean(0)
    vectors[[END, UNKNOWN, START]] = 0
    components = torch.linalg.eigh(vectors.T @ vectors).eigenvectors[:, -width:]
    projected = vectors @ components
    return projected / projected.std()


def _mean_pieces(name: str, words: list[str]) -> Tensor:
    tokenizer = from_pretrained("AutoTokenizer", name)
    table = from_pretrained("AutoModel", name).get_input_embeddings().weight.detach().float()
    pieces = tokenizer(words, add_special_tokens=False)["input_ids"]
    return torch.stack([table[word or [0]].mean(0) for word in pieces])


def _word_vectors(name: str, words: list[str]) -> Tensor:
    try:
        import spacy

        known = spacy.load(name).vocab
    except (ImportError, OSError):
        raise UserError(f"`vectors` needs spaCy and {name}: {spacy_install(name)}") from None
    if not known.vectors_length:
        raise UserError(
            f"{name} has no word vectors. A larger pipeline may, as en_core_web_lg does."
        )
    return word_vectors(known, words)


def word_vectors(known: Any, words: list[str]) -> Tensor:
    """From a spaCy vocabulary. The words are lower-cased, so each also takes its name's vector."""
    # spaCy cannot encode half a surrogate pair.
    words = [word.encode(errors="replace").decode() for word in words]
    vectors = [known.get_vector(word) + known.get_vector(word.title()) for word in words]
    return torch.from_numpy(np.array(vectors))
