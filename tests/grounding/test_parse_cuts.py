"""Model-written sentences, with what each may lose in square brackets."""

import re

import numpy as np
import pytest

from ray_summ.summary import join_spans
from ray_summ.text import parse
from tests.methods.classical.samples import ENGLISH, lines_of, needs_parser, subsets

pytestmark = needs_parser

DETACHABLE = [
    "The bridge[, which opened in 1920,] was closed by the council.",
    "The council has closed the bridge[, which opened in 1920].",
    "Mara Voss[, the mayor of the town,] asked drivers to stay at home.",
    "When the water reached the bridge[, which opened in 1920], the police closed the road.",
    "[However,] the barrier[, which was built last year,] did not hold.",
    "The repairs to the bridge will cost £2m [($2.6m)] this year.",
    "The bridge [- the oldest in the county -] was closed by the council.",
    "The river flooded the valley[, leaving farms under water].",
    "Engineers closed the bridge [after the flood cracked a pier].",
    "Engineers closed the bridge [after the flood cracked a pier], the mayor said.",
    "The council closed the bridge[, and the police blocked the road].",
    "The mayor [also] praised the engineers [on Monday].",
    "The team won a [stunning] victory in the cup.",
    '"We will rebuild the bridge," said Mara Voss[, the mayor of the town].',
]
WHOLE = [
    # Negation, modality and conditions
    "Engineers did not close the bridge because the flood cracked a pier.",
    "The council may close the bridge after the river rises.",
    "The council will close the bridge if the river rises.",
    "The bridge will open in May, assuming the weather holds.",
    "The plan did not have a huge effect on the town.",
    # Attribution
    "The mayor took the money, which she denies.",
    "The mayor took the money, according to the police.",
    "The mayor denied that she closed the bridge after the flood cracked a pier.",
    'The mayor said: "The bridge, which opened in 1920, is safe."',
    # Quantities
    "The shares lost 4% on Monday.",
    "The repairs to the bridge will cost £2m (before tax) this year.",
    "The mill raised the price from 57 pence, a record low, to 73 pence.",
    "The farmer said he found Mr Lee, 44, dead in a car after they left the market.",
    # Modifiers that narrow a claim
    "The former mayor bought a fake painting.",
    "Drivers who ignored the signs lost their cars.",
    "The floods reached France, Germany, Spain and the Alps.",
    "The decision came after the flood cracked a pier.",
    "The firm, run by John Smith, said he had left.",
    # Not English
    "Die Brücke über den Fluss (sie stammt aus dem Jahr 1920) wurde am Montag gesperrt.",
    "Most na rzece w naszym mieście (zbudowany w 1920 roku) to zabytek i atrakcja.",
    "Мост через реку в The Old Town (он построен в 1920 году) закрыт.",
]


def chunks_of(sentence):
    from ray_summ.methods.classical.programs.parser import chunk_by_parse

    documents = parse([sentence])
    assert len(documents.quoted) == 1
    return chunk_by_parse(documents, 0, np.arange(1))


@pytest.mark.parametrize("marked", DETACHABLE + WHOLE)
def test_a_sentence_loses_what_is_marked_and_no_more(marked):
    sentence = re.sub(r"[][]", "", marked)
    chunks = chunks_of(sentence)
    [spans] = chunks.lines(chunks.root_of == np.arange(len(chunks.root_of))).values()
    expected = re.sub(r" ?\[.*?\]", "", marked).strip()
    assert join_spans(sentence, spans) == expected[0].upper() + expected[1:]


@pytest.mark.parametrize("marked", DETACHABLE)
def test_any_lawful_choice_of_chunks_is_a_clean_subsequence_of_the_counted_length(marked):
    sentence = re.sub(r"[][]", "", marked)
    chunks = chunks_of(sentence)
    for kept in subsets(len(chunks.parents)):
        if kept[0] and (kept <= kept[chunks.parents]).all():
            [spans] = chunks.lines(kept).values()
            line, source = join_spans(sentence, spans), iter(sentence.lower())
            assert all(character in source for character in line.lower())
            assert len(line.split()) == chunks.words @ kept
            assert line.endswith(".")
            assert not re.search(r"^[a-z,]|,[,.]| [,. ]", line)


@pytest.mark.parametrize("marked", DETACHABLE)
def test_no_kept_word_has_a_dropped_head(marked):
    from ray_summ.grounding.parse_cuts import find_cuts
    from ray_summ.methods.classical.programs.parser import pipeline

    sentence = pipeline()(re.sub(r"[][]", "", marked))
    for cut in find_cuts(sentence):
        assert not [w for w in sentence if w.i not in cut and w.head.i in cut and not w.is_punct]


def test_a_sentence_longer_than_the_limit_is_compressed_to_fit():
    sentence = "The bridge, which opened in 1920, was closed by the council."
    for method in ("compress", "extract-compress"):
        assert lines_of(method, sentence, max_words=8) == ["The bridge was closed by the council."]


def test_compress_fits_more_sentences_than_lead_and_deletes_no_more_than_it_must():
    assert len(lines_of("lead", ENGLISH, max_words=21)) == 1
    lines = lines_of("compress", ENGLISH, max_words=21)
    assert [line.split()[0] for line in lines] == ["The", "Engineers"]
    assert len(" ".join(lines).split()) == 21


def test_half_a_surrogate_pair_does_not_stop_the_parser():
    sentence = "The bridge, which has the \ud83d sign, was closed by the council."
    assert lines_of("compress", sentence, max_words=8) == ["The bridge was closed by the council."]
