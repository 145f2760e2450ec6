"""The texts are model-written."""

import random

import pytest

import ray_summ
from ray_summ.grounding.mentions import find_mentions
from ray_summ.methods.bottom_up import actions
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
        ("Mayor Ann Lee shut a bridge. Ms Lee will mend the old bridge.", ["lee"]),
        ("We met the Roads Office (RO). The RO agreed.", ["ro"]),
        ("Leeds shut a bridge. We like Leeds.", []),
        ("We met Tom Lee. We like Tom Lee.", []),
        ("We shut a bridge. We like the bridge of Leeds.", []),
        ("We shut a bridge and will mend the bridge.", []),
        ("mayor ann lee shut a bridge . ms lee will mend the bridge .", []),
    ],
)
def test_a_later_mention_is_found(text, expected):
    assert later_mentions(text) == expected


def test_the_search_obeys_the_penalty_for_a_name_that_is_not_introduced(monkeypatch):
    rng = random.Random(0)
    texts = ["\n\n".join(rng.sample(SENTENCES[1:5], 4) + SENTENCES[::5]) for _ in range(8)]

    def unintroduced(points):
        monkeypatch.setattr(actions, "_MENTION_POINTS", points)
        summaries = [summary.text for summary in ray_summ.load(max_words=30).summarize(texts)]
        return sum("Ms Lee" in summary and "Ann Lee" not in summary for summary in summaries)

    assert unintroduced(500) == 0 < unintroduced(-500)
