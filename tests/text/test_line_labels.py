import random
import re
from itertools import pairwise

import pytest

from ray_summ.text import line_labels
from ray_summ.text.tokens import tokenize

COLONS = {"not in a URL": r":(?!\s*/)", "before a space": r":(?!\S)"}


@pytest.mark.parametrize("name", ["NEW_TURN", "SPEAKER"])
def test_a_label_ends_at_the_first_colon_of_its_own_line_if_that_is_near(name):
    kind, rng = getattr(line_labels, name), random.Random(0)
    pieces, weights = [" Ann", " 10:30 ", ": ", ":a", "://"], [12, 2, 1, 1, 1]
    lines = ["So" + "".join(rng.choices(pieces, weights, k=rng.randrange(30))) for _ in range(300)]
    tokens = tokenize(lines)
    bounds = tokens.text_tokens
    found, ends = line_labels.find_labels(tokens, bounds[:-1], bounds[1:], kind)
    for row, (first, last) in enumerate(pairwise(bounds)):
        colon = re.search(COLONS[kind.colon], lines[row].replace("10:30", "10.30"))
        size = (tokens.starts[first:last] < colon.end()).sum() if colon else 0
        assert found[row] == (0 < size <= kind.max_tokens), lines[row]
        assert not found[row] or ends[row] == first + size
    assert 0 < found.sum() < len(lines)
