"""The texts are model-written. What the author does not assert is about zebras."""

import pytest

from ray_summ.grounding.layout import Layout
from ray_summ.grounding.unasserted import find_unasserted
from ray_summ.text import parse

TWO = "Zebras ate the bridge. The zebras then left."
AFTER = "The bridge is open."


def unasserted(*texts):
    documents = parse(texts)
    marked = find_unasserted(documents, Layout(documents))
    return [
        text[slice(*documents.sentence_span(sentence))]
        for row, text in enumerate(texts)
        for sentence in documents.sentences_of(row)
        if marked[sentence]
    ]


@pytest.mark.parametrize(
    "heading",
    ["Myth", "### Myth #1", "**Claim:**", "What the post claims", "If the dam fails", "## Don't"],
)
def test_a_heading_governs_its_section(heading):
    text = f"A bridge was built.\n\n{heading}\n\n{TWO}\n\nZebras swim.\n\nFacts\n\n{AFTER}"
    assert " ".join(unasserted(text)) == f"{TWO} Zebras swim."


@pytest.mark.parametrize(
    "text",
    [
        f"Myth\n\n{TWO}\n\n{AFTER}",
        f"Myth\n{TWO}\n{AFTER}",
        f"Myth: {TWO}\n\n{AFTER}",
        f"The message reads as follows:\n\n{TWO}\n\n{AFTER}",
        f"What would happen in a flood?\n\n{TWO}\n\n{AFTER}",
        f"{AFTER}\n\n{TWO}\n\nNone of this is true.",
        f"{AFTER}\n\n{TWO} But that is a myth.",
        f"{AFTER}\n\n{TWO} That, at least, was the guard's story.",
        f"{AFTER}\n\nThis clause applies only in a flood. {TWO}\n\n{AFTER}",
        f"{AFTER}\n\nZebras. This clause applies only in a flood. Zebras may go.\n\n{AFTER}",
        f"Never do these:\n\n- Feed zebras.\n\n- Ride zebras.\n\n{AFTER}",
        f"What not to do\n\n1. Feed zebras.\n\n2. Ride zebras.\n\n{AFTER}",
    ],
)
def test_a_cue_governs_its_paragraph_or_list(text):
    marked = unasserted(AFTER, text)
    assert marked == unasserted(text)
    assert len(marked) == 2
    assert all("zebras" in sentence.lower() for sentence in marked)


@pytest.mark.parametrize(
    "text",
    [
        f"Man jailed for bomb hoax\n\n{AFTER}",
        f"No deal on pay\n\n{AFTER}",
        f"The changes are as follows:\n\n- {AFTER}",
        f"Is the bridge open?\n\n{AFTER}",
        f"What happens if it floods?\n\n{AFTER}",
        f"{AFTER}\n\nWhy would it shut?\n\n{AFTER}",
        f"{AFTER}\n\nClaims\n\n{AFTER}",
        f"{AFTER} It was a dream she never thought would come true.",
        f"{AFTER} It was not a true test.",
        f"{AFTER} That is not wrong.",
        f"{AFTER} It is wrong to park there.",
        f'{AFTER} "That is not true," a driver said.',
    ],
)
def test_other_lines_have_no_scope(text):
    assert unasserted(text) == []


def test_a_cue_governs_one_sentence_where_paragraphs_are_not_marked():
    text = f"{AFTER} {TWO} That is a myth. " + f"{AFTER} " * 9
    assert unasserted(text) == ["The zebras then left."]


def test_a_cue_does_not_reach_into_another_text():
    assert unasserted(f"{AFTER}\n\nMyth", AFTER, "Do not:", f"- {AFTER}", "That is false.") == []


def test_a_sentence_that_opens_on_by_is_no_byline():
    documents = parse(["By Ann Lee, in Leeds.", "By May Ann had left."])
    assert Layout(documents).bylines.tolist() == [True, False]
