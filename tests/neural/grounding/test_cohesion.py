"""The texts are model-written."""

from itertools import permutations

import pytest
import torch

import ray_summ
from ray_summ.neural.grounding.decoding import GroundedDecoding
from ray_summ.neural.grounding.masks import Actions
from ray_summ.neural.grounding.mentions import find_mentions
from ray_summ.neural.ngrams import Ngrams
from ray_summ.neural.search.beam import Beam, Step
from ray_summ.text import parse

SENTENCES = [
    "Mayor Ann Lee has closed a bridge in Leeds.",
    "Shops fear a loss of trade in May.",
    "Buses face a detour of five miles.",
    "Repairs could cost four million pounds.",
    "Schools will open an hour later each day.",
    "Ms Lee hopes to reopen the bridge in June.",
]


def later_mentions(text):
    documents = parse([text])
    later = find_mentions(documents, Ngrams.of(documents)).later
    return [documents.forms[form] for form in documents.ids[later]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Mayor Ann Lee shut a bridge. Ms Lee will mend the old bridge.", ["lee", "bridge"]),
        ("We met the Roads Office (RO). The RO agreed.", ["ro"]),
        ("Ann Lee met Tom Lee. We like Tom Lee.", []),
        ("We shut a bridge. We like the bridge of Leeds.", []),
        ("We shut a bridge and will mend the bridge.", []),
        ("mayor ann lee shut a bridge . ms lee will mend the bridge .", []),
    ],
)
def test_a_later_mention_is_found(text, expected):
    assert later_mentions(text) == expected


@torch.inference_mode()
def charges(text, slots):
    """What the rule takes for these sentences, in each order that the search could take them."""
    default, documents = ray_summ.load(shorten_sentences=False), parse([text])
    selection = default.model.select(documents)
    candidates = GroundedDecoding(default.model, documents, selection, default.settings).candidates
    assert [reading.slot for reading in candidates.readings] == list(range(len(SENTENCES)))
    rule = Actions(documents, selection.ngrams, candidates, selection.copied).cohesion()
    totals = set()
    for path in permutations(slot + 1 for slot in slots):
        total = 0
        for length, action in enumerate(path):
            step = Step(torch.zeros(1, 1, len(SENTENCES) + 1), None)
            rule.apply(step, Beam(torch.tensor([[path[:length]]], dtype=torch.long), None))
            total -= step.scores[0, 0, action].item()
        totals.add(total)
    return totals


def test_a_summary_pays_for_each_word_that_it_does_not_introduce():
    text = " ".join(SENTENCES)
    assert charges(text, [0, 5]) == charges(text, [1, 4]) == {0}
    assert charges(text, [1, 5]) == {2 * 2.0}


def test_a_summary_pays_for_each_jump_into_another_paragraph():
    text = "\n\n".join(SENTENCES)
    assert charges(text, [0, 3, 5]) == {0}
    assert charges(text, [0, 4]) == charges(text, [2, 3]) == {1.5}
