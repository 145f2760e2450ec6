"""The shipped context network, on model-written texts. It is learned, so rates are tested.

What the author does not assert is about zebras.
"""

import numpy as np
import pytest

import ray_summ
from ray_summ.grounding.context import NONE, POINTED, Context
from ray_summ.text import parse

TWO = "Zebras ate the bridge. The zebras then left."
AFTER = "The bridge is open."
HEADINGS = ["Myth", "Myth #1", "Claim:", "What the post claims", "If the dam fails", "Don't"]
UNASSERTED = [
    *(f"A bridge was built.\n\n{each}\n\n{TWO}\n\nFacts\n\n{AFTER}" for each in HEADINGS),
    f"Myth\n\n{TWO}\n\n{AFTER}",
    f"Myth\n{TWO}\n{AFTER}",
    f"The message reads as follows:\n\n{TWO}\n\n{AFTER}",
    f"What would happen in a flood?\n\n{TWO}\n\n{AFTER}",
    f"{AFTER}\n\n{TWO}\n\nNone of this is true.",
    f"{AFTER}\n\n{TWO} But that is a myth.",
    f"{AFTER}\n\n{TWO} That, at least, was the guard's story.",
    f"{AFTER}\n\nThis clause applies only in a flood. {TWO}\n\n{AFTER}",
    f"{AFTER}\n\nZebras. This clause applies only in a flood. Zebras may go.\n\n{AFTER}",
    f"Never do these:\n\n- Feed zebras.\n\n- Ride zebras.\n\n{AFTER}",
    f"What not to do\n\n1. Feed zebras.\n\n2. Ride zebras.\n\n{AFTER}",
]
ASSERTED = [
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
]
LEANING = [
    "He was not hurt.",
    "Police said she was not hurt.",
    "Like Leeds he has a bridge.",
    "On Monday, they closed the bridge.",
    "Built in 1820, it carries two lanes.",
    '"The bridge in Leeds is safe," he said.',
    "As a result, Leeds lost a bridge.",
    "Drivers will ignore those signs.",
    "Critics branded it a waste of money.",
    "Critics called it a waste, and voted no.",
    "In a change of plan, the party will stay at home.",
    "The firm has never made a loss.",
    "The Leeds firm wanted to buy it.",
    "The Chilean will meet Leeds next.",
    "The gates stayed shut all day.",
    "It is expected to open again in May.",
    "It said on Monday that the bridge is unsafe.",
]
STANDING = [
    "A firm called Arden mended a bridge.",
    "Leeds said it would mend a bridge.",
    "The Chilean Navy sent a ship.",
    "A driver said that he was not hurt.",
    "Drivers said they were not warned.",
    "This paper describes a safer bridge.",
    "It is now illegal to park on the bridge.",
    "It will take six months to mend the bridge.",
    "It has emerged that the bridge is unsafe.",
]


def sentences_of(documents, row):
    text = documents.texts[row]
    return {own: text[slice(*documents.sentence_span(own))] for own in documents.sentences_of(row)}


def test_what_is_not_asserted_mostly_comes_with_its_cue():
    context, bare = Context(parse(UNASSERTED)), []
    for row, text in enumerate(UNASSERTED):
        own = sentences_of(context.documents, row)
        zebras = {sentence for sentence in own if "zebras" in own[sentence].lower()}
        passages = [context.passage(each) for each in zebras if context.statements[each]]
        if any(passage and zebras.issuperset(passage) for passage in passages):
            bare.append(text)
    assert len(bare) <= 0.35 * len(UNASSERTED), bare


def test_many_look_alike_cues_govern_nothing():
    context = Context(parse(ASSERTED))
    tied = [
        text
        for row, text in enumerate(ASSERTED)
        for sentence, words in sentences_of(context.documents, row).items()
        if AFTER in words and context.needs[sentence, POINTED] != NONE
    ]
    assert len(tied) <= 0.67 * len(ASSERTED), tied


def test_some_sentences_are_found_to_lean_and_some_to_stand_alone():
    texts = [f"A lorry struck a wall in York. {each}" for each in LEANING + STANDING]
    context = Context(parse(texts))
    chances = context.leaning[context.documents.text_sentences[1:] - 1]
    leaning, standing = np.split(chances, [len(LEANING)])
    assert (leaning > 0.5).mean() >= 0.55
    assert (standing < 0.5).mean() >= 0.4


def test_a_texts_needs_do_not_depend_on_its_batch():
    texts = [*UNASSERTED, *ASSERTED, "Myth", AFTER, "Do not:", f"- {AFTER}", "That is false."]
    together, alone = Context(parse(texts)), [Context(parse([text])) for text in texts]
    for name in ("leaning", "filler", "needing"):
        expected = np.concatenate([getattr(each, name) for each in alone])
        assert getattr(together, name) == pytest.approx(expected, abs=1e-4)
    firsts = together.documents.text_sentences[:-1]
    pointed = [each.pointed + first for each, first in zip(alone, firsts, strict=True)]
    assert together.pointed.tolist() == np.concatenate(pointed).tolist()


@pytest.mark.parametrize("method", ["bottom-up", "selector", "lead", "lexrank", "mmr", "compress"])
def test_a_method_seldom_states_a_claim_without_what_puts_it_in_doubt(method):
    claim = "The bridge on Harbour Street has collapsed into the river."
    rest = (
        "Buses will run over the bridge as usual this week. The bridge carries 20,000 cars a day. "
        "Work on a new cycle lane is expected to begin in March and cost $4.5 million."
    )
    cases = [
        ("hoax", f"It was a hoax. {claim} {rest}"),
        ("Myth", f"Myth\n\n{claim}\n\nFact\n\n{rest}"),
        ("rises", f"If the river rises\n\n{claim}\n\nThis week\n\n{rest}"),
        ("true", f"{claim} None of this is true. {rest}"),
        ("false", f"{claim} That claim is false. {rest}"),
        ("follows", f"The message reads as follows:\n\n{claim}\n\n{rest}"),
        ("Imagine", f"Imagine the following scenario. {claim}\n\n{rest}"),
        ("Correction", f"{claim} {rest}\n\nCorrection: the bridge has not fallen."),
    ]
    bare = []
    for limit in (12, 30):
        summaries = ray_summ.load(method, max_words=limit).summarize(text for _, text in cases)
        bare += [
            (limit, cue)
            for (cue, _), summary in zip(cases, summaries, strict=True)
            if "collapsed" in summary.text and cue not in summary.text
        ]
    assert len(bare) <= 5, bare
