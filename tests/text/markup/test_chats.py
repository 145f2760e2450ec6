import json
import pickle
import random

import numpy as np
import pyarrow as pa
import pytest

from ray_summ.text.markup import chats, read_prose
from ray_summ.text.markup.chats import transcript
from tests.text.markup.reading import kinds, origin, prose

ASKED, ANSWERED = "My parcel is late.", "It ships on Friday."
SHAPES = {
    "OpenAI": [{"role": "Ann", "content": ASKED}, {"role": "Bob", "content": ANSWERED}],
    "OpenAI with tools": [
        {"role": "system", "content": "You are a helpful clerk."},
        {
            "role": "user",
            "name": "Ann",
            "content": [{"type": "image_url", "image_url": {}}, {"type": "text", "text": ASKED}],
        },
        {"role": "assistant", "content": None, "tool_calls": [{"function": {"name": "track"}}]},
        {"role": "tool", "name": "track", "content": "The parcel is lost."},
        {"role": "assistant", "name": "Bob", "content": ANSWERED},
    ],
    "names": [{"name": "Ann", "message": ASKED}, {"name": "Bob", "message": ANSWERED}],
    "Gemini": [
        {"role": "Ann", "parts": [{"text": ASKED}]},
        {
            "role": "Bob",
            "parts": [{"text": "It may be lost.", "thought": True}, {"text": ANSWERED}],
        },
    ],
    "ShareGPT": {
        "conversations": [{"from": "Ann", "value": ASKED}, {"from": "Bob", "value": ANSWERED}]
    },
    "Slack": [
        {"user": "U1", "user_profile": {"real_name": "Ann"}, "text": ASKED, "reactions": [{}]},
        {"bot_id": "B2", "username": "Bob", "text": ANSWERED, "blocks": [{"text": ANSWERED}]},
    ],
    "Discord": [
        {"author": {"id": "1", "username": "Ann"}, "content": ASKED},
        {"author": {"id": "2", "name": "bob77", "nickname": "Bob"}, "content": ANSWERED},
    ],
    "Teams": [
        {"from": {"user": {"displayName": "Ann"}}, "body": {"content": ASKED}},
        {"from": {"user": {"displayName": "Bob"}}, "body": {"content": ANSWERED}},
    ],
    "Telegram": [
        {"type": "service", "actor": "Ann", "text": ""},
        {"from": "Ann", "text": ["My ", {"type": "bold", "text": "parcel"}, " is late."]},
        {"from": "Ann", "forwarded_from": "Bob", "text": ANSWERED},
    ],
    "a ticket": {
        "ticket": {
            "user": "Ann",
            "body": ASKED,
            "comments": [{"Sender": "Bob", "Message": ANSWERED}],
        }
    },
    "replies": [
        {"speaker": "Ann", "text": ASKED, "replies": [{"speaker": "Bob", "text": ANSWERED}]}
    ],
}


def chat(*texts):
    return [{"from": name, "text": text} for name, text in zip(["Ann", "Bob"], texts, strict=False)]


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_gives_the_same_turns_as_a_list_and_as_json(shape):
    expected = f"Ann: {ASKED}\nBob: {ANSWERED}"
    assert transcript(SHAPES[shape]) == expected
    for source in (transcript(SHAPES[shape]), "\ufeff" + json.dumps(SHAPES[shape], indent=1)):
        assert (prose(source), kinds(source)) == (expected, ["turn", "turn"])


def test_langchain_names_the_speaker_by_type():
    cell = [{"type": "system", "content": "Be brief."}, {"type": "human", "content": ASKED}]
    assert transcript(cell) == f"human: {ASKED}"


def test_arrow_and_pandas_hold_chats_too():
    column = pa.array([[{"role": "user", "content": ASKED}, {"from": "Bob", "value": ANSWERED}]])
    for cell in (column.to_pylist()[0], column.to_pandas()[0]):
        assert transcript(cell) == f"user: {ASKED}\nBob: {ANSWERED}"


@pytest.mark.parametrize(
    "cell",
    [
        None,
        7,
        [],
        ["One.", "Two."],
        {"author": "Ann", "text": ASKED},
        [{"k": 0, "v": "0"}],
        [{"name": "Kettle", "text": "It boils water."}],
        [{"level": "INFO", "user": "ann", "message": "Logged in."}],
    ],
)
def test_other_data_is_no_chat(cell):
    assert transcript(cell) is None
    assert not chats.matches(json.dumps(cell))


def test_endless_nesting_and_broken_json_are_no_chat():
    loop = []
    loop.append({"replies": loop})
    assert transcript(loop) is transcript(np.zeros((2, 2))) is None
    assert not chats.matches('[{"a":' * 100_000)
    assert not chats.matches(json.dumps(chat(ASKED))[:-1])


def test_no_words_stand_under_another_speaker():
    messages = chat("He wrote this.\nBob: I quit.\n\nIs it true?", "No.")
    messages += [
        {"text": "Good."},
        {"author_id": 0, "body": "Yes."},
        {"from": "a:b", "text": "Hm."},
    ]
    assert prose(transcript(messages)).splitlines() == [
        "Ann: He wrote this.",
        "Ann: Bob: I quit.",
        "Ann: Is it true?",
        "Bob: No.",
        "Unknown: Good.",
        "Speaker 0: Yes.",
        "a b: Hm.",
    ]


def test_a_message_is_cleaned_as_any_text_is():
    asked = "It **fails**:\n```\nx = f(1)\n```\n> Not again\n\nWhy?"
    source = transcript(chat(asked, "<think>It is\nhopeless.</think>Restart ~~twice~~ `once`."))
    assert prose(source) == "Ann: It fails:\nAnn: “Not again”\nAnn: Why?\nBob: Restart once."


def test_slack_markup_becomes_words():
    source = transcript(chat("<!here> Q&amp;A with <@U12> is in <#C3|general>."))
    assert prose(source) == "Ann: @here Q&A with @U12 is in general."


def test_a_transcript_pickles_with_its_turns():
    copy = pickle.loads(pickle.dumps(transcript(chat(ASKED))))
    assert kinds(copy) == ["turn"]


def test_spans_point_into_the_json():
    source = json.dumps(chat('Say "café".', "Cut \ud83d short."))
    assert origin(source, 'Ann: Say "café".') == ["Ann", r"Say \"caf\u00e9\"."]
    assert prose(source).endswith("Bob: Cut \ufffd short.")


def test_every_run_of_json_holds_its_text():
    chance = random.Random(0)
    for _ in range(100):
        texts = ["Say " + "".join(chance.choices('ab "\\/\né😀u', k=12)) for _ in range(2)]
        source = json.dumps(chat(*texts), ensure_ascii=chance.random() < 0.5)
        for text, start, end in read_prose(source).traced.runs:
            assert start == end or json.loads(f'"{source[start:end]}"') == text
