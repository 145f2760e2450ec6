"""The sentences of a batch as tf-idf vectors.

Each text has columns of its own, numbered as its terms first occur, and its own idf. So one sparse
product serves the whole batch, and no sum depends, even in its last bit, on the other texts.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from ray_summ.arrays import Bools, Floats, Ints, number, owners, places
from ray_summ.grounding.context import Context
from ray_summ.text import Documents
from ray_summ.text.stems import stem_ids, term_ids
from ray_summ.text.tokens import tokenize

# How far a match with the query reaches, in sentences: answers seldom repeat the question's words.
_QUERY_REACH = 8
# In a text of more sentences, such as a transcript or a group, the opening counts for less.
_ARTICLE_SENTENCES = 30


@dataclass(frozen=True)
class Vectors:
    documents: Documents
    stems: Ints
    """(tokens,) equal where the stems are."""
    columns: Ints
    """(tokens,) the column of the term that starts at each token, or -1."""
    idf: Floats
    """(columns,)"""
    matrix: csr_array
    """(sentences, columns) rows of length 1, or 0 for a sentence with no term."""
    matches: Floats
    """(sentences,) the cosine with the text's query, scaled so that the text's best is 1."""

    @cached_property
    def context(self) -> Context:
        return Context(self.documents)

    @cached_property
    def focused(self) -> Bools:
        """(sentences,) whether the text has a query that any of its sentences matches."""
        bounds = self.documents.text_sentences
        return (np.maximum.reduceat(self.matches, bounds[:-1]) > 0)[owners(bounds)]

    @cached_property
    def weights(self) -> Floats:
        """(tokens,) the term's count in the text times its idf; just above 0 for a stop word."""
        counts = np.bincount(self.columns[self.columns >= 0], minlength=len(self.idf))
        return (counts * self.idf)[self.columns] + 0.01

    def relevance(self) -> Floats:
        """Closeness to the query, or without one to the text's centroid. Each text's best is 1."""
        bounds = self.documents.text_sentences
        scores = rescale(self.matrix @ self.matrix.sum(axis=0), bounds)
        bell = np.exp(-0.5 * np.linspace(-3, 3, 6 * _QUERY_REACH + 1) ** 2)
        for row in np.flatnonzero(self.focused[bounds[:-1]]):
            text = slice(bounds[row], bounds[row + 1])
            near = np.convolve(self.matches[text], bell)[3 * _QUERY_REACH : -3 * _QUERY_REACH]
            scores[text] = self.matches[text] + near / near.max() + 0.01 * scores[text]
        return rescale(scores, bounds)

    def earliness(self) -> Floats:
        """Falls from at most 1 through each text. It is 0 where a query says where to look."""
        bounds = self.documents.text_sentences
        weights = np.minimum(1, _ARTICLE_SENTENCES / np.diff(bounds))[owners(bounds)]
        return weights / np.sqrt(places(bounds) + 1) * ~self.focused

    def similarity(self, sentences: Ints) -> Floats:
        """(sentences, sentences) idf-modified cosines."""
        rows = self.matrix[sentences]
        # Only the columns in use, so that the time does not grow with the batch.
        _, columns = np.unique(rows.indices, return_inverse=True)
        rows = csr_array((rows.data, columns, rows.indptr), (len(sentences), len(columns) + 1))
        return (rows @ rows.T).toarray()


def vectorize(documents: Documents, queries: Sequence[str | None]) -> Vectors:
    asked = tokenize([query or "" for query in queries])
    numbers: dict[str, int] = {}
    stems = stem_ids(documents, numbers)
    terms = np.concatenate([term_ids(documents, stems), term_ids(asked, stem_ids(asked, numbers))])
    texts = np.concatenate([owners(documents.text_tokens), owners(asked.text_tokens)])
    columns = np.full(len(terms), -1)
    present = terms >= 0
    columns[present] = number(number(terms[present]) * len(queries) + texts[present])
    width = columns.max() + 2
    column_texts = np.zeros(width, np.int64)
    column_texts[columns] = texts  # The spare last column takes the -1s.
    columns, query_columns = np.split(columns, [len(stems)])

    at = np.flatnonzero(columns >= 0)
    bounds = np.searchsorted(at, documents.sentence_tokens)
    matrix = csr_array((np.ones(len(at)), columns[at], bounds), (len(bounds) - 1, width))
    matrix.sum_duplicates()
    holders = np.bincount(matrix.indices, minlength=width)
    # Smoothed: plain idf is 0 for a term in every sentence, which in reviews is the subject.
    idf = np.log1p(np.diff(documents.text_sentences)[column_texts] / np.maximum(holders, 1))
    matrix.data *= idf[matrix.indices]
    rows = owners(matrix.indptr)
    matrix.data /= np.sqrt(np.bincount(rows, matrix.data**2))[rows]

    wanted = np.zeros(width)
    wanted[query_columns] = idf[query_columns]
    matches = rescale(matrix @ wanted, documents.text_sentences)
    return Vectors(documents, stems, columns, idf, matrix, matches)


def rescale(scores: Floats, bounds: Ints) -> Floats:
    """Each group divided by its largest. No group is empty; one of zeros stays so."""
    best = np.maximum.reduceat(scores, bounds[:-1])
    return scores / np.repeat(np.where(best > 0, best, 1), np.diff(bounds))
