"""Extraction with compression: in either order, or in one program (Martins and Smith 2009)."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from pydantic import Field

from ray_summ.arrays import Floats
from ray_summ.methods.classical.programs.concepts import cover, find_concepts
from ray_summ.methods.classical.programs.deletion import shrink, squeeze
from ray_summ.methods.classical.programs.parser import divide_by_grammar
from ray_summ.methods.classical.programs.settings import ShortlistSettings
from ray_summ.methods.classical.programs.trees import divide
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
    longest = 2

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
                sentences = sentences[cover(divide(documents, sentences), concepts, wider, nodes)]
                if not len(sentences):
                    continue
            parts = divide_by_grammar(documents, row, sentences)
            if settings.order == "extract-first":
                best_first = parts.roots[np.argsort(-scores[sentences], kind="stable")]
                kept = squeeze(parts, vectors.weights, best_first, budget, nodes)
            elif settings.order == "compress-first":
                parts = parts.fixed(shrink(parts, vectors.weights, settings.ratio, nodes))
                kept = cover(parts, concepts, budget, nodes)
            else:
                kept = cover(parts, concepts, budget, nodes, settings.min_share)
            lines |= parts.lines(kept)
        return list(lines.values())
