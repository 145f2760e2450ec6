import random

import numpy as np
import pytest

from ray_summ import Summary
from ray_summ.evaluation import LEAD3, SYSTEM, F, RowStats, score_rows
from ray_summ.evaluation import stats as stats_module
from ray_summ.text import count_words, parse


def resharded(columns, shards, seed):
    rows = list(range(len(columns["ids"])))
    random.Random(seed).shuffle(rows)
    parts = (
        {name: [column[row] for row in rows[shard::shards]] for name, column in columns.items()}
        for shard in range(shards)
    )
    return sum((RowStats.of(**part) for part in parts), RowStats())


def written(*texts):
    return [Summary(text, (), "other") for text in texts]


@pytest.mark.parametrize("shards", [1, 7, 130])
def test_sharding_and_order_change_nothing(corpus, shards):
    columns = {name: column * 2 for name, column in corpus(60).items()}
    columns["ids"] = list(range(120))
    assert resharded(columns, shards, seed=shards) == RowStats.of(**columns)


def test_stats_survive_json(corpus):
    stats = RowStats.of(**corpus(50), reused=5, seconds=0.25)
    assert RowStats.from_json(stats.to_json()) == stats
    with pytest.raises(ValueError, match="version"):
        RowStats.from_json('{"version": 2}')


def test_known_scores_are_not_computed_again(corpus, monkeypatch):
    columns = corpus(50)
    expected = RowStats.of(**columns)
    scores = score_rows(columns["summaries"], columns["references"], columns["texts"])
    monkeypatch.delattr(stats_module, "rouge_array")
    monkeypatch.delattr(stats_module, "lead3")
    assert RowStats.of(**columns, scores=scores) == expected


def test_only_rows_with_a_summary_and_a_reference_are_scored():
    long = "a " * 10**6
    summaries = [*written("a", "", "a", "a", "a", long), Summary("", (), "lead", "it failed")]
    references = ["a", "a", None, " ", ["", "a"], long, "a"]
    scores = score_rows(summaries, references, ["a b c", "a", "a", "a", None, None, "a"])
    nan = np.nan
    np.testing.assert_equal(scores[:, SYSTEM, 0, F], [100, 0, nan, nan, 100, nan, nan])
    np.testing.assert_equal(scores[:, LEAD3, 0, F], [50, 100, nan, nan, nan, nan, nan])


def test_best_and_worst_are_by_rouge_1(corpus):
    columns = corpus(80)
    scores = score_rows(columns["summaries"], columns["references"])[:, SYSTEM, 0, F]
    ranked = sorted(scores[~np.isnan(scores)])
    examples = RowStats.of(**columns).examples
    assert [e.scores["rouge1"] for e in examples["worst"]] == ranked[:3]
    assert [e.scores["rouge1"] for e in examples["best"]] == ranked[::-1][:3]


def test_random_examples_are_the_same_documents_under_other_settings(corpus):
    first, second = (RowStats.of(**corpus(80, words)).examples["random"] for words in (20, 40))
    assert [e.id for e in first] == [e.id for e in second] and first != second


def test_endless_causes_leave_the_counts_right_and_the_stats_small():
    errors = [f"row {row} is odd: {'x' * row}" for row in range(600)] + ["empty"] * 400
    columns = {"ids": range(1000), "summaries": [Summary("", (), "lead", e) for e in errors]}
    stats = RowStats.of(**columns)
    assert (stats.failed, stats.failures["empty"].rows) == (1000, 400)
    assert len(stats.to_json()) < 10_000
    assert resharded(columns, 9, seed=0) == stats


def test_positions_count_each_shortened_row_once():
    summaries = [
        Summary("x", ((0, 5),), "m"),
        Summary("x", ((500, 550), (950, 1000)), "m"),
        Summary("whole", ((0, 5),), "m"),
    ]
    stats = RowStats.of(range(3), summaries, ["x" * 100, "x" * 1000, "whole"])
    assert stats.positions == (1_000_000, *[0] * 9, 500_000, *[0] * 8, 500_000)
    assert stats.unchanged == 1


def test_words_are_counted_as_max_words_counts_them():
    texts = ["It's £5, isn't it?\nYes.", "用BERT做摘要。 好", "Мост — закрыт", ""]
    assert list(stats_module.summary_words(written(*texts))) == list(count_words(parse(texts)))
