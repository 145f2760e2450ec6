"""The sentences are model-written."""

import pytest

from ray_summ.text import parse
from ray_summ.text.ngrams import Ngrams
from ray_summ.training.examples import parse_references
from ray_summ.training.labels.deletions import find_deletions, statement_words
from ray_summ.training.labels.overlap import Overlap

TEXT = "Rain fell. However, the old bridge, built in 1920, was closed by the council on Monday."


@pytest.mark.parametrize(
    ("reference", "expected"),
    [
        ("The bridge was closed on Monday.", ["the bridge was closed on monday"]),
        ("The old bridge was shut by the council.", ["the old bridge was closed by the council"]),
        ("Monday council closed bridge old.", []),
        ("Drivers face a long detour.", []),
        ("Rain fell.", []),
    ],
)
def test_a_label_is_a_reference_that_is_nearly_a_subsequence(reference, expected):
    documents, references = parse(["Dogs bark.", TEXT]), parse_references(["Cats.", reference])
    ngrams = Ngrams.of(documents)
    overlap = Overlap(documents, ngrams, references)
    sentences, kept = find_deletions(documents, ngrams, references, overlap)
    assert sentences.tolist() == [2] * len(expected)
    if expected:
        (tokens,), _ = statement_words(documents, ngrams, sentences)
        forms = documents.ids[tokens[kept[0, kept[0] >= 0]]]
        assert [" ".join(documents.forms[form] for form in forms)] == expected
