"""The shipped model, on the model-written examples and on shuffles of their sentences."""

import gc
import os
import random
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import ray_summ
from ray_summ.decoding.beam import Beam, Step
from ray_summ.methods.bottom_up.actions import Actions
from ray_summ.methods.bottom_up.candidates import find_candidates
from ray_summ.methods.bottom_up.expected_rouge import Predictions
from ray_summ.methods.bottom_up.grounded_search import GroundedSearch
from ray_summ.nn.model_folder import SHIPPED
from ray_summ.text import parse

EXAMPLES = {path.stem: path.read_text() for path in sorted(Path("examples").glob("*.txt"))}
RUSSIAN = EXAMPLES.pop("night-train")
ARTICLES = list(EXAMPLES.values())


def sentence_spans(text):
    documents = parse([text])
    return [documents.sentence_span(s) for s in documents.sentences_of(0)]


def shuffles(count):
    rng = random.Random(0)
    pool = [text[slice(*span)] for text in ARTICLES for span in sentence_spans(text)]
    pool = [sentence for sentence in pool if sentence.count('"') % 2 == 0]
    return ["\n\n".join(rng.sample(pool, rng.randint(9, 35))) for _ in range(count)]


@pytest.fixture(scope="module")
def default():
    return ray_summ.load()


def test_the_shipped_model_is_small():
    assert 1e6 < sum(path.stat().st_size for path in SHIPPED.iterdir()) <= 15e6


def test_the_main_point_of_each_article_is_in_its_summary(default):
    for point, summary in zip(
        ["barrier", "fines", "barley"], default.summarize(ARTICLES), strict=True
    ):
        assert point in summary.text.splitlines()[0]


@pytest.mark.parametrize("max_words", [25, 50, 80])
def test_each_sentence_is_a_whole_grounded_one_within_the_limit(max_words):
    texts = ARTICLES + shuffles(30)
    summaries = ray_summ.load(max_words=max_words).summarize(texts)
    for text, summary in zip(texts, summaries, strict=True):
        assert 0 < len(summary.text.split()) <= max_words
        assert list(summary.source_spans) == sorted(summary.source_spans)
        parts = [
            "".join(text[a:b] for a, b in summary.source_spans if start <= a and b <= end)
            for start, end in sentence_spans(text)
        ]
        for line, source in zip(summary.text.split("\n"), filter(None, parts), strict=True):
            assert line.lower().replace(" ", "") == source.lower().replace(" ", "")
            assert re.fullmatch(r'["A-Z0-9].*[.!]"?', line)
            assert not re.search(r" [,.]|  |,,|,\.", line)
            assert line.count('"') % 2 == 0


def test_a_pronoun_comes_only_after_the_sentence_that_it_refers_to(default):
    texts, seen = shuffles(120), 0
    for text, summary in zip(texts, default.summarize(texts), strict=True):
        spans = sentence_spans(text)
        kept = {
            i for i, (a, b) in enumerate(spans) for at, _ in summary.source_spans if a <= at < b
        }
        for index in kept - {0}:
            seen += 1
            if re.match(r"(It|She|They|Those) ", text[slice(*spans[index])]):
                assert index - 1 in kept
    assert seen > 100


def test_summaries_are_the_same_alone_as_in_a_batch(default):
    texts = shuffles(100)
    alone = [default.summarize([text])[0] for text in texts]
    assert sum(a == b for a, b in zip(alone, default.summarize(texts), strict=True)) >= 99


def test_the_end_of_a_long_document_is_read(default):
    chatter = "\n\n".join(f'"Is item {number} ready?"' for number in range(4000))
    (summary,) = default.summarize([f"{chatter}\n\n{ARTICLES[0]}"])
    assert "barrier" in summary.text
    assert summary.source_spans[0][0] > len(chatter)


def test_a_text_in_another_language_goes_to_a_method_that_can_read_it(default):
    german = "Die Stadt hat die alte Brücke am Montag für schwere Lastwagen gesperrt. " * 12
    summaries = default.summarize([RUSSIAN, ARTICLES[0], german, "大桥周一起禁止重型卡车通行。"])
    assert [s.method for s in summaries] == ["lexrank", "bottom-up", "lexrank", "lexrank"]
    assert all(summary.text for summary in summaries)


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(f"- buy item number {n} at the shop" for n in range(40)),
        "Is it late? " * 60,
        '"' + "We went home. " * 60,
        "One two three. " * 60,
    ],
)
def test_a_text_with_no_plain_statement_still_gets_its_first_lines(default, text):
    (summary,) = default.summarize([text])
    assert summary.error is None
    assert 0 < len(summary.text.split()) <= default.settings.max_words
    assert not text[: summary.source_spans[0][0]].strip("- ")


@pytest.mark.parametrize("text", ["1 2 3. " * 60, ". " * 200])
def test_a_text_with_no_words_has_a_summary_only_as_plain_text(default, text):
    assert "no prose" in default.summarize([text])[0].error
    (summary,) = ray_summ.load(text_format="plain").summarize([text])
    assert summary.error is None
    assert 0 < len(summary.text.split()) <= default.settings.max_words


def test_free_decoding_writes_known_words_and_copies_unknown_ones():
    text = ARTICLES[0].replace("barrier", "zorblatt")
    (summary,) = ray_summ.load(grounded=False).summarize([text])
    assert "zorblatt" in summary.text
    assert "<" not in summary.text


def test_the_selectors_phrases_are_source_text_within_the_limit():
    (summary,) = ray_summ.load("selector", unit="phrases", max_words=20).summarize(ARTICLES[:1])
    copied = "".join(ARTICLES[0][a:b] for a, b in summary.source_spans)
    assert "".join(summary.text.lower().split()) == "".join(copied.lower().split())
    assert 0 < len(summary.text.split()) <= 20


def test_an_explanation_shows_the_sentences_of_the_summary(default):
    explanation, (summary,) = default.explain(ARTICLES[0]), default.summarize(ARTICLES[:1])
    assert sorted(explanation.steps) == sorted(summary.text.split("\n"))
    assert np.sum(explanation.attention, 1) == pytest.approx(1, abs=1e-3)


@torch.inference_mode()
def test_the_rewards_add_up_to_the_expected_rouge_counted_word_by_word(default):
    documents = parse(ARTICLES[:1])
    selection = default.model.select(documents)
    decoding = GroundedSearch(default.model, documents, selection, default.settings)
    predictions, ngrams = decoding.predictions, selection.ngrams
    actions = Actions(documents, ngrams, decoding.candidates, selection.copied)
    rule, path, total = actions.expected_rouge(predictions), [1, actions.slots.shape[1] - 1, 0], 0
    for length, action in enumerate(path):
        step = Step(torch.zeros(1, 1, actions.slots.shape[1]), None)
        rule.apply(step, Beam(torch.tensor([[path[:length]]], dtype=torch.long), None))
        total += step.scores[0, 0, action].item()

    hits, words, used = 0, 0, []
    for start, end in (part for action in path[:2] for part in actions.compression(0, action).kept):
        for token in range(start, end):
            unigram, bigram = ("1", ngrams.unigrams[token]), ("2", ngrams.bigrams[token])
            hits += predictions.unigram[token] * predictions.again[token] ** used.count(unigram)
            used.append(unigram)
            if ngrams.previous[token] >= start:
                hits += predictions.bigram[token] * 0.05 ** used.count(bigram)
                used.append(bigram)
            words += ngrams.scored[token]
    assert total == pytest.approx(200 * hits / (words + predictions.reference_words[0]), rel=1e-3)


@torch.inference_mode()
def test_a_short_summary_has_few_candidates_and_the_lead_is_one(default):
    documents = parse([" ".join(f"Crews mended bridge {number} in May." for number in range(9))])
    selection = default.model.select(documents)
    # Each sentence is likelier than the one before it.
    rising = np.linspace(0.1, 0.5, len(documents.ids))
    predictions = replace(
        Predictions.of(selection), unigram=rising, again=0 * rising, bigram=rising
    )

    def passed(reference_words, max_words=100):
        settings = default.settings.model_copy(update={"max_words": max_words})
        expected = replace(predictions, reference_words=np.array([reference_words]))
        candidates = find_candidates(documents, selection.ngrams, expected, settings)
        return candidates.sentences[candidates.real].tolist()

    assert passed(1.5) == [0, 7, 8]
    assert passed(50) == list(range(9))
    assert passed(1.5, max_words=5) == list(range(9))


@torch.inference_mode()
def test_the_bonus_goes_to_the_sentence_under_the_headline(default):
    documents = parse([f"Barrier agreed\n\n{ARTICLES[0]}"])
    selection = default.model.select(documents)
    candidates = GroundedSearch(default.model, documents, selection, default.settings).candidates
    actions = Actions(documents, selection.ngrams, candidates, selection.copied)
    favoured = actions.lead_bonus().points[0, 0].numpy() > 0
    assert set(candidates.sentences[0, actions.slots[0, favoured]]) == {candidates.leads[0]} != {0}


@torch.inference_mode()
def test_sentences_that_cannot_be_taken_make_way_for_the_next_best(default):
    pairs = [f"Was it bridge {number}? He mended bridge {number} in May." for number in range(20)]
    documents = parse([" ".join([*pairs, "Crews mended the last of the bridges in June."])])
    selection = default.model.select(documents)
    falling = np.linspace(0.5, 0.1, len(documents.ids))
    predictions = replace(
        Predictions.of(selection), unigram=falling, again=0 * falling, bigram=falling
    )
    candidates = find_candidates(documents, selection.ngrams, predictions, default.settings)
    assert {
        candidates.sentences[0, compression.slot] for compression in candidates.compressions
    } == {40}


@pytest.mark.parametrize("switch", [gc.disable, gc.enable])
def test_the_garbage_collector_is_left_as_it_was(default, switch):
    switch()
    default.summarize(ARTICLES)
    enabled = gc.isenabled()
    gc.enable()
    assert enabled == (switch is gc.enable)


def test_a_cpu_without_avx_512_gives_the_float32_summaries():
    program = "import ray_summ, sys; print(ray_summ.load().summarize([sys.argv[1]])[0].text)"
    older = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": "avx2"}
    printed = subprocess.check_output([sys.executable, "-c", program, ARTICLES[0]], env=older)
    (expected,) = ray_summ.load(precision="float32").summarize(ARTICLES[:1])
    assert printed.decode().strip() == expected.text


@pytest.mark.parametrize(
    "sentence", ["The town pool will close for a month while its tank is mended.", "Is it late?"]
)
def test_a_repeated_sentence_is_said_once(default, sentence):
    (summary,) = default.summarize([f"{sentence} {sentence.upper()} " * 80])
    assert summary.text == sentence


@pytest.mark.parametrize("method", ["bottom-up", "lexrank"])
def test_a_sentence_that_shows_code_gives_way_to_others(method):
    first, rest = ARTICLES[0].split(".", 1)
    summarizer = ray_summ.load(method, max_words=60)
    plain, marked = summarizer.summarize([ARTICLES[0], f"{first} as {{a: 1}}.{rest}"])
    assert first[:30] in plain.text
    assert first[:30] not in marked.text
