"""The systems that peers.py compares, and their runs as the work folder keeps them."""

import hashlib
import json
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from harness import Corpus, timed

import ray_summ
from ray_summ.evaluation import lead3
from ray_summ.summary import Summary
from ray_summ.text import Budget, parse

Summarize = Callable[[list[str]], list[Summary]]

_WORD_LIMITS = (40, 50, 60, 70, 80, 100, 150)


class Run(NamedTuple):
    summaries: list[str]
    seconds: float

    @classmethod
    def of(cls, summarize: Summarize, texts: list[str]) -> "Run":
        summaries, seconds = timed(summarize, texts)
        return cls([summary.text for summary in summaries], seconds)

    @property
    def rate(self) -> float:
        return len(self.summaries) / self.seconds


@dataclass(frozen=True)
class Work:
    folder: Path

    def kept(self, name: str, key: object, compute: Callable[[], Any], again: bool = False) -> Any:
        """The stored result for this name, key and version, computed if there is none."""
        digest = hashlib.sha256(json.dumps([ray_summ.__version__, key]).encode()).hexdigest()[:12]
        path = self.folder / f"{name}-{digest}.json"
        if again or not path.exists():
            print(f"Running {name}.", file=sys.stderr, flush=True)
            path.parent.mkdir(parents=True, exist_ok=True)
            partial = path.with_suffix(".partial")
            partial.write_text(json.dumps(compute()))
            partial.replace(path)
        return json.loads(path.read_text())


@dataclass(frozen=True)
class Ours:
    """Quick, and changing with the model, so it is run afresh each time."""

    name: str
    method: str | None
    """None is lead-3."""
    settings: dict[str, Any] = field(default_factory=dict)
    rows: int | None = None

    def load(self) -> Summarize:
        if self.method is None:
            return lambda texts: [Summary(text, (), self.name) for text in lead3(texts)]
        return ray_summ.load(self.method, **self.settings).summarize

    def run(self, work: Work, corpus: str, texts: list[str]) -> Run:
        summarize, texts = self.load(), texts[: self.rows]
        summarize(texts[:8])
        name = f"{corpus}/{self.name}"
        return Run(*work.kept(name, texts, lambda: Run.of(summarize, texts), again=True))


@dataclass(frozen=True)
class Peer:
    name: str
    model: str
    rows: int
    settings: dict[str, Any] = field(default_factory=dict)
    """Without `input_tokens` it reads the head of a text, as usual, and no selector helps it."""

    def load(self) -> Summarize:
        return _pretrained(self.model, **self.settings)

    def run(self, work: Work, corpus: str, texts: list[str]) -> Run:
        texts = texts[: self.rows]
        key = [self.model, self.settings, texts]
        return Run(*work.kept(f"{corpus}/{self.name}", key, lambda: Run.of(self.load(), texts)))

    def tuned(self, work: Work, validation: Corpus, min_lengths: list[int]) -> "Peer":
        """With the least length and the word limit that give the best ROUGE on `validation`."""
        scores = {}
        for least in min_lengths:
            settings = {"min_length": least, "max_words": max(_WORD_LIMITS)}
            trial = Peer(self.name, self.model, len(validation.texts), settings)
            summaries = trial.run(work, "validation", validation.texts).summaries
            for limit in _WORD_LIMITS:
                cut = [_first_lines(summary, limit) for summary in summaries]
                scores[least, limit] = validation.rouge(cut).sum()
        least, limit = max(scores, key=scores.__getitem__)
        return Peer(self.name, self.model, self.rows, {"min_length": least, "max_words": limit})


def _first_lines(summary: str, max_words: int) -> str:
    lines = summary.splitlines()
    totals = accumulate(len(line.split()) for line in lines)
    return "\n".join(line for line, total in zip(lines, totals, strict=True) if total <= max_words)


@cache
def _pretrained(model: str, **settings: Any) -> Summarize:
    from ray_summ.methods.prompted.postprocessing import to_summaries

    peer: Any = ray_summ.load("pretrained", model, engine="ctranslate2", num_beams=4, **settings)
    if "input_tokens" in settings:
        return peer.summarize
    budget = Budget(settings["max_words"])
    return lambda texts: to_summaries(parse(texts), peer.generate(texts), budget, model)
