"""How many of a system's sentences their source entails."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
from systems import Run, Work

from ray_summ.text import parse

JUDGE = "facebook/bart-large-mnli"

_PREMISE_SENTENCES = 3


def verdicts(work: Work, name: str, texts: Sequence[str], run: Run) -> Counter[str]:
    """Counts the summaries' sentences as "repeated", "entailed" or "not entailed"."""
    claims = [
        claim
        for text, summary in zip(texts, run.summaries, strict=False)
        for claim in _claims(text, summary)
    ]
    new = [claim for claim in claims if claim]
    entailed = work.kept(f"entailment/{name}", [JUDGE, new], lambda: [_entails(*c) for c in new])
    counts = {"entailed": sum(entailed), "not entailed": len(new) - sum(entailed)}
    return Counter(counts, repeated=len(claims) - len(new))


def _claims(text: str, summary: str) -> Iterator[tuple[str, str] | None]:
    """Each summary sentence after the closest ones of its source; None if it repeats one."""
    document = parse([text])
    sentences = [text[slice(*document.sentence_span(s))] for s in document.sentences_of(0)]
    source, lines = _words(sentences), summary.splitlines()
    spread = Counter(word for words in source for word in set(words))
    for line, words in zip(lines, _words(lines), strict=True):
        # A word that few sentences have says most about which were meant.
        closeness = [sum(1 / spread[word] for word in sorted({*words} & {*own})) for own in source]
        closest = sorted(np.argsort(-np.array(closeness), kind="stable")[:_PREMISE_SENTENCES])
        yield None if words in source else (" ".join(sentences[s] for s in closest), line)


def _words(lines: list[str]) -> list[list[str]]:
    tokens = parse(lines)
    bounds = (tokens.text_tokens[row : row + 2] for row in range(len(lines)))
    return [list(filter(_is_word, tokens.forms_between(*bound))) for bound in bounds]


def _is_word(form: str) -> bool:
    return form[-1].isalnum()


def _entails(premise: str, hypothesis: str) -> bool:
    tokenizer, judge = _judge()
    pair = tokenizer(premise, hypothesis, truncation=True, max_length=1024, return_tensors="pt")
    return judge.config.id2label[int(judge(**pair).logits.argmax())] == "entailment"


@cache
def _judge() -> tuple[Any, Any]:
    from ray_summ.nn.devices import choose_device, choose_dtype
    from ray_summ.nn.hub import from_pretrained
    from ray_summ.system.memory import tune_memory

    tune_memory()
    dtype = choose_dtype("auto", choose_device("cpu"))
    judge = from_pretrained("AutoModelForSequenceClassification", JUDGE, dtype=dtype)
    return from_pretrained("AutoTokenizer", JUDGE), judge.requires_grad_(False)
