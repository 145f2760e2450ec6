"""Each integer program against a search of every subset. Cuts are given, so no network runs."""

import itertools
import random
from collections import Counter

import numpy as np
import pytest

from ray_summ.methods.classical.ilp import pairwise
from ray_summ.methods.classical.programs.chunks import chunk_sentences
from ray_summ.methods.classical.programs.concepts import find_concepts, max_coverage
from ray_summ.methods.classical.programs.deletion import compress_to_budget, compress_to_ratio
from ray_summ.text import Budget
from ray_summ.text.stems import stem
from ray_summ.text.stop_words import STOP_WORDS
from tests.methods.classical.samples import random_text, subsets, vectors_of

NODES = 10_000
seeds = pytest.mark.parametrize("seed", range(8))


class Case:
    """Random sentences, where every sentence scores 1, with a cut in a cut if `nested`."""

    def __init__(self, seed, sentences, nested=False, text=None):
        self.vectors = vectors_of(text or random_text(seed, sentences))
        self.documents = documents = self.vectors.documents
        rng, cuts = random.Random(seed), []
        for first, last in itertools.pairwise(documents.sentence_tokens):
            start = rng.randint(first + 1, last - 3)
            inner = rng.randint(start + 1, last - 2)
            cuts.append([(inner, inner + 1), (start, last - 1)])
        self.chunks = chunk_sentences(documents, np.arange(sentences), cuts if nested else None)
        self.concepts = find_concepts(self.vectors, np.ones(sentences), 0)
        everything = np.ones(len(self.chunks.parents), bool)
        self.weights = Counter(itertools.chain(*self.bigrams(everything)))

    def bigrams(self, kept):
        """Each sentence's concepts, worked out from its words."""
        forms, stays = self.documents.forms_between(0, None), kept[self.chunks.owners]
        for first, last in itertools.pairwise(self.documents.sentence_tokens):
            pairs = [forms[at : at + 2] for at in range(first, last - 2) if all(stays[at : at + 2])]
            yield {tuple(stem(pair)) for pair in pairs if not STOP_WORDS.issuperset(pair)}

    def coverage(self, kept):
        return sum(self.weights[bigram] for bigram in set().union(*self.bigrams(kept)))

    def weight(self, kept):
        return self.vectors.weights[kept[self.chunks.owners]].sum()

    def allows(self, kept, budget, min_share=0):
        chunks, words = self.chunks, self.chunks.words
        shares = np.bincount(chunks.root_of, words * (kept - min_share * kept[chunks.root_of]))
        return (kept <= kept[chunks.parents]).all() and words @ kept <= budget and min(shares) >= 0

    def best(self, objective, allowed):
        return max(objective(kept) for kept in subsets(len(self.chunks.parents)) if allowed(kept))


@seeds
def test_pairwise_selection_equals_brute_force(seed):
    case = Case(seed, 10)
    relevance, words = case.vectors.relevance(), case.documents.sentence_words
    similarity = case.vectors.similarity(np.arange(10))

    def objective(kept):
        return relevance @ kept - kept @ np.triu(similarity, 1) @ kept

    kept = pairwise(relevance, similarity, words, Budget(25), NODES)
    assert words @ kept <= 25
    assert objective(kept) == pytest.approx(case.best(objective, lambda kept: words @ kept <= 25))


@seeds
@pytest.mark.parametrize(
    ("sentences", "nested", "min_share"), [(10, False, 0), (3, True, 0), (3, True, 0.75)]
)
def test_concept_coverage_equals_brute_force(seed, sentences, nested, min_share):
    case, budget = Case(seed, sentences, nested), 2 * sentences + 5
    kept = max_coverage(case.chunks, case.concepts, Budget(budget), NODES, min_share)
    assert case.allows(kept, budget, min_share)
    best = case.best(case.coverage, lambda kept: case.allows(kept, budget, min_share))
    assert case.coverage(kept) == best > 0


def test_a_concept_covered_twice_counts_once():
    case = Case(0, 3, text="Rivers flood towns. River floods town. Banks lend money.")
    assert max_coverage(case.chunks, case.concepts, Budget(6), NODES).tolist() in (
        [1, 0, 1],
        [0, 1, 1],
    )


@seeds
def test_word_deletion_equals_brute_force(seed):
    case = Case(seed, 3, nested=True)
    chunks, budget = case.chunks, int(case.chunks.words.sum()) - 3
    kept = compress_to_budget(chunks, case.vectors.weights, chunks.roots, Budget(budget), NODES)

    def allowed(kept):
        return case.allows(kept, budget) and kept[chunks.roots].all()

    assert allowed(kept)
    assert case.weight(kept) == pytest.approx(case.best(case.weight, allowed))


@seeds
def test_a_sentence_is_compressed_to_the_ratio_or_else_to_its_root(seed):
    case = Case(seed, 3, nested=True)
    chunks, words = case.chunks, case.chunks.words
    kept = compress_to_ratio(chunks, case.vectors.weights, 0.6, NODES)
    caps = np.maximum(0.6 * np.bincount(chunks.root_of, words)[chunks.roots], words[chunks.roots])

    def allowed(kept):
        return (
            case.allows(kept, 99)
            and (np.bincount(chunks.root_of, words * kept)[chunks.roots] <= caps).all()
        )

    assert allowed(kept)
    assert case.weight(kept) == pytest.approx(case.best(case.weight, allowed))


@seeds
def test_the_joint_program_is_at_least_as_good_as_either_pipeline(seed):
    case = Case(seed, 6, nested=True)
    chunks, weights, whole = case.chunks, case.vectors.weights, Case(seed, 6).chunks
    chosen = max_coverage(whole, case.concepts, Budget(20), NODES)
    extracted_first = compress_to_budget(chunks, weights, chunks.roots[chosen], Budget(15), NODES)
    shrunk = compress_to_ratio(chunks, weights, 0.8, NODES)
    chosen = max_coverage(chunks.merged(shrunk), case.concepts, Budget(15), NODES)
    compressed_first = shrunk & np.isin(chunks.root_of, chunks.roots[chosen])
    joint = case.coverage(max_coverage(chunks, case.concepts, Budget(15), NODES))
    for kept in (extracted_first, compressed_first):
        assert case.allows(kept, 15)
        assert joint >= case.coverage(kept) > 0


@seeds
def test_a_share_of_one_is_pure_extraction(seed):
    case, whole = Case(seed, 6, nested=True), Case(seed, 6)
    kept = max_coverage(case.chunks, case.concepts, Budget(15), NODES, min_share=1)
    assert (kept == kept[case.chunks.root_of]).all()
    assert case.coverage(kept) == whole.coverage(
        max_coverage(whole.chunks, whole.concepts, Budget(15), NODES)
    )


def test_one_node_gives_a_lawful_answer():
    case = Case(0, 40)
    kept = max_coverage(case.chunks, case.concepts, Budget(60), max_nodes=1)
    assert kept.any()
    assert case.allows(kept, 60)
