"""Generated words become text. The sources are model-written."""

import random

import pytest

from ray_summ.decoding.detokenizer import Detokenizer
from ray_summ.text import Budget, count_words, parse
from ray_summ.text.tokens import tokenize

NEWS = (
    "Harbour closed\n\nThe port of St. Ives shut on Friday (a holiday). Mr. O'Neill didn't open "
    "the iPhone shop, which cost £1,200.50. “We will rebuild it. The town needs us,” he said. "
    "Storms hit the players' club and the US fleet."
)
RUSSIAN = "Вчера в Москве открыли мост. Мэр сказал: «Город ждал его». Он строился вчера и сегодня."
CHINESE = "本文研究了GPU调度。作者说：“性能提高了35%。”结果（见附录）很好。"
TOKENISED = "the mayor ( 54 ) said : `` we will rebuild it . we must , '' and left . it rained ."


def forms(text):
    tokens = tokenize([text])
    return tokens.forms_between(0, len(tokens.ids))


def write(source, words, cut_off=False, max_words=80, max_sentences=None):
    writer = Detokenizer(parse(["Another text comes first.", source]), 1)
    return writer.write(
        forms(words), cut_off, Budget(max_words, max_sentences=max_sentences), "test"
    )


@pytest.mark.parametrize("source", [NEWS.partition("\n\n")[2], RUSSIAN, CHINESE, TOKENISED])
def test_a_copy_of_the_source_is_the_source_a_sentence_to_a_line(source):
    documents = parse([source])
    spans = tuple(documents.sentence_span(s) for s in documents.sentences_of(0))
    summary = write(source, source)
    assert summary.text.splitlines() == [source[slice(*span)] for span in spans]
    assert summary.source_spans == spans


def test_words_have_the_sources_case_wherever_they_land():
    assert (
        write(NEWS, "o'neill lost the iphone , sadly .").text == "O'Neill lost the iPhone, sadly."
    )
    assert (
        write(NEWS, "so we will rebuild the us fleet .").text == "So we will rebuild the US fleet."
    )
    assert write(RUSSIAN, "мост открыли вчера в москве .").text == "Мост открыли вчера в Москве."


def test_spacing_follows_the_script_and_the_mark():
    assert write(NEWS, "it was £ 9 , he did n't say .").text == "It was £9, he didn't say."
    assert write(NEWS, "rain hit the players ' club .").text == "Rain hit the players' club."
    assert write(CHINESE, "gpu 快 35 % ， 很 好 。").text == "GPU快35%，很好。"
    korean = write("오늘 비가 온다. 내일 눈이 온다.", "내일 비가 많이 온다 .")
    assert korean.text == "내일 비가 많이 온다."


def test_a_sentence_ends_at_a_stop_or_a_heading_and_has_no_stray_mark():
    words = "closed the port of st. ives ."
    assert write(NEWS, f"rain {words}").text == "Rain closed the port of St. Ives."
    assert write(NEWS, f"harbour {words}").text == "Harbour closed\nThe port of St. Ives."
    assert write(NEWS, ", so , ; rain fell , . . !").text == "So; rain fell."


def test_new_quotations_take_the_sources_marks():
    assert write(NEWS, 'he cried " help " twice .').text == "He cried “help” twice."
    assert write(NEWS, '" help ! " rain fell .').text == "“Help!”\nRain fell."
    assert write(RUSSIAN, 'мэр открыл " мост " .').text == "Мэр открыл «мост»."


def test_what_is_left_open_closes_with_its_sentence():
    quoted = write(NEWS, '" we will rebuild it . storms hit .')
    assert quoted.text == "“We will rebuild it.”\nStorms hit."
    assert write(NEWS, "shut on friday ( a holiday .").text == "Shut on Friday (a holiday.)"
    assert write(RUSSIAN, 'мэр сказал : " город ждал .').text == "Мэр сказал: «Город ждал.»"
    assert write(CHINESE, '作者说 ： " 性能很好 。').text == "作者说：“性能很好。”"


def test_a_closing_mark_that_nothing_opened_is_dropped():
    assert write(NEWS, 'the town needs us , " he said .').text == "The town needs us, he said."
    assert write(NEWS, "a holiday ) came .").text == "A holiday came."


def test_a_quotation_that_the_limit_cuts_is_closed():
    words = '" we will rebuild it . the town needs us , " he said .'
    assert write(NEWS, words, max_words=6).text == "“We will rebuild it.”"


def test_a_fragment_is_dropped_but_a_headline_is_kept():
    assert write(NEWS, "storms hit . the town", cut_off=True).text == "Storms hit."
    assert write(NEWS, "storms hit . the town").text == "Storms hit."
    assert write(NEWS, "storms hit port", cut_off=True).text == ""
    assert write(NEWS, "storms hit port").text == "Storms hit port"


def test_ideographs_count_against_the_limit_whether_copied_or_not():
    assert write(CHINESE, "结果很好。天气真差。", max_words=4).text == "结果很好。\n天气真差。"
    assert write(CHINESE, "结果很好。天气真差。", max_words=3).text == "结果很好。"


@pytest.mark.parametrize("source", [NEWS, RUSSIAN, CHINESE, TOKENISED])
def test_any_words_give_a_summary_that_fits_is_balanced_and_has_true_spans(source):
    rng, own, written = random.Random(0), forms(source), 0
    writer = Detokenizer(parse([source]), 0)
    for _ in range(250):
        words = []
        for _ in range(rng.randint(0, 10)):
            start = rng.randrange(len(own))
            words += own[start : start + rng.randint(1, 6)]
            words += rng.sample(["new", ".", '"', "'", "(", ")", ","], rng.randint(0, 1))
        limit = rng.randint(1, 30)
        summary = writer.write(words, rng.random() < 0.5, Budget(limit), "test")
        text = summary.text
        written += bool(text)
        assert count_words(tokenize([text]))[0] <= limit
        assert all(line == line.strip() and line for line in text.splitlines())
        for opening, closing in ("()", "（）"):
            assert text.count(opening) == text.count(closing), text
        marks = sum(map(text.count, ['"', "“", "”", "«", "»", "``"]))
        assert source is TOKENISED or marks % 2 == 0, text
        at = 0
        for start, end in summary.source_spans:
            part = source[start:end].lower()
            at = text.lower().index(part, at) + len(part)
    assert written > 100


def test_a_quotation_that_max_sentences_cuts_short_is_closed():
    words = "“We will rebuild it. The town needs us,” he said."
    assert write(NEWS, words, max_sentences=1).text == "“We will rebuild it.”"
