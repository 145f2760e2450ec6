import math
import random
import subprocess
import sys
import tracemalloc
import unicodedata

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer

from ray_summ import UserError, rouge
from ray_summ.evaluation import METRICS, lcs, rouge_array, scoring

ALL = (*METRICS, "rouge3", "rouge9")


def oracle(summaries, references, stem=True, metrics=ALL):
    scorer = RougeScorer(metrics, use_stemmer=stem)
    rows = (
        scorer.score_multi([reference] if isinstance(reference, str) else reference, summary)
        for summary, reference in zip(summaries, references, strict=True)
    )
    return 100 * np.array([[row[metric] for metric in metrics] for row in rows])


def assert_as_rouge_score(summaries, references, stem=True):
    ours = rouge_array(summaries, references, metrics=ALL, stem=stem, split_sentences=False)
    np.testing.assert_array_equal(ours, oracle(summaries, references, stem))


def random_texts(rng, count, longest, words="abcde", breaks=0.1):
    def text():
        length = rng.randrange(longest)
        return "".join(rng.choice(words) + " \n"[rng.random() < breaks] for _ in range(length))

    return [text() for _ in range(count)]


def f(summary, reference, metric="rouge1", **options):
    return rouge([summary], [reference], **options)[0][metric].f


def test_the_worked_example():
    [scores] = rouge(summaries=["the cat sat on the mat"], references=["the cat lay on the mat"])
    assert [scores[m].f for m in METRICS] == pytest.approx([500 / 6, 60, 500 / 6, 500 / 6])


def test_precision_is_of_the_summary_and_recall_of_the_reference():
    score = rouge(["red"], ["red green blue gold"])[0]["rouge1"]
    assert (score.precision, score.recall) == (100, 25)


def test_lsum_ignores_the_order_of_sentences():
    assert f("a b\nc d", "c d\na b", "rougeL") == 50
    assert f("a b\nc d", "c d\na b", "rougeLsum") == 100


@pytest.mark.parametrize(
    ("first", "second"),
    [("Dr. Lee shut the gate. ", "Rain fell all night. "), ("河水上涨了。", "大桥已经关闭。")],
)
def test_lsum_finds_the_sentences_of_a_text_without_line_breaks(first, second):
    assert f(first + second + "\n", second + first, "rougeLsum") == 100
    assert f(first + second, second + first, "rougeLsum", split_sentences=False) < 60


def test_lsum_keeps_to_the_lines_of_a_text_that_has_them():
    pair = ["Rain fell. Wind blew.\nIt was dark."], ["Wind blew. Rain fell.\nIt was dark."]
    np.testing.assert_array_equal(rouge_array(*pair, metrics=ALL), oracle(*pair))


def test_stemming_is_on_by_default():
    assert (f("running dogs", "runs dog"), f("running dogs", "runs dog", stem=False)) == (100, 0)


english = st.lists(
    st.sampled_from(
        ["the", "cat", "Cats", "flying", "flies", "don't", "U.S.", "3.5", "x_y", "\n", "\r\n"]
    )
    | st.text("abY1 .-\t\v\0—’£\u2028", max_size=4),
    max_size=20,
).map(" ".join)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(english, st.lists(english, min_size=1, max_size=3)), min_size=1, max_size=5),
    st.booleans(),
)
def test_english_scores_equal_rouge_scores_to_the_last_bit(rows, stem):
    assert_as_rouge_score(*zip(*rows, strict=True), stem)


def test_ties_between_subsequences_fall_as_in_rouge_score():
    rng = random.Random(0)
    assert_as_rouge_score(random_texts(rng, 300, 40), random_texts(rng, 300, 40))


def test_batches_tables_and_blocks_change_no_score(monkeypatch):
    monkeypatch.setattr(scoring, "_BATCH_CHARACTERS", 2000)
    monkeypatch.setattr(lcs, "_GROUP_BITS", 300)
    monkeypatch.setattr(lcs, "_BLOCK_CELLS", 1)
    monkeypatch.setattr(lcs, "_LEAST_BLOCK_STEPS", 7)
    rng = random.Random(1)
    assert_as_rouge_score(*(random_texts(rng, 20, 200, breaks=0.02) for _ in range(2)))


def test_long_ngrams_of_a_large_vocabulary_do_not_overflow():
    # With 256 words, a 9-gram's first word would be shifted out of 64 bits.
    rest = " ".join(f"w{number}" for number in range(254))
    assert_as_rouge_score([f"x {rest}"], [f"y {rest}"])


@pytest.mark.parametrize(
    ("summary", "reference"),
    [
        ("The café in Zürich was full.", "A cafe in Zurich filled up."),
        ("a naïve café owner", "naive cafe owner"),
        ("José Muñoz wins title", "Óscar de la Hoya beats Munoz"),
        ("The β cells took up 5 µg, or ½ of it.", "Beta cells take up 5 g."),
        ("İzmir and 北京 are twinned, the mayor said.", "The mayor of Izmir visits Beijing."),
        ("The cafe\u0301 is fine", "the cafe is fine"),
    ],
)
def test_foreign_letters_in_english_are_read_as_rouge_score_reads_them(summary, reference):
    assert_as_rouge_score([summary], [reference])


@pytest.mark.parametrize(
    "text",
    [
        "Совет закрыл старый мост.",
        "市议会关闭了旧桥。",
        "ふるい橋をとじた。",
        "의회가 다리를 폐쇄했다",
        "สภาปิดสะพานเก่า",
        "परिषद ने पुल बंद किया",
        "أغلق المجلس الجسر",
        "המועצה סגרה את הגשר",
        "Η γέφυρα έκλεισε",
        "Hội đồng đã đóng cây cầu",
        "À É",
        "١٢ ٣٤",
    ],
)
def test_any_script_scores_100_against_itself(text):
    assert (rouge_array([text], [text]) == 100).all()


@pytest.mark.parametrize(
    ("summary", "reference", "expected"),
    [
        ("北京下雨", "北京下雪", 75),
        ("用BERT做摘要", "用GPT做摘要", 80),
        ("Новые книги", "новая книга", 100),
        ("Elle a été élue", "Elle a ôté élan", 50),
        ("Die Bäume sind grün", "Die Blume ist grau", 25),
        ("Rząd zamknął stary most", "Sąd zamknął nowy most", 50),
        ("Il a e\u0301te\u0301 là", "Il a été là", 100),
        ("İÇİN GÜZEL bir köprü", "için güzel bir köprü", 100),
        ("पुल बंद", "पल बंद", 50),
    ],
)
def test_other_languages_are_compared_by_their_own_words(summary, reference, expected):
    assert f(summary, reference) == pytest.approx(expected)


@pytest.mark.parametrize("text", ["the ﬁrst oﬃce was ﬂooded", "le ﬁlm a été très diﬃcile à ﬁnir"])
def test_a_ligature_is_its_letters(text):
    assert f(text, unicodedata.normalize("NFKC", text)) == 100


def test_each_metric_takes_its_own_best_reference():
    [scores] = rouge(["a b c d"], [["d c b a", None, "a b x y"]])
    assert (scores["rouge1"].f, scores["rouge2"].f) == pytest.approx((100, 100 / 3))


def test_an_empty_side_scores_zero_and_no_reference_has_no_score():
    assert not rouge_array(["", "a", "?"], ["a", "", "!"]).any()
    assert math.isnan(f("a", None)) and math.isnan(f("a", []))
    assert rouge([], []) == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"summaries": "a"}, "takes lists"),
        ({"summaries": ["a", "b"]}, "2 summaries but 1 references"),
        ({"summaries": [None]}, "Row 0.*NoneType"),
        ({"references": [3.5]}, "Row 0.*float"),
        ({"metrics": ["rouge0"]}, "rouge0"),
        ({"metrics": "rouge1"}, "must list"),
        ({"summaries": ["a " * 10**6], "references": ["a " * 10**6]}, "too long"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(UserError, match=message):
        rouge(**{"summaries": ["a"], "references": ["a"]} | arguments)


def test_a_long_pair_does_not_hold_its_table():
    words = [f"w{number % 997}" for number in range(20_000)]
    tracemalloc.start()
    scores = rouge([" ".join(words[::2])], [" ".join(words)], split_sentences=False)[0]
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert scores["rougeL"][:2] == scores["rougeLsum"][:2] == (100, 50)
    assert peak < 10_000 * 20_000 / 8 / 2


def test_scoring_imports_nothing_slow():
    code = (
        "import sys, ray_summ; ray_summ.rouge(['Dogs ran.'], ['A dog runs.']);"
        "print(*{'nltk', 'jinja2', 'scipy', 'pandas', 'torch', 'ray'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []
