"""The `extract-compress` method: chooses sentences and shortens them, jointly or in two steps.

After Martins and Smith 2009, "Summarization with a Joint Model for Sentence Extraction and
Compression".
"""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from pydantic import Field

from ray_summ.arrays import Floats
from ray_summ.methods.classical.programs.chunks import chunk_by_cuts, chunk_sentences
from ray_summ.methods.classical.programs.concepts import find_concepts, max_coverage
from ray_summ.methods.classical.programs.deletion import compress_to_budget, compress_to_ratio
from ray_summ.methods.classical.programs.settings import ShortlistSettings
from ray_summ.methods.classical.sentence_ranker import Line, SentenceRanker, shortlists
from ray_summ.methods.classical.tfidf import Vectors
from ray_summ.text import Budget


class ExtractCompressSettings(ShortlistSettings):
    order: Literal["joint", "extract-first", "compress-first"] = "joint"
    """Choose sentences and words in one program, or one after the other."""
    ratio: float = Field(0.8, ge=0.1, le=1)
    """The share of its sentences' words that a pipeline aims to keep."""
    min_share: float = Field(0.4, ge=0, le=1)
    """The least share of a sentence that the joint program keeps. 1 deletes no word."""

    def unused(self) -> dict[str, str]:
        return {"ratio" if self.order == "joint" else "min_share": f"when order is {self.order}"}


class ExtractCompress(SentenceRanker[ExtractCompressSettings]):
    longest_candidate = 2

    def choose(
        self, vectors: Vectors, scores: Floats, row: int, ranked: Iterator[int]
    ) -> list[Line]:
        documents, settings, nodes = vectors.documents, self.settings, self.settings.max_nodes
        concepts = find_concepts(vectors, scores, row)
        lines: dict[bytes, Line] = {}
        for sentences, budget in shortlists(
            documents, ranked, settings.candidates, Budget.of(settings)
        ):
            if settings.order == "extract-first":
                wider = Budget(int(budget.max_words / settings.ratio))
                whole = chunk_sentences(documents, sentences)
                sentences = sentences[max_coverage(whole, concepts, wider, nodes)]
                if not len(sentences):
                    continue
            chunks = chunk_by_cuts(vectors.context, sentences)
            if settings.order == "extract-first":
                best_first = chunks.roots[np.argsort(-scores[sentences], kind="stable")]
                kept = compress_to_budget(chunks, vectors.weights, best_first, budget, nodes)
            elif settings.order == "compress-first":
                compressed = compress_to_ratio(chunks, vectors.weights, settings.ratio, nodes)
                chunks = chunks.merged(compressed)
                kept = max_coverage(chunks, concepts, budget, nodes)
            else:
                kept = max_coverage(chunks, concepts, budget, nodes, settings.min_share)
            lines |= chunks.lines(kept)
        return list(lines.values())
