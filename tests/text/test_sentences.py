import textwrap

import pytest

from ray_summ.text import parse


def sentences(text):
    documents = parse([text])
    return [text[slice(*documents.sentence_span(s))] for s in documents.sentences_of(0)]


@pytest.mark.parametrize(
    "expected",
    [
        ["Mr. Li met Dr. J. K. Roy at 3.30 p.m. on Monday.", "They left."],
        ["It was made in the U.S.", "The rest was not."],
        ["The U.S. Senate met.", "It cost £5m.", "Sales rose."],
        ['"Why?" she asked.', 'He said: "Go."', "Nobody went."],
        ["See Fig. 3 and example.com for more.", "He said no.", "Then he left."],
        ["He waited... and waited.", "(It was late.)", "Really?!", "Yes."],
        ["the u.s. team won .", '" we are glad , " he said .', "fans ' hopes rose ."],
        ["he said : ' we won . '", "the fans left ."],
        ["«Как дела?» — спросил он.", "Это было в 2000 г.", "Потом сказал я.", "Мы ушли."],
        ["all lower case.", "two sentences."],
        ["В 2020 г. А. С. Иванов жил на ул. Мира, т. е. рядом.", "Потом он уехал."],
    ],
)
def test_sentences_end_where_a_reader_would_end_them(expected):
    assert sentences(" ".join(expected)) == expected


def test_chinese_needs_no_spaces():
    expected = ["他说：“好。”", "产量增长了3.5%.", "我们走吧！"]
    assert sentences("".join(expected)) == expected


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_headings_list_items_and_speakers_end_with_their_line(newline):
    lines = ["Annual report", "Sales rose.", "- more shops", "1. Fewer staff", "Ana: yes", "Bo: no"]
    assert sentences(newline.join(lines)) == lines


@pytest.mark.parametrize("width", [40, 60, 72, 100])
def test_wrapped_lines_do_not_end_sentences(width):
    expected = [
        "The council of the old harbour town voted on Monday to close the bridge over the "
        "River Wend to all heavy lorries until the end of next March, when repairs should be done.",
        "Buses can still cross it.",
    ]
    wrapped = textwrap.fill(" ".join(expected), width)
    assert [" ".join(sentence.split()) for sentence in sentences(wrapped)] == expected


def test_sentences_of_a_longer_quotation_are_marked():
    text = "'It broke. We ran. It was loud,' she said. The fans' bus left. \"Fine,\" he said."
    assert parse([text]).quoted.tolist() == [True, True, True, False, False]


@pytest.mark.parametrize(
    ("text", "quoted"),
    [
        ("the words ' stop ' and ' go ' were cut . the fans ' bus left .", [False, False]),
        ("' we won . ' we were glad . ' the fans left . rain fell .", [True, False, False, False]),
        ("‘ it broke . ‘ it fell . ’ the fans left .", [True, False, False]),
        ("he said : ' it broke . it fell . the fans left .", [True, True, False]),
    ],
)
def test_a_doubtful_mark_in_tokenised_text_does_not_swallow_what_follows(text, quoted):
    assert parse([text]).quoted.tolist() == quoted
