"""The texts are model-written, and the network's verdicts scripted."""

import pytest

from ray_summ.grounding.context import LEAD_IN, NONE
from tests.grounding.scripted import context_of

FIVE = " ".join(f"Crews mended bridge {number} today." for number in range(5))


def test_a_passage_holds_what_its_members_need_in_turn_less_what_is_present():
    context = context_of(FIVE, leans=[1], needs=[(4, 1)])
    assert [context.passage(each) for each in range(5)] == [[0], [0, 1], [2], [3], [0, 1, 4]]
    assert context.passage(4, present={1}) == [4]
    assert context.passage(4, present={4}) == []


def test_two_sentences_may_need_each_other():
    context = context_of(FIVE, leans=[2], needs=[(1, 2)])
    assert context.passage(1) == context.passage(2) == [1, 2]


def test_a_long_chain_is_no_passage_until_its_start_is_present():
    context = context_of(" ".join([FIVE] * 3), leans=range(15))
    assert context.passage(14) is None
    assert context.passage(14, present={12}) == [13, 14]


def test_a_sentence_that_needs_one_that_cannot_be_copied_has_no_passage():
    assert context_of("Call f({a: 1}) first. It opens the file.", leans=[1]).passage(1) is None


def test_nothing_is_needed_from_another_text():
    context = context_of("Do not do this:", "- Feed the zebras daily.", FIVE, leans=[1, 2])
    assert (context.needs == NONE).all()


def test_a_lists_items_need_the_line_that_leads_in():
    text = (
        "Zoo rules follow.\n\nNever do these:\n\n- Feed zebras.\n- Ride zebras.\n\nWe shut at six."
    )
    assert context_of(text).needs[:, LEAD_IN].tolist() == [NONE, NONE, 1, 1, NONE]


def test_the_network_is_not_heeded_in_another_language():
    context = context_of(FIVE, leans=[1], filler=[2], needs=[(3, 4)], english=False)
    assert (context.needs == NONE).all()
    assert context.statements.all()


def test_only_a_later_sentence_is_an_outcome():
    outcomes = context_of(FIVE, needs=[(0, 3), (2, 1)]).outcomes()
    assert outcomes == pytest.approx([0, 0, 0, 1, 0], abs=0.01)


@pytest.mark.parametrize(
    "top", ["The bridge is to shut", "Here is the news:", "Hello there.", '"We will mend it."']
)
def test_the_lead_is_the_first_statement_that_is_no_filler(top):
    assert context_of(FIVE, f"{top}\n\n{FIVE}", filler=[0, 1]).leads.tolist() == [2, 6]
