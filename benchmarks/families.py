"""Trains neural models on one core for a fixed CPU time, and scores them on test rows.

    python benchmarks/families.py DATA WORK NAME... [--rows N]

DATA holds cnndm/ and scitldr/, each with train/, validation/ and test/. Each NAME is a key in
benchmarks/experiments/*.yaml, where $WORK stands for WORK. Its model is kept in WORK/NAME, and
is not trained again.
"""

import argparse
import random
import re
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from string import Template
from typing import Any, Literal

import pyarrow as pa
import pyarrow.parquet as pq
import torch
import yaml
from pydantic import Field

from ray_summ import methods
from ray_summ.evaluation import MAIN_METRICS, F, lead3, rouge_array
from ray_summ.nn.model_folder import SHIPPED, ModelFolder
from ray_summ.settings import Settings
from ray_summ.storage import inputs
from ray_summ.summary import Summary
from ray_summ.training.examples import Example, count_vocabulary
from ray_summ.training.initial_model import first_model
from ray_summ.training.loop import Run, Trainer
from ray_summ.training.plan import Plan
from ray_summ.training.settings import TrainJob

VOCABULARY_ROWS = 8_000
HEADLINE_WORDS = 15
ONE_SMALL_VALIDATION = {"validate_every": 10**9, "validation_rows": 48}
HEADER = (
    "| experiment | CPU minutes | documents seen | ROUGE-1 / 2 / Lsum | baseline | words "
    "| documents/s/core |\n|---|---|---|---|---|---|---|"
)


class Experiment(Settings):
    method: str
    corpus: Literal["cnndm", "headlines", "scitldr"] = "cnndm"
    """headlines is cnndm's first sentences, each with its first highlight."""
    minutes: float = 0
    """CPU time for training steps. With 0, `start` is scored as it is."""
    start: str | None = None
    """The experiment whose model this one starts from, or `shipped`."""
    training_rows: int | None = None
    """Train on a random sample of this size."""
    config: dict[str, Any] = Field(default_factory=dict)
    """What the training job's --config would hold. Its `summarize` applies to scoring too."""
    score: dict[str, dict[str, Any]] = Field(default_factory=lambda: {"": {}})
    """A label and the method's settings for each row to print. `method` names another method."""
    faults: bool = False
    """Add a cell that counts what a generator gets wrong."""


def first_sentences(texts: list[str]) -> list[str]:
    return [lead.partition("\n")[0] for lead in lead3(texts)]


def first_words(texts: list[str]) -> list[str]:
    return [" ".join(text.split()[:HEADLINE_WORDS]) for text in texts]


BASELINES: dict[str, Callable[[list[str]], list[str]]] = {
    "cnndm": lead3,
    "headlines": first_words,
    "scitldr": first_sentences,
}


def read_experiments(work: Path) -> dict[str, Experiment]:
    entries = {}
    for path in sorted(Path(__file__).with_name("experiments").glob("*.yaml")):
        entries |= yaml.safe_load(Template(path.read_text()).substitute(WORK=work))
    return {name: Experiment.parse(values) for name, values in entries.items()}


def read_rows(uri: Path) -> list[Example]:
    table = pa.concat_tables(inputs.read_all(uri, ["text", "reference"]))
    rows = map(Example, inputs.texts(table["text"]), inputs.references(table["reference"]))
    return [row for row in rows if row.text.strip() and row.references]


def corpus_folder(corpus: str, data: Path, work: Path) -> Path:
    if corpus != "headlines":
        return data / corpus
    for split in ("train", "validation", "test"):
        if not (path := work / corpus / split / "part.parquet").exists():
            rows = read_rows(data / "cnndm" / split)
            columns = {
                "text": first_sentences([row.text for row in rows]),
                "reference": [row.references[0].partition("\n")[0] for row in rows],
            }
            path.parent.mkdir(parents=True, exist_ok=True)
            pq.write_table(pa.table(columns), path)
    return work / corpus


def train(experiment: Experiment, corpus: Path, output: Path, start: Path | None) -> None:
    """What jobs/train.py does, without Ray and by the process's own clock."""
    config = output.with_name(f"{output.name}.yaml")
    config.write_text(yaml.safe_dump(ONE_SMALL_VALIDATION | experiment.config))
    job = TrainJob(
        input=str(corpus / "train"),
        output=str(output),
        method=experiment.method,
        model=start and str(start),
        config=config,
    )
    plan = Plan.of(job, methods.trainable(job.method))
    plan.claim_output()

    def examples(split: str, most: int | None) -> list[Example]:
        table = pa.concat_tables(inputs.read_all(corpus / split, plan.reader.columns))
        order = random.Random(plan.settings.seed).sample(range(len(table)), len(table))
        return plan.reader.examples(table.take(order[:most]))

    rows = examples("train", experiment.training_rows)
    run = Run(
        network=plan.method.network,
        settings=plan.settings,
        objective=plan.objective,
        output=plan.output,
        rows=len(rows),
        validation=examples("validation", plan.settings.validation_rows),
        summarizer=partial(methods.with_model, job.method, plan.settings.summarize),
        max_seconds=experiment.minutes * 60,
        say=partial(print, file=sys.stderr),
        clock=time.process_time,
    )
    model = first_model(plan, partial(count_vocabulary, rows[:VOCABULARY_ROWS]))
    Trainer(run, model, torch.device("cpu")).fit(
        lambda epoch: random.Random(epoch).sample(rows, len(rows))
    )


def faults(results: list[Summary], method: str) -> str:
    texts = [re.findall(r"<unknown>|\w+", result.text.lower()) for result in results]
    trigrams = [list(zip(words, words[1:], words[2:], strict=False)) for words in texts]
    unknown = sum(words.count("<unknown>") for words in texts) / max(sum(map(len, texts)), 1)
    repeated = sum(len(own) - len(set(own)) for own in trigrams) / max(sum(map(len, trigrams)), 1)
    return (
        f"{unknown:.1%} unknown words, {repeated:.1%} repeated trigrams, {texts.count([])} empty, "
        f"{sum(result.method != method for result in results)} by the fallback"
    )


def score(name: str, experiment: Experiment, model: Path, rows: list[Example]) -> None:
    texts, references = [row.text for row in rows], [row.references for row in rows]

    def rouge(summaries: list[str]) -> str:
        scores = rouge_array(summaries, references, metrics=MAIN_METRICS)
        return " / ".join(f"{value:.1f}" for value in scores[:, :, F].mean(0))

    seen = ModelFolder.open(str(model)).training["documents"] if experiment.minutes else 0
    baseline = rouge(BASELINES[experiment.corpus](texts))
    for label, own in experiment.score.items():
        settings = {"method": experiment.method, **experiment.config.get("summarize", {}), **own}
        summarizer = methods.load(model=str(model), device="cpu", **settings)
        started = time.process_time()
        results = summarizer.summarize(texts)
        summaries = [summary.text for summary in results]
        rate = len(texts) / (time.process_time() - started)
        words = sum(len(summary.split()) for summary in summaries) / len(texts)
        cells = [f"{name} {label}".strip(), f"{experiment.minutes:g}", f"{seen:,}"]
        cells += [rouge(summaries), baseline, f"{words:.0f}", f"{rate:,.0f}"]
        cells += [faults(results, summarizer.name)] if experiment.faults else []
        print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("names", nargs="+")
    parser.add_argument("--rows", type=int, default=400, help="spread evenly over the split")
    parser.add_argument("--split", default="test", choices=["test", "validation"])
    options = parser.parse_args()
    work = options.work.resolve()
    experiments = read_experiments(work)
    if unknown := set(options.names) - set(experiments):
        parser.error(f"no experiment {min(unknown)}. There are: {', '.join(experiments)}")
    work.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(1)
    print(HEADER)
    for name in options.names:
        experiment = experiments[name]
        corpus = corpus_folder(experiment.corpus, options.data, work)
        start = SHIPPED if experiment.start == "shipped" else None
        start = start or (work / experiment.start if experiment.start else None)
        model = work / name if experiment.minutes or not start else start
        if experiment.minutes and not (model / "model.json").exists():
            train(experiment, corpus, model, start)
        rows = read_rows(corpus / options.split)
        count = min(options.rows, len(rows))
        score(name, experiment, model, [rows[at * len(rows) // count] for at in range(count)])


if __name__ == "__main__":
    main()
