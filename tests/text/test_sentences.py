import dataclasses
import random
import textwrap

import numpy as np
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
        ["It cost approx. 4,000 pounds, says para. 12 of vol. XIV.", "See Tab. S3 for more."],
        ["They wrote to Cllr. Osei and to Assoc. Prof. Lind.", "Neither replied."],
        ["He sued under Cal. Pen. Code § 187 and Fed. R. Civ. P. 26.", "He lost."],
        ["They moved the plant to the U.K.", "Workers were told last."],
        ["The U.S. Government said that Ann M. Price had left.", "She had."],
        ["He fell ill.", "Smith came in May.", "Buses were late."],
        ["No.", "Shut it."],
        ["They sell kites.", "Bakers wrote to the govt. Inspector about it."],
        ["It is by the late Hon. Edwina Oake, under U.S. Const. amend. XIV.", "It holds."],
        ["It needs 1. Flour, 2. Milk, and 3. Salt.", "Mix them."],
        ["Sie wohnt in der Bergstr. 4 und zahlt 900 Euro einschl. Strom.", "Das ist nicht viel."],
        ["It says that walls . . . must be dry.", "They were not . . .", "Then it rained."],
        ["There are two steps: 1. Drain the tank.", "2. Dry it.", "He was 3.", "Nobody knew."],
        ["We won! 🎉🎉", "The cup is ours. ❤️", "Come along. 👨‍👩‍👧"],
        ["I tried.", "It broke twice.", "nobody came.", "we left.", "then it rained."],
        ["Am 9. November zahlte sie 3 Mio. Euro inkl. Steuern.", "Die Stadt dankte ihr dafür."],
        ["Ha parlato il dott. Rossi con l'avv. Bianchi della nuova strada.", "La gente aspetta."],
        ["Il avait alors 20 ans.", "La suite est connue de tous les habitants."],
        ["Школа стоїть на просп. 5 біля пл. Ринок у центрі міста.", "Діти ходять туди щодня."],
        ["डॉ. वर्मा ने कहा कि स्कूल बंद है।", "बच्चे घर पर हैं |", "कल स्कूल खुलेगा।"],
        ["Πού είναι το σχολείο;", "Είναι κοντά στο λιμάνι."],
        ["The ratio is α; Smith found another."],
        ["Դպրոցը փակվում է 5-ին:", "Երեխաները տանն են:"],
        ["ትምህርት ቤቱ ተዘግቷል፡፡", "ልጆቹ ቤት ናቸው።"],
        ["اسکول بند ہے۔", "بچے گھر پر ہیں۔"],
        ["โรงเรียนปิดทำการเนื่องจากน้ำท่วมหนัก", "นักเรียนทุกคนต้องเรียนที่บ้านจนถึงวันที่ 15 ตุลาคมปีนี้"] * 3,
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


@pytest.mark.parametrize("first", ["He said 'it broke.", 'He said "it broke.'])
def test_an_unclosed_quotation_ends_with_its_line(first):
    documents = parse([f"{first}\nRain fell.\nThe fans' bus left.\nWe went home."])
    assert documents.quoted[1:].tolist() == [False] * 3


@pytest.mark.parametrize(
    "expected",
    [
        ["The tank leaked.", "Engineers drained it (twice).", "Repairs start in 2031.", "Good."],
        ["It leaked.", "The end."],
        ["校長は「休校にする。来週は開く。」と話した。", "雨量は１２．５ミリだった。"],
    ],
)
def test_a_stop_that_has_lost_its_space_still_ends_the_sentence(expected):
    assert sentences("".join(expected)) == expected


def test_a_dotted_name_in_code_is_one_word():
    expected = [
        "A torch.Tensor becomes a pd.Series here.",
        "It is slow.",
        "Use java.util.List now.",
    ]
    assert sentences(" ".join(expected)) == expected


@pytest.mark.parametrize(
    "numbers", ["1. 2. 3.", "1) 2) 3)", "(a) (b) (c)", "i. ii. iii.", "2.1 2.2 2.10", "• • •"]
)
def test_each_item_of_a_list_is_a_sentence_however_long(numbers):
    item = "the contractor drains the tank and dries it before the first frost"
    lines = [f"{number} {item.capitalize()}" for number in numbers.split()]
    assert sentences("\n".join(lines)) == lines


@pytest.mark.parametrize(("width", "newline"), [(130, "\n"), (60, "\n\n"), (75, "\r\n\r\n")])
def test_wide_and_double_spaced_lines_are_joined(width, newline):
    expected = [
        "The Harbour Trust voted on Monday to close the Old Wend Bridge to all heavy lorries until "
        "the end of next March, when Northern Works should have mended 12 of its piers."
    ] * 4
    wrapped = newline.join(textwrap.wrap(" ".join(expected), width))
    assert [" ".join(sentence.split()) for sentence in sentences(wrapped)] == expected


def test_speech_is_cut_where_its_sentences_end():
    spoken = [
        "we had a good quarter and sales were up in every region",
        "we are going to open a new plant in the spring",
        "i think it will take about two years to pay for itself",
        "it is the largest thing that we have ever built",
    ]
    assert sentences(" ".join(spoken)) == spoken


def test_speech_in_any_language_is_cut_into_short_passages():
    text = " ".join(["wir haben heute lange über die neue schule gesprochen"] * 20)
    passages = sentences(text)
    assert " ".join(passages) == text
    assert max(len(passage.split()) for passage in passages) <= 32


def test_a_long_sentence_among_others_is_never_cut():
    long = "The tenant pays " + "and the landlord repairs the roof " * 40 + "unless it burns."
    expected = ["This is the lease.", long, "Both agree."]
    assert sentences(" ".join(expected)) == expected


PIECES = [
    "Mr.",
    "U.S.",
    "the",
    "The",
    "ill.",
    ".",
    ".",
    ".",
    "1.",
    "2.",
    "a)",
    "b)",
    '"',
    "「",
    "」",
    "。",
    "と",
    ";",
    ":",
    "Πού",
    "!",
    "🙂",
    "Work.The",
    "é",
    "ปิด",
    "น้ำ",
    "Brücke",
    "inkl.",
    "S2",
    "§",
    "…",
    "-",
    "(",
    ")",
    "we",
    "said",
    "had",
]


@pytest.mark.parametrize("seed", range(4))
def test_a_text_is_parsed_alike_in_any_batch(seed):
    rng = random.Random(seed)
    spaces = ["", " ", " ", " ", " ", " ", "\n", "\n\n"]
    texts = [
        "".join(
            rng.choice(PIECES) + rng.choice(spaces) for _ in range(rng.choice([0, 1, 3, 9, 60]))
        )
        for _ in range(150)
    ]
    batch = parse(texts)
    for row, text in enumerate(texts):
        alone, taken = parse([text]), batch.subset([row])
        assert alone.forms_between(0, None) == taken.forms_between(0, None)
        for field in dataclasses.fields(alone):
            if field.name not in ("forms", "form_ids", "ids"):
                assert np.array_equal(getattr(alone, field.name), getattr(taken, field.name)), text
