import random

import numpy as np
import pytest

import ray_summ
from ray_summ.methods.classical.lexrank import MAX_NODES, LexRank, LexRankSettings
from tests.methods.classical.samples import (
    CHINESE,
    ENGLISH,
    RUSSIAN,
    lines_of,
    random_text,
    vectors_of,
)

FORMS = [{}, {"threshold": 0.1}]


def scores_of(text, **settings):
    return LexRank(LexRankSettings(**settings)).score(vectors_of(text))


def links_of(text, threshold=None):
    rows = vectors_of(text).matrix.toarray()
    return rows @ rows.T if threshold is None else 1.0 * (rows @ rows.T > threshold)


def test_similarity_is_the_idf_modified_cosine():
    shared, alone = np.log(1 + 3 / 2), np.log(1 + 3 / 1)
    cosine = 2 * shared**2 / np.hypot(2 * shared, alone) / np.hypot(shared, alone)
    similarity = vectors_of("Rivers feed the river. A river rose. Of the.").similarity(np.arange(3))
    np.testing.assert_allclose(similarity, [[1, cosine, 0], [cosine, 1, 0], [0, 0, 0]])


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("seed", range(3))
def test_pagerank_sums_to_one_and_solves_its_equation(seed, form):
    text = random_text(seed)
    links, p = links_of(text, **form), scores_of(text, **form)
    assert p.sum() == pytest.approx(1)
    np.testing.assert_allclose(p, 0.15 / len(p) + 0.85 * links @ (p / links.sum(1)), atol=1e-6)


@pytest.mark.parametrize("form", FORMS)
def test_without_jumps_pagerank_is_the_share_of_degree(form):
    text = random_text(0)
    degrees = scores_of(text, centrality="degree", **form)
    np.testing.assert_allclose(degrees, links_of(text, **form).sum(1))
    np.testing.assert_allclose(scores_of(text, jump=0, **form), degrees / degrees.sum())


@pytest.mark.parametrize("form", [*FORMS, {"jump": 0}])
@pytest.mark.parametrize(
    "text",
    [
        "Rivers rise.",
        "Rivers rise. " * 4,
        "Rivers rise. Banks close. Wheat grows.",
        "Of it. To us.",
    ],
    ids=["one sentence", "identical", "no shared word", "no term"],
)
def test_equal_sentences_get_equal_shares(text, form):
    count = text.count(".")
    np.testing.assert_allclose(scores_of(text, **form), [1 / count] * count)


@pytest.mark.parametrize("form", FORMS)
def test_a_sentence_linked_to_no_other_ranks_last(form):
    stray, *linked = scores_of("Cakes sold well. The river rose. The river fell.", **form)
    assert stray < min(linked) / 2


def test_a_threshold_graph_holds_only_the_most_relevant_sentences():
    scores = scores_of("Cakes sold well. " + random_text(0, MAX_NODES + 50), threshold=0.1)
    assert np.count_nonzero(scores) == MAX_NODES
    assert scores[0] == 0


@pytest.mark.parametrize(
    ("text", "max_words", "subject"), [(RUSSIAN, 8, "наводнени"), (CHINESE, 8, "洪水")]
)
def test_the_central_sentence_is_found_in_other_languages(text, max_words, subject):
    [line] = lines_of("lexrank", text, max_words=max_words, position=0)
    assert subject in line


def test_position_favours_the_opening():
    text = "A bakery near the station sold warm plum cakes. " + ENGLISH
    assert "bakery" not in lines_of("lexrank", text, max_words=16, position=0)[0]
    assert "bakery" in lines_of("lexrank", text, max_words=16, position=100)[0]


def test_speech_with_no_likely_cuts_gives_one_unbroken_stretch():
    rng = random.Random(0)
    known = [
        "wir",
        "haben",
        "heute",
        "lange",
        "über",
        "die",
        "neue",
        "schule",
        "gesprochen",
        "und",
        "nicht",
        "über",
        "geld",
    ]
    text = " ".join(rng.choices(known, k=600))
    [summary] = ray_summ.load("lexrank", max_words=60).summarize([text])
    assert len(summary.text.split()) > 30
    assert summary.text.replace("\n", " ") in text
