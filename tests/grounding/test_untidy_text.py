"""The shipped model on text that is not news. The texts are model-written."""

import random
import re
import textwrap

import pytest

import ray_summ
from ray_summ.text import english, parse
from ray_summ.text.stop_words import STOP_WORDS

STORY = [
    "The city council voted on Monday to close the Harbour Street bridge for six months.",
    "Mayor Ann Lee said the closure would not affect buses until engineers find a cheaper repair.",
    "The bridge carries 20,000 cars a day, according to an estimate by the transport office.",
    "Work is expected to begin in March and cost $4.5 million.",
    "Residents may comment until Friday at https://example.org or by post to the town hall.",
]


def summary_of(text, max_words):
    return ray_summ.load(max_words=max_words).summarize([text])[0]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_wrapping_at_any_width_leaves_the_sentences_as_they_are(newline):
    texts = [newline.join(textwrap.wrap(" ".join(STORY), width)) for width in range(32, 100)]
    documents = parse(texts)
    for row, text in enumerate(texts):
        spans = map(documents.sentence_span, documents.sentences_of(row))
        assert [" ".join(text[slice(*span)].split()) for span in spans] == STORY


def test_a_forbidden_step_is_not_given_as_an_instruction():
    text = (
        "Version two of the server makes uploads much faster. Do not do the following:\n\n"
        "1. Delete the cache folder while the server is running.\n"
        "2. Run two servers on one folder.\n"
    )
    for max_words in (7, 15, 28):
        summary = summary_of(text, max_words).text
        assert summary
        assert "Do not do" in summary or not re.search("Delete|Run two", summary)


def test_a_summary_often_opens_on_the_lead_and_not_on_a_caption_or_the_like():
    lead = "The bridge on Harbour Street will close for six months, the city council said."
    tops = [
        "Shut for now: The Harbour Street bridge.",
        "The Harbour Street Bridge of the City Council.",
        "Mayor Ann Lee (left) closes the Harbour Street bridge for the city council.",
        "Mayor Ann Lee poses with the city council on the Harbour Street bridge.",
        "Bridge to shut",
        "Will the bridge shut?",
        "Bridge hoax denied",
        "Bridge to shut\n\nBy Ann Lee.\n\n4 May 2021",
        "By Ann Lee, transport correspondent, in Leeds.",
        "Click here to see the new plans.",
        "This site uses cookies to count its visitors.",
    ]
    texts = ["\n\n".join([top, lead, *STORY[1:]]) for top in tops]
    summaries = [summary.text for summary in ray_summ.load(max_words=40).summarize(texts)]
    wrong = [summary[:40] for summary in summaries if not summary.startswith(lead[:20])]
    assert len(wrong) <= 0.65 * len(tops), wrong


def test_the_end_of_a_quoted_reply_is_no_sentence():
    text = f"{STORY[0]}\n\n> The bridge will stay open and nothing\n> blocks the road at present."
    assert "blocks" not in summary_of(text, 22).text


def test_a_scrap_that_fits_gives_way_to_words_of_the_story():
    summary = summary_of(f"{STORY[0]}\n\n```python\n\n{STORY[1]}", 3).text
    assert summary
    assert "python" not in summary


@pytest.mark.parametrize("max_words", [6, 30])
def test_any_jumble_gets_its_own_words_within_the_limit(max_words):
    chance = random.Random(max_words)
    groups = [sorted(group) for group in vars(english).values() if isinstance(group, frozenset)]
    groups += [sorted(STOP_WORDS), " ".join(STORY).split()] * 8
    groups += [[",", ",", "-", "—", "(", ")", '"', "'", ";", ":", "\n", "34", "Leeds", "🎉"]] * 6
    openings = ["", "", "The mayor", "(CNN) -", "A (CNN) - - But", "In addition,", "- However,"]

    def sentence():
        middle = [chance.choice(chance.choice(groups)) for _ in range(chance.randrange(20))]
        line = " ".join([chance.choice(openings), *middle]).strip()
        return line[:1].upper() + line[1:] + chance.choice([". ", ". ", " . ", '." ', ".)\n\n"])

    texts = ["".join(sentence() for _ in range(chance.randint(1, 8))) for _ in range(200)]
    summaries = ray_summ.load(max_words=max_words).summarize(texts)
    assert sum(len(summary.source_spans) > 0 for summary in summaries) > 100
    for text, summary in zip(texts, summaries, strict=True):
        copied = "".join(text[start:end] for start, end in summary.source_spans)
        assert "".join(copied.lower().split()) == "".join(summary.text.rstrip("…").lower().split())
        assert len(summary.text.split()) <= max_words
        assert bool(summary.text) != bool(summary.error)


@pytest.mark.parametrize("method", ["bottom-up", "lexrank"])
@pytest.mark.parametrize("ending", ["was", "said", "called", "he", "they", "the"])
def test_a_passage_with_no_stop_may_end_on_any_word(method, ending):
    chance = random.Random(ending)
    words = re.findall("[a-z]+", " ".join(STORY).lower())

    def paragraph():
        start = chance.randrange(25)
        return " ".join([*words[start : start + chance.randrange(35, 50)], ending])

    texts = ["\n\n".join(paragraph() for _ in range(3)) for _ in range(12)]
    summaries = ray_summ.load(method=method, max_words=50).summarize(texts)
    for text, summary in zip(texts, summaries, strict=True):
        assert summary.text
        assert set(re.findall("[a-z]+", summary.text.lower())) <= set(text.split())


@pytest.mark.parametrize("method", ["bottom-up", "lexrank", "lead", "compress"])
@pytest.mark.parametrize(
    ("text", "claim", "cue"),
    [
        (
            "Do not do any of the following things:\n\n1. Delete the cache folder while the server "
            "is running.\n2. Run two servers on one folder.\n",
            "folder",
            "not",
        ),
        (
            "Police have dismissed the following rumour as completely false and baseless:\n"
            "The mayor was arrested for fraud on Monday.",
            "arrested",
            "dismissed",
        ),
    ],
)
def test_one_line_does_not_take_what_a_lead_in_disowns(method, text, claim, cue):
    (summary,) = ray_summ.load(method, max_words=10).summarize([text])
    assert summary.text
    assert claim not in summary.text or cue in summary.text.split()


@pytest.mark.parametrize("method", ["bottom-up", "lexrank"])
def test_one_very_long_sentence_gives_its_opening_words(method):
    text = "The council voted to close the bridge, " + "to repair the road, " * 40 + "and to rest."
    (summary,) = ray_summ.load(method, max_words=60).summarize([text])
    assert summary.text.startswith("The council voted")
    assert summary.text.endswith("…")


@pytest.mark.parametrize("method", ["bottom-up", "lexrank", "compress"])
@pytest.mark.parametrize(
    ("text", "max_words"),
    [
        ("However,it fell down today. He left. Go.", 5),
        ("Ann: The bridge has shut.\nBob: Since when?\nAnn: Since Monday.\nBob: What a pity.", 1),
    ],
)
def test_a_glued_word_or_a_label_does_not_break_a_small_limit(method, text, max_words):
    (summary,) = ray_summ.load(method, max_words=max_words).summarize([text])
    assert 0 < len(summary.text.split()) <= max_words
