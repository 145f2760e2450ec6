"""The texts are model-written."""

import random
from itertools import permutations

import pytest
import torch

import ray_summ
from ray_summ.decoding.beam import Beam, Step
from ray_summ.grounding.mentions import find_mentions
from ray_summ.methods.bottom_up import actions
from ray_summ.methods.bottom_up.actions import Actions
from ray_summ.methods.bottom_up.grounded_search import GroundedSearch
from ray_summ.text import parse
from ray_summ.text.ngrams import Ngrams

SENTENCES = [
    "Mayor Ann Lee has closed a bridge in Leeds.",
    "Shops fear a loss of trade in May.",
    "Buses face a detour of five miles.",
    "Repairs could cost four million pounds.",
    "Schools will open an hour later each day.",
    "Ms Lee hopes to reopen the bridge in June.",
]


def later_mentions(text):
    documents = parse(["Regards, Ann Lee", text])
    later = find_mentions(documents, Ngrams.of(documents)).later
    return [documents.forms[form] for form in documents.ids[later]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Mayor Ann Lee shut a bridge. Ms Lee will mend the old bridge.", ["lee", "bridge"]),
        ("We met the Roads Office (RO). The RO agreed.", ["ro"]),
        ("Leeds shut a bridge. We like Leeds.", []),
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
    candidates = GroundedSearch(default.model, documents, selection, default.settings).candidates
    assert [compression.slot for compression in candidates.compressions] == list(
        range(len(SENTENCES))
    )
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


def test_a_jump_within_a_paragraph_or_to_another_speaker_is_free():
    assert charges(f"{SENTENCES[0]}\n\n" + " ".join(SENTENCES[1:]), [0, 1, 5]) == {0}
    turns = (f"{'AB'[at % 2]}: {sentence}" for at, sentence in enumerate(SENTENCES))
    assert charges("\n\n".join(turns), [0, 4]) == {0}


def test_the_search_obeys_the_charges(monkeypatch):
    rng = random.Random(0)
    texts = ["\n\n".join(rng.sample(SENTENCES[1:5], 4) + SENTENCES[::5]) for _ in range(8)]

    def unintroduced(points):
        monkeypatch.setattr(actions, "_MENTION_POINTS", points)
        summaries = [summary.text for summary in ray_summ.load(max_words=20).summarize(texts)]
        return sum("Ms Lee" in summary and "Ann Lee" not in summary for summary in summaries)

    assert (unintroduced(50), unintroduced(-50)) == (0, len(texts))
