"""The shipped model on text that is not news. The texts are model-written."""

import random
import re
import textwrap

import pytest

import ray_summ
from ray_summ.text import english, parse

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
    assert summary_of(text, 28).text == "Version two of the server makes uploads much faster."
    assert "Run two" not in summary_of(text, 7).text


@pytest.mark.parametrize(
    "caption",
    [
        "Shut for now: The Harbour Street bridge.",
        "The Harbour Street Bridge of the City Council.",
        "Mayor Ann Lee (left) closes the Harbour Street bridge for the city council.",
        "Mayor Ann Lee poses with the city council on the Harbour Street bridge.",
    ],
)
def test_a_caption_or_title_is_no_sentence(caption):
    assert caption not in summary_of("\n\n".join([caption, *STORY]), 40).text


@pytest.mark.parametrize(
    "top",
    [
        "Bridge to shut",
        "Will the bridge shut?",
        "Bridge hoax denied",
        "Bridge to shut\n\nBy Ann Lee.\n\n4 May 2021",
        "By Ann Lee, transport correspondent, in Leeds.",
    ],
)
def test_the_sentence_under_a_headline_opens_the_text(top):
    lead = "The bridge on Harbour Street will close for six months, the city council said."
    assert summary_of("\n\n".join([top, lead, *STORY[1:]]), 40).text.startswith(lead)


@pytest.mark.parametrize(
    ("sentence", "kept"),
    [
        ("Click here to see the new plans.", False),
        ("This site uses cookies to count its visitors.", False),
        ("Acme was fined because its site uses cookies.", True),
    ],
)
def test_talk_of_the_page_itself_is_left_out(sentence, kept):
    assert (summary_of("Why now? " * 9 + sentence, 9).text == sentence) == kept


def test_a_pronoun_does_not_lose_the_headline_that_it_refers_to():
    lead = "She has voted to close the Harbour Street bridge for six months."
    assert "She" not in summary_of("\n\n".join(["Ann Lee gives in", lead, *STORY[2:]]), 40).text


def test_a_lead_that_opens_on_an_empty_it_needs_no_headline():
    lead = "It is now illegal to drive a lorry over the Harbour Street bridge."
    assert summary_of(f"Lorries banned\n\n{lead}\n\n" + "Why now? " * 9, 20).text == lead


DOUBTED = "The bridge on Harbour Street has collapsed, the city council said."


@pytest.mark.parametrize("max_words", [15, 40])
@pytest.mark.parametrize(
    ("top", "gap"),
    [
        ("It was a hoax. ", " "),
        ("It was a hoax.\n\n", " "),
        ("It was a hoax. ", "\n\n"),
        ("Myth\n\n", "\n\n"),
        ("If the river rises\n\n", "\n\n"),
    ],
)
def test_a_sentence_is_not_stated_without_the_line_that_puts_it_in_doubt(top, gap, max_words):
    summary = summary_of(top + gap.join([DOUBTED, *STORY[1:]]), max_words).text
    assert summary
    assert "collapsed" not in summary


@pytest.mark.parametrize(("max_words", "lines"), [(15, 1), (40, 2)])
@pytest.mark.parametrize("top", ["Myth", "If the river rises"])
def test_a_text_that_is_all_in_doubt_keeps_the_line_that_says_so(top, max_words, lines):
    body = [DOUBTED, *STORY[1:]]
    summary = summary_of(f"{top}\n\n" + " ".join(body), max_words).text
    assert summary.split("\n") == [top, *body[:lines]]


def test_the_end_of_a_quoted_reply_is_no_sentence():
    text = f"{STORY[0]}\n\n> The bridge will stay open and nothing\n> blocks the road at present."
    assert "blocks" not in summary_of(text, 22).text


def test_a_limit_that_only_a_scrap_fits_gets_an_error():
    summary = summary_of(f"{STORY[0]}\n\n```python\n\n{STORY[1]}", 3)
    assert "raise max_words" in summary.error


@pytest.mark.parametrize("max_words", [6, 30])
def test_any_jumble_gets_its_own_words_within_the_limit(max_words):
    chance = random.Random(max_words)
    groups = [sorted(group) for group in vars(english).values() if isinstance(group, frozenset)]
    groups = [group for group in groups if isinstance(group[0], str)]
    groups += [[",", ",", "-", "—", "(", ")", '"', "'", ";", ":", "\n", "34", "Leeds", "🎉"]] * 6
    openings = ["", "", "The mayor", "(CNN) -", "A (CNN) - - But", "In addition,", "- However,"]

    def sentence():
        middle = [chance.choice(chance.choice(groups)) for _ in range(chance.randrange(20))]
        line = " ".join([chance.choice(openings), *middle]).strip()
        return line[:1].upper() + line[1:] + chance.choice([". ", ". ", " . ", '." ', ".)\n\n"])

    texts = ["".join(sentence() for _ in range(chance.randint(1, 8))) for _ in range(600)]
    summaries = ray_summ.load(max_words=max_words).summarize(texts)
    assert sum(len(summary.source_spans) > 0 for summary in summaries) > 100
    for text, summary in zip(texts, summaries, strict=True):
        copied = "".join(text[start:end] for start, end in summary.source_spans)
        assert "".join(copied.lower().split()) == "".join(summary.text.lower().split())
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

    texts = ["\n\n".join(paragraph() for _ in range(3)) for _ in range(40)]
    summaries = ray_summ.load(method=method, max_words=50).summarize(texts)
    for text, summary in zip(texts, summaries, strict=True):
        assert summary.text
        assert set(re.findall("[a-z]+", summary.text.lower())) <= set(text.split())
