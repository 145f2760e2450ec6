import pytest

import ray_summ
from ray_summ import summarizer
from ray_summ.summary import Summary, join_spans


def test_each_bad_text_gets_its_own_error_and_the_rest_their_summaries(monkeypatch):
    monkeypatch.setattr(summarizer, "MAX_CHARACTERS", 50)
    texts = [None, " \n", 7, "x" * 51, "One two. Three four five."]
    *failed, good = ray_summ.load("lead", max_words=4).summarize(texts)
    causes = ["null", "empty", "not a string", "limit of 50"]
    for cause, summary in zip(causes, failed, strict=True):
        assert cause in summary.error
    assert (good.text, good.source_spans, good.error) == ("One two.", ((0, 8),), None)


def test_a_method_that_writes_nothing_gives_an_error(monkeypatch):
    lead = ray_summ.load("lead", max_words=1)
    monkeypatch.setattr(lead, "shorten", lambda *_: [Summary("", (), "lead")])
    assert "raise max_words" in lead.summarize(["One two."])[0].error


def test_an_unfinished_line_ends_on_an_ellipsis_that_has_no_span():
    (summary,) = ray_summ.load("lead", max_words=1).summarize(["One two three four five six"])
    assert (summary.text, summary.source_spans) == ("One…", ((0, 3),))


def test_a_text_within_the_limit_comes_back_as_it_is():
    text = "too short\nto shorten "
    assert ray_summ.load().summarize([text])[0].text == text


def test_one_string_is_not_taken_for_a_list_of_letters():
    with pytest.raises(ray_summ.UserError, match="list of texts"):
        ray_summ.load("lead").summarize("Some text.")


def test_a_wrong_setting_is_named_beside_the_right_ones():
    with pytest.raises(ray_summ.UserError, match=r"beem: no such setting.*beam"):
        ray_summ.load(beem=3)


def test_joined_parts_keep_their_spacing_and_gain_a_capital():
    source = "But the firm, based in\n  Leeds, grew (fast). But iPhones sold."
    assert join_spans(source, [(4, 12), (32, 36), (43, 44)]) == "The firm grew."
    assert join_spans(source, [(4, 44)]) == "The firm, based in Leeds, grew (fast)."
    assert join_spans(source, [(49, 62)]) == "iPhones sold."


def test_a_list_of_messages_is_a_chat_whose_spans_point_into_its_transcript():
    messages = [{"role": "user", "content": "It broke."}, {"role": "agent", "content": "So sorry."}]
    for cell in (messages, {"messages": messages}):
        (summary,) = ray_summ.load("lead", max_words=4).summarize([cell])
        assert summary.text == "User: It broke."
        assert summary.source_spans == ((0, 4), (6, 15))
