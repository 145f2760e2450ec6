"""The dialogues are model-written."""

import random
import re

import pytest

import ray_summ
from ray_summ.text import parse

SAID = {
    "Ann Lee": [
        "The city council should close the Harbour Street bridge for six months.",
        "Engineers found deep cracks in two supports of the bridge, which was built in 1820.",
        "Heavy lorries have made the damage to the bridge much worse since May.",
        "Repairs to the bridge will cost about four million pounds.",
    ],
    "Tom Arden (Leeds North, Ind.)": [
        "The city council should keep the Harbour Street bridge open all year.",
        "Shops near the bridge would lose half of their weekend trade.",
        "A weight limit would protect the old bridge at almost no cost.",
        "Bus passengers face a detour of five miles without the bridge.",
    ],
}


def speakers(text):
    documents = parse([text])
    return [
        text[slice(*documents.span(first, last))] if first < last else None
        for first, last in documents.speakers.T
    ]


def words(text):
    return set(re.findall(r"\w+", text.lower()))


def debate(seed):
    rng = random.Random(seed)
    left = {name: rng.sample(said, len(said)) for name, said in SAID.items()}
    return rng.choice(["\n", "\n\n"]).join(
        f"{name}: Thank you, all. {left[name].pop()} {left[name].pop()}" for name in [*SAID] * 2
    )


def test_a_turn_runs_on_to_the_next_but_not_past_the_last():
    text = "Interview: Ann Lee\nWe met.\nQ: Why? How?\nA: Rust.\nAnd age.\nQ: When?\nA: May.\nBye."
    assert speakers(text) == ["Interview:", None, "Q:", "Q:", "A:", "A:", "Q:", "A:", None]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("Bob Ray, head of city roads: No. Shut it.", ["Bob Ray, head of city roads:"] * 2),
        ("There are two reasons: cost. And time.", ["Tom:"] * 2),
        ("Note: No. Shut it.", [None, None]),
        ("\nNo. Shut it.", [None, None]),
    ],
)
def test_another_voice_is_not_given_to_the_last_speaker(line, expected):
    assert speakers(f"Ann: Hi.\nTom: Hi.\nAnn: So?\nTom: Yes.\n{line}\nAnn: Bye.")[4:6] == expected


def test_a_time_or_remark_does_not_make_a_new_speaker():
    lines = ["[10:01] ann: hi", "[10:02] tom: hi", "[10:03] ann (away): bye", "[10:04] tom: bye"]
    assert speakers("\n".join(lines)) == [line.rsplit(" ", 1)[0] for line in lines]


def test_an_article_that_quotes_an_exchange_keeps_its_own_voice():
    exchange = "Pilot: Help.\n\nTower: Land.\n\n"
    text = "A plane was lost.\n\n" * 8 + exchange + "Then came silence.\n\n" + exchange
    assert speakers(text) == [None] * 8 + ["Pilot:", "Tower:", None, "Pilot:", "Tower:"]


@pytest.mark.parametrize(
    "text",
    [
        "From: Ann\nSubject: Bridge\n\nIt is shut.\n\n" * 3,
        "Aims: To mend it.\nMethods: Steel.\nResults: It held.\nConclusions: Good.",
        "The guard had this to say: no.\n" * 5,
        "Ann: Hello.\nTom: Hello.\nAnn: Bye.",
    ],
)
def test_other_labels_are_no_speakers(text):
    assert set(speakers(text)) == {None}


@pytest.mark.parametrize("opening", ["'Cause it is old.", "We told 'em.", '"It is old.'])
def test_no_quotation_runs_into_the_next_turn(opening):
    assert not parse([f"Ann: {opening}\nTom: Yes. It is."]).quoted[1:].any()


def test_an_elision_opens_no_quotation():
    assert not parse(["We told 'em twice. They left."]).in_quotes.any()
    assert parse(["It said 'cause unknown' twice."]).in_quotes.sum() == 4


@pytest.mark.parametrize("max_words", [20, 45])
@pytest.mark.parametrize("method", ["bottom-up", "lexrank", "mmr", "ilp", "extract-compress"])
def test_each_sentence_of_a_summary_stands_under_its_own_speaker(method, max_words):
    texts = [debate(seed) for seed in range(8)]
    summaries = ray_summ.load(method, max_words=max_words).summarize(texts)
    for text, summary in zip(texts, summaries, strict=True):
        assert 0 < len(summary.text.split()) <= max_words
        edges = [edge for span in summary.source_spans for edge in span]
        assert edges == sorted(edges)
        copied = "".join(text[start:end] for start, end in summary.source_spans)
        assert "".join(copied.lower().split()) == "".join(summary.text.lower().split())
        speaker = None
        for line in summary.text.split("\n"):
            label, _, said = line.rpartition(": ")
            speaker = label or speaker
            assert any(words(said) <= words(own) for own in ["Thank you, all.", *SAID[speaker]])


def test_the_first_statement_of_a_dialogue_needs_no_greeting():
    refund = "Agent: The company will refund the full price of the router within five days."
    text = f"Agent: Hello.\nCustomer: It is broken.\nCustomer: Please help me.\n{refund}"
    assert ray_summ.load(max_words=20).summarize([text])[0].text == refund


def test_the_default_method_passes_over_small_talk():
    chatter = (
        "Ann Lee: Yeah, I think that is the bridge.\nTom: Um, the city council, uh, closed it.\n"
    )
    (summary,) = ray_summ.load().summarize([chatter * 5 + debate(0)])
    assert summary.source_spans[0][0] >= len(chatter) * 5
