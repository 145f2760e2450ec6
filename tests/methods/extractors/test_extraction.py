"""SummaRuNNer, NeuSum, BERTSUM, and the oracle that labels their data."""

import random
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
import torch

from ray_summ import UserError, methods
from ray_summ.arrays import padded
from ray_summ.decoding.phrases import phrases
from ray_summ.methods.extractors.neusum import targets
from ray_summ.text import Budget, parse
from ray_summ.training.examples import parse_references
from ray_summ.training.labels.oracle import greedy_oracle
from tests import tiny
from tests.grounding.scripted import unjudged

TEXTS = [text for text, *_ in tiny.warnings(12, sentences=(8, 9))]


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    pytest.importorskip("transformers")
    return tiny.save_bert(tmp_path_factory.mktemp("bert"))


def rouge_sum(sentences, reference):
    total = 0
    for grams in (list, pairwise):
        ours, theirs = (
            Counter(gram for line in side for gram in grams(line.lower().rstrip(".").split()))
            for side in (sentences, reference)
        )
        total += 2 * (ours & theirs).total() / max(ours.total() + theirs.total(), 1)
    return total


def test_the_oracle_is_greedy_in_rouge():
    rng = random.Random(0)

    def sentences(most):
        lines = (rng.choices(tiny.THINGS + tiny.VERBS, k=rng.randint(2, 6)) for _ in range(most))
        return [" ".join(line).capitalize() + "." for line in lines][: rng.randint(1, most)]

    cases = [(sentences(8), sentences(4)) for _ in range(60)] + [(["No match."], ["Kites."])]
    documents = parse([" ".join(text) for text, _ in cases])
    references = parse_references(["\n".join(reference) for _, reference in cases])
    oracle = greedy_oracle(documents, references, padded(documents.text_sentences)[1][:, :6])
    for (text, reference), chosen, gains in zip(cases, *oracle, strict=True):
        summary, free = [], list(range(min(len(text), 6)))
        for pick, gain in zip(chosen, gains.sum(1), strict=True):
            now = rouge_sum(summary, reference)
            expected = {s: rouge_sum([*summary, text[s]], reference) - now for s in free}
            assert gain[free] == pytest.approx(list(expected.values()))
            assert expected.get(pick, 0) == pytest.approx(max([0, *expected.values()]))
            if pick >= 0:
                summary.append(text[pick])
                free.remove(pick)
    assert set(oracle.labels().sum(1)) == {0, 1, 2, 3}


def test_summarunner_terms_add_up_and_redundancy_weighs_the_summary_so_far():
    model = tiny.untrained("summarunner")
    sentences = model.encoder(parse(TEXTS[:2]))
    logits, terms = model.classify(sentences)
    torch.testing.assert_close(sum(terms.values()), logits)
    assert not terms["redundancy"][:, 0].any()
    states = sentences.values
    so_far = (logits[:, :2, None].sigmoid() * states[:, :2]).sum(1)
    expected = -(model.redundancy(states[:, 2]) * so_far.tanh()).sum(1)
    torch.testing.assert_close(terms["redundancy"][:, 2], expected)


def test_neusum_target_peaks_at_the_largest_free_gain():
    wanted = targets(np.array([0.1, 0.9, 0.3, -0.1]), np.array([True, False, True, True]))
    assert wanted == pytest.approx(np.exp([10, -np.inf, 20, 0]) / np.exp([10, 20, 0]).sum())


def test_neusum_second_choice_depends_on_the_first():
    model = tiny.untrained("neusum")
    encoded = model.read(parse(TEXTS[:1]))
    one, other = (model.scores(encoded, torch.tensor([[first]])).log_softmax(1) for first in (0, 3))
    assert not torch.allclose(one, other, atol=1e-6, rtol=0)


def test_neusum_trains_on_a_text_that_runs_out_of_sentences():
    model = tiny.untrained("neusum").train()
    texts, references = ["Fires.", "Old kites.", TEXTS[0]], ["Fires.", "Wolves.", TEXTS[0]]
    model(parse(texts), parse(references))["gains"].backward()
    assert all(parameter.grad.isfinite().all() for parameter in model.parameters())


@pytest.mark.parametrize("method", ["summarunner", "neusum"])
@pytest.mark.parametrize(("max_words", "lines"), [(5, 1), (14, 2), (30, 3)])
@unjudged()
def test_writes_distinct_whole_sentences_in_order(method, max_words, lines):
    texts = [f"{text} {text}" for text in TEXTS] + [" ".join(TEXTS * 20)]
    summarizer = methods.with_model(method, {"max_words": max_words}, tiny.untrained(method))
    for text, summary in zip(texts, summarizer.summarize(texts), strict=True):
        chosen = summary.text.split("\n")
        assert len(set(chosen)) == len(chosen) == lines
        assert chosen == [text[start:end] for start, end in sorted(summary.source_spans)]
        assert all(len(line.split()) == tiny.WORDS for line in chosen)


def test_bertsum_has_one_score_for_each_cls_and_alternates_segments(bert):
    model, seen = tiny.untrained("bertsum", encoder=bert, source_pieces=20), {}
    model.encoder.register_forward_pre_hook(lambda _, __, ids: seen.update(ids), with_kwargs=True)
    encoded = model.read(parse(TEXTS[:1]))
    pieces = [model.tokenizer.id_to_token(piece) for piece in seen["input_ids"][0].tolist()]
    assert [at for at, piece in enumerate(pieces) if piece == "[CLS]"] == [0, 8, 16]
    assert [at for at, piece in enumerate(pieces) if piece == "[SEP]"] == [7, 15, 19]
    assert seen["token_type_ids"].tolist() == [[0] * 8 + [1] * 8 + [0] * 4]
    assert encoded.values.shape == (1, 3)


@pytest.mark.parametrize("block", [True, False])
@unjudged()
def test_bertsum_sentences_share_no_trigram(bert, block):
    text = " ".join(f"Farmers sell old {thing}." for thing in tiny.THINGS) + " Bakers like fires."
    settings = {"max_words": 20} | ({} if block else {"block_trigrams": False})
    summarizer = methods.with_model("bertsum", settings, tiny.untrained("bertsum", encoder=bert))
    assert (summarizer.summarize([text])[0].text.count("Farmers sell old") == 1) == block


def test_bertsum_names_an_encoder_that_it_cannot_load(tmp_path):
    pytest.importorskip("transformers")
    with pytest.raises(UserError, match=tmp_path.name):
        tiny.untrained("bertsum", encoder=str(tmp_path))


@pytest.mark.parametrize("method", ["summarunner", "neusum", "tagger"])
@unjudged()
def test_max_sentences_keeps_the_best_and_not_the_first(method):
    model = tiny.untrained(method)
    limited, best = (
        methods.with_model(method, {"max_words": 30, name: 1}, model).summarize(TEXTS)
        for name in ("max_sentences", "sentences")
    )
    assert limited == best


def test_under_max_sentences_phrases_come_from_the_likeliest_sentences():
    documents = parse(["Dams hold. Rivers fall fast. Schools open."])
    logits = torch.tensor([9.0, -9, -9, 2, 2, 1, -9, 3, -9, -9])
    assert phrases(documents, logits, 0.25, Budget(4, max_sentences=1)) == [[[(11, 27)]]]
