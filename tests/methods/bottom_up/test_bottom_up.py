"""The shipped model, on the model-written examples and on shuffles of their sentences."""

import gc
import os
import random
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml

import ray_summ
from ray_summ.decoding.beam import Beam, Step
from ray_summ.grounding import context_network, cut_network
from ray_summ.grounding.context import NONE, Context
from ray_summ.methods.bottom_up.actions import Actions
from ray_summ.methods.bottom_up.grounded_search import GroundedSearch
from ray_summ.nn.model_folder import SHIPPED
from ray_summ.text import count_words, parse
from tests import tiny

EXAMPLES = {path.stem: path.read_text() for path in sorted(Path("examples").glob("*.txt"))}
RUSSIAN = EXAMPLES.pop("night-train")
ARTICLES = list(EXAMPLES.values())
STORIES = yaml.safe_load(Path(__file__).with_name("news.yaml").read_text())
NEWS = "\n\n".join(story["text"] for story in STORIES)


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


def test_the_shipped_models_are_small():
    files = [*SHIPPED.iterdir(), context_network.WEIGHTS, cut_network.WEIGHTS]
    assert 1e6 < sum(path.stat().st_size for path in files) <= 20e6


def test_the_main_point_of_each_article_is_in_its_summary(default):
    for point, summary in zip(
        ["barrier", "fines", "barley"], default.summarize(ARTICLES), strict=True
    ):
        assert point in summary.text.splitlines()[0]


@pytest.mark.parametrize("max_words", [30, 50, 80])
def test_each_sentence_is_a_whole_grounded_one_within_the_limit(max_words):
    texts = ARTICLES + shuffles(15)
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


@pytest.mark.parametrize("method", ["bottom-up", "selector", "lead", "lexrank", "extract-compress"])
def test_a_sentence_comes_only_with_those_that_it_needs(method):
    texts, needed = shuffles(20), 0
    context = Context(parse(texts))
    documents = context.documents
    for row, summary in enumerate(ray_summ.load(method, max_words=100).summarize(texts)):
        kept = {
            sentence
            for sentence in documents.sentences_of(row)
            for start, end in [documents.sentence_span(sentence)]
            if any(a < end and start < b for a, b in summary.source_spans)
        }
        needs = set(context.needs[sorted(kept)].flat) - {NONE}
        assert needs <= kept
        needed += len(needs)
    assert needed


@pytest.mark.parametrize("max_words", [None, 10, 250])
def test_summaries_are_the_same_alone_as_in_a_batch(max_words):
    summarizer = ray_summ.load(max_words=max_words, precision="float32")
    texts = [*shuffles(8), RUSSIAN, "Is it late? " * 99]
    alone = [summarizer.summarize([text])[0] for text in texts]
    pairs = zip(alone, summarizer.summarize(texts), strict=True)
    same = [(a.confidence, b.confidence) for a, b in pairs if a.source_spans == b.source_spans]
    assert len(same) >= len(texts) - 1  # Rounding may break a tie the other way.
    assert all(a == pytest.approx(b, abs=1e-3) for a, b in same)


@pytest.mark.parametrize("max_words", [1, 5, 10])
@pytest.mark.parametrize("method", ["bottom-up", "selector", "lead", "lexrank", "compress"])
def test_prose_gets_its_own_words_at_any_limit(method, max_words):
    texts = [*ARTICLES, RUSSIAN, "大桥周一起禁止重型卡车通行。" * 3, *shuffles(4)]
    summaries = ray_summ.load(method, max_words=max_words).summarize(texts)
    for text, summary in zip(texts, summaries, strict=True):
        assert 0 < count_words([summary.text])[0] <= max_words
        copied = "".join(text[start:end] for start, end in summary.source_spans)
        assert "".join(copied.lower().split()) == "".join(summary.text.rstrip("…").lower().split())


@pytest.mark.parametrize(("max_words", "most"), [(None, 1), (None, 3), (400, 2)])
@torch.inference_mode()
def test_the_search_itself_keeps_to_max_sentences(max_words, most):
    summarizer = ray_summ.load(max_words=max_words, max_sentences=most)
    search = GroundedSearch(summarizer.model, parse([*shuffles(6), NEWS]), summarizer.settings)
    counts = [len(lines) for lines in search.choose()]
    assert 1 <= min(counts) <= max(counts) <= most


@pytest.mark.parametrize("max_words", [60, 200, 500])
def test_a_limit_is_mostly_filled_and_a_long_summary_covers_the_text(max_words):
    (summary,) = ray_summ.load(max_words=max_words).summarize([NEWS])
    assert 0.7 * max_words <= len(summary.text.split()) <= max_words
    assert len(set(lines := summary.text.split("\n"))) == len(lines)
    if max_words == 500:
        assert {3 * start // len(NEWS) for start, _ in summary.source_spans} == {0, 1, 2}


def test_an_article_gets_more_confidence_than_a_text_with_no_statement(default):
    article, chatter, short = default.summarize([ARTICLES[0], "Is it late? " * 60, "Rain fell."])
    assert 0 <= chatter.confidence < article.confidence < short.confidence == 1


def test_the_end_of_a_long_document_is_read(default):
    chatter = "\n\n".join(f'"Is item {number} ready?"' for number in range(4000))
    (summary,) = default.summarize([f"{chatter}\n\n{ARTICLES[0]}"])
    assert "barrier" in summary.text
    assert summary.source_spans[0][0] > len(chatter)


def test_a_general_model_keeps_texts_in_other_languages(default):
    german = "Die Stadt hat die alte Brücke am Montag für schwere Lastwagen gesperrt. " * 12
    summaries = default.summarize([RUSSIAN, german, "大桥周一起禁止重型卡车通行。" * 30])
    assert [summary.method for summary in summaries] == ["bottom-up"] * 3
    assert all(summary.text for summary in summaries)


def test_any_other_model_hands_them_to_lexrank_with_its_limits():
    summarizer = ray_summ.load(model="tests/nn/stored/format-3", max_sentences=1)
    summaries = summarizer.summarize([RUSSIAN, tiny.warnings(1)[0].text])
    assert [summary.method for summary in summaries] == ["lexrank", "bottom-up"]
    assert [len(summary.text.splitlines()) for summary in summaries] == [1, 1]


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(f"- buy item number {n} at the shop" for n in range(40)),
        "Is it late? " * 60,
        '"' + "We went home. " * 60,
        "One two three. " * 60,
    ],
)
def test_a_text_with_no_plain_statement_still_gets_a_summary(default, text):
    (summary,) = default.summarize([text])
    assert summary.error is None
    assert 0 < len(summary.text.split()) <= default.settings.whole_words


@pytest.mark.parametrize("text", ["1 2 3. " * 60, ". " * 200])
def test_a_text_with_no_words_has_a_summary_only_as_plain_text(default, text):
    assert "no prose" in default.summarize([text])[0].error
    (summary,) = ray_summ.load(text_format="plain").summarize([text])
    assert summary.error is None
    assert 0 < len(summary.text.split()) <= default.settings.whole_words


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


def test_an_explanation_shows_the_words_of_the_first_line(default):
    explanation, (summary,) = default.explain(ARTICLES[0]), default.summarize(ARTICLES[:1])
    written, line = "".join(explanation.steps), summary.text.split("\n")[0]
    assert re.sub(r"\W", "", written).lower() == re.sub(r"\W", "", line).lower()
    assert np.sum(explanation.attention, 1) == pytest.approx(1, abs=1e-3)


@torch.inference_mode()
def test_the_rewards_add_up_to_the_expected_rouge_counted_word_by_word(default):
    documents = parse(ARTICLES[:1])
    search = GroundedSearch(default.model, documents, default.settings)
    predictions, ngrams, (passages,) = search.predictions, search.selection.ngrams, search.passages
    actions = Actions(search.context, ngrams, search.parts, [passages], search.selection.copied)
    rule, path, total = actions.expected_rouge(), [1, len(passages), 0], 0
    for length, action in enumerate(path):
        step = Step(torch.zeros(1, 1, len(passages) + 1), None)
        rule.apply(step, Beam(torch.tensor([[path[:length]]], dtype=torch.long), None))
        total += step.scores[0, 0, action].item()

    hits, words, used = 0, 0, []
    for start, end in (part for line in passages[0] + passages[-1] for part in line.kept):
        for token in range(start, end):
            unigram, bigram = ("1", ngrams.unigrams[token]), ("2", ngrams.bigrams[token])
            hits += predictions.unigram[token] * predictions.again[token] ** used.count(unigram)
            used.append(unigram)
            if ngrams.previous[token] >= start:
                hits += predictions.bigram[token] * 0.05 ** used.count(bigram)
                used.append(bigram)
            words += ngrams.scored[token]
    assert total == pytest.approx(200 * hits / (words + predictions.reference_words[0]), rel=1e-3)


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
    assert summary.text.lower() == sentence.lower()


@pytest.mark.parametrize("method", ["bottom-up", "lexrank"])
def test_a_sentence_that_shows_code_gives_way_to_others(method):
    first, rest = ARTICLES[0].split(".", 1)
    summarizer = ray_summ.load(method, max_words=60)
    plain, marked = summarizer.summarize([ARTICLES[0], f"{first} as {{a: 1}}.{rest}"])
    assert first[:30] in plain.text
    assert first[:30] not in marked.text
