from ray_summ.methods.prompted.postprocessing import to_summaries
from ray_summ.text import Budget, parse

SOURCE = "The US opened the Grand Canal on Monday. Barges now pay a toll. Ann Lee told us why."


def written(text, finished=True, max_words=80, max_sentences=None):
    budget = Budget(max_words, max_sentences=max_sentences)
    return to_summaries(parse([SOURCE]), [(text, finished)], budget, "pretrained")[0]


def test_sentences_get_a_line_a_capital_and_the_case_of_the_phrases_they_copy():
    summary = written("ann lee says the grand canal helps us . now barges now pay a toll .")
    assert summary.text == "Ann Lee says the Grand Canal helps us.\nNow barges now pay a toll."


def test_spans_are_the_longest_phrases_that_the_source_has():
    summary = written("Barges now pay dearly on the Grand Canal.")
    assert [SOURCE[a:b] for a, b in summary.source_spans] == [
        "Barges now pay",
        "on",
        "the Grand Canal",
    ]


def test_a_sentence_that_the_search_cut_off_is_dropped():
    assert written("Barges pay. The canal is", finished=False).text == "Barges pay."
    assert written("Barges pay. It is open.", finished=False).text == "Barges pay.\nIt is open."
    assert written("Canal opens", finished=True).text == "Canal opens"


def test_only_the_first_sentences_that_fit_are_kept():
    text = "barges now pay . the canal opened on monday . ann agrees ."
    assert written(text, max_words=8).text == "Barges now pay.\nThe canal opened on Monday."
    assert written(text, max_words=7).text == "Barges now pay."
    assert written(text, max_words=7).source_spans == ((41, 55),)
    assert written(text, max_sentences=1) == written(text, max_words=7)
    assert written(text, max_words=2).text == ""


def test_the_line_break_of_pegasus_ends_a_sentence():
    assert written("Canal opens<n>Barges pay .").text == "Canal opens\nBarges pay."


def test_nothing_or_only_punctuation_is_no_summary():
    assert [written(text).text for text in ("", " ", ". . .")] == ["", "", ""]
