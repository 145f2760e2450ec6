import math

import pytest
import torch

from ray_summ.grounding.cut_network import CUT, LONGEST
from ray_summ.training.grounding.cut_labels import from_brackets
from ray_summ.training.grounding.cuts import batched, span_loss, targets


def test_brackets_may_nest():
    text, cuts, _ = from_brackets("It fell [on [last] Monday].")
    assert text == "It fell on last Monday."
    assert [text[slice(*cut)] for cut in cuts] == ["last", "on last Monday"]


def test_two_cuts_that_touch_are_one_only_at_the_end_of_a_sentence():
    (batch,) = batched([from_brackets("The [big] [old] bridge fell [down] [today].")], 8)
    table = targets(batch)[0, CUT]
    assert (table == 1).nonzero().tolist() == [[1, 1], [2, 2], [5, 5], [5, 6], [6, 6]]
    assert (table == -1).nonzero().tolist() == [[1, 2]]


def test_the_loss_skips_spans_that_are_ignored_or_do_not_exist():
    scores, wanted = torch.tensor([[0, 0, 9, -torch.inf]]), torch.tensor([[1.0, 0, -1, 0]])
    assert span_loss(scores, wanted).item() == pytest.approx(2 * math.log(2))


def test_batches_go_by_length_without_what_the_network_would_not_read():
    texts = ["a b c", "", "a", "a " * (LONGEST + 1), "a b"]
    assert [list(each.documents.texts) for each in batched(texts, 2)] == [["a", "a b"], ["a b c"]]
