"""Seeded random inputs, against counting and adding up by hand."""

import random

import numpy as np
import pytest

from ray_summ.text import Budget, count_words, parse

PIECES = ["a", "dam", "£5m", "n't", "é", "мост", "大", "河", "の", "。", ",", "“", "🙂", "\ud800"]
SPACES = ["", "", " ", "  ", "\n", "\u3000", "\xa0", "\x1c"]
seeds = pytest.mark.parametrize("seed", range(3))


@seeds
def test_a_text_has_as_many_words_whether_or_not_it_is_tokenized(seed):
    rng = random.Random(seed)
    texts = [
        "".join(rng.choice(PIECES) + rng.choice(SPACES) for _ in range(rng.randint(0, 8)))
        for _ in range(300)
    ]
    counted = count_words(texts).tolist()
    assert counted == count_words(parse(texts)).tolist()
    assert counted != [len(text.split()) for text in texts]


def test_no_texts_have_no_counts():
    assert count_words([]).tolist() == []


@seeds
def test_a_run_is_what_taking_one_sentence_at_a_time_gives(seed):
    rng = np.random.default_rng(seed)
    for _ in range(200):
        words, may_start = rng.integers(1, 15, 6), rng.random(6) < 0.6
        left = budget = Budget(int(rng.integers(1, 40))).after(int(rng.integers(3)))
        taken = []
        for sentence, size in enumerate(words):
            if left.fits(size) and (taken or may_start[sentence]):
                taken.append(sentence)
                left = left.after(size)
            elif taken:
                break
        assert list(range(6))[budget.first_run(words, may_start)] == taken
        assert not taken or budget.spent + words[taken].sum() <= budget.max_words


def test_one_budget_serves_a_batch():
    budget = Budget(10).after(np.array([[3], [8]]))
    assert budget.fits(np.array([2, 7, 8])).tolist() == [[True, True, False], [True, False, False]]


@pytest.mark.parametrize(("max_words", "spent"), [(10, 7), (80, 56), (1000, 976)])
def test_a_summary_is_nearly_full_with_little_room_left(max_words, spent):
    assert Budget(max_words).after(spent).nearly_full
    assert not Budget(max_words).after(spent - 1).nearly_full


def test_a_word_of_thai_is_three_letters_with_their_marks():
    assert count_words(["โรงเรียนปิดทำการ", "น้ำ", "大河大河"]).tolist() == [5, 1, 2]
