import numpy as np

from ray_summ.methods.classical.mmr import select
from ray_summ.text import Budget
from tests.methods.classical.samples import lines_of, random_text, vectors_of


def test_lambda_one_ranks_by_relevance_alone():
    vectors = vectors_of(random_text(0))
    relevance, similarity = vectors.relevance(), vectors.similarity(np.arange(8))
    assert (
        select(relevance, similarity, np.ones(8), Budget(100), 1) == np.argsort(-relevance).tolist()
    )


def test_a_duplicate_loses_to_any_relevant_sentence_that_shares_no_word():
    similarity = vectors_of("Rivers rise. Rivers rise. Banks close.").similarity(np.arange(3))
    assert select(np.array([1, 1, 0.001]), similarity, np.ones(3), Budget(100), 0.5) == [0, 2, 1]


def test_a_paraphrase_gives_way_to_news():
    text = (
        "The flood closed the old bridge. The old bridge closed in floods. "
        "Wheat prices doubled across the county."
    )
    assert "Wheat" not in lines_of("mmr", text, max_words=12, relevance=1)[1]
    assert "Wheat" in lines_of("mmr", text, max_words=12, relevance=0.5)[1]
