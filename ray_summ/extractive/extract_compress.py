"""Extraction with compression: in either order, or in one program (Martins and Smith 2009)."""

from collections.abc import Iterator

import numpy as np

from ray_summ.arrays import Floats
from ray_summ.extractive.concepts import cover, find_concepts
from ray_summ.extractive.deletion import shrink, squeeze
from ray_summ.extractive.extractor import Extractor, Line, shortlists
from ray_summ.extractive.parser import divide_by_grammar
from ray_summ.extractive.parts import divide
from ray_summ.extractive.settings import ExtractCompressSettings
from ray_summ.extractive.vectors import Vectors


class ExtractCompress(Extractor[ExtractCompressSettings]):
    name = "extract-compress"
    longest = 2

    def choose(
        self, vectors: Vectors, scores: Floats, row: int, ranked: Iterator[int]
    ) -> list[Line]:
        documents, settings, nodes = vectors.documents, self.settings, self.settings.max_nodes
        concepts = find_concepts(vectors, scores, row)
        lines: dict[bytes, Line] = {}
        for sentences, budget in shortlists(
            documents, ranked, settings.candidates, settings.max_words
        ):
            if settings.order == "extract-first":
                wider = int(budget / settings.ratio)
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
