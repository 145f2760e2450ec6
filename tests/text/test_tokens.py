import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ray_summ.text import count_words, parse
from ray_summ.text.tokens import tokenize

PIECES = [*"ab Z9.,:'\"-\n\t(é’“—…中я\u00a0\u200b😀İ\ud800", "n't", "'s", "cannot", "\r\n"]
texts = st.lists(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), max_size=5)
seeded = settings(derandomize=True, max_examples=200, deadline=None)


def forms(text):
    tokens = tokenize([text])
    return tokens.forms_between(0, len(tokens.ids))


@pytest.mark.parametrize(
    ("raw", "tokenised"),
    [
        ("He didn’t, and she can't.", "he did n't , and she ca n't ."),
        ("“Ana’s 10-year, £2.7m deal”", '" ana \'s 10 - year , £ 2.7 m deal "'),
        ("The U.S. paid $250,000 at 10:30.", "the u.s. paid $ 250,000 at 10:30 ."),
        ("Wait… it cannot – can it?", "wait ... it can not -- can it ?"),
        ("“O'Brien's” (co-author)", "`` o'brien 's '' ( co - author )"),
    ],
)
def test_raw_and_tokenised_text_give_the_same_tokens(raw, tokenised):
    assert forms(raw) == forms(tokenised)


def test_numbers_clitics_and_ideographs_are_tokens():
    assert forms("They've 1,200.50m 中文") == ["they", "'ve", "1,200.50", "m", "中", "文"]


@seeded
@given(texts)
def test_tokens_cover_every_visible_character_once_in_order(batch):
    tokens = tokenize(batch)
    for row, text in enumerate(batch):
        own = slice(*tokens.text_tokens[row : row + 2])
        pieces = [text[a:b] for a, b in zip(tokens.starts[own], tokens.ends[own], strict=True)]
        assert "".join(pieces) == "".join(text.split())


@seeded
@given(texts)
def test_a_text_is_parsed_alike_alone_and_in_a_batch(batch):
    together = parse(batch)
    for row, text in enumerate(batch):
        alone = parse([text])
        assert together.forms_between(*together.text_tokens[row : row + 2]) == forms(text)
        assert [
            (together.sentence_span(s), together.quoted[s]) for s in together.sentences_of(row)
        ] == [(alone.sentence_span(s), alone.quoted[s]) for s in alone.sentences_of(0)]


@seeded
@given(texts)
def test_words_are_what_lies_between_spaces(batch):
    batch = [re.sub("中", "", text) for text in batch]
    assert count_words(parse(batch)).tolist() == [len(text.split()) for text in batch]


def test_two_ideographs_count_as_a_word():
    assert count_words(parse(["大桥", "大桥关闭了。大桥", "桥"])).tolist() == [1, 4, 1]
