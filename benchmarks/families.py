"""Trains neural models on one core for a fixed CPU time, and scores them on test rows.

    python benchmarks/families.py DATA WORK NAME... [--rows N]

DATA holds cnndm/ and scitldr/, each with train/, validation/ and test/. Each NAME is a key in
benchmarks/experiments/SECTION.yaml, where $WORK stands for WORK, and its rows go to that section of
the page. Its model is kept in WORK/NAME, and is not trained again.
"""

import argparse
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from string import Template
from typing import Any, Literal

import pyarrow as pa
import results
import torch
import yaml
from harness import ROUGE, SPEED, Corpus, figure, first_words, mean_scores, timed
from pydantic import Field
from training import Recipe, write_split

from ray_summ import methods
from ray_summ.evaluation import lead3
from ray_summ.nn.model_folder import SHIPPED, ModelFolder
from ray_summ.storage import inputs

COLUMNS = ["CPU minutes", "documents seen", ROUGE, SPEED, "published"]
FAULTS = ["without the search's rules", "unknown words", "repeated trigrams"]


class Experiment(Recipe):
    """Without `minutes`, `start` is scored as it is. The config's `summarize` applies to that."""

    section: str
    corpus: Literal["cnndm", "headlines", "scitldr"] = "cnndm"
    """headlines is cnndm's first sentences, each with its first highlight."""
    start: str | None = None
    """The experiment whose model this one starts from, or `shipped`."""
    score: dict[str, dict[str, Any]] = Field(default_factory=lambda: {"": {}})
    """A label and the method's settings for each row. `method` names another method."""
    published: dict[str, str] = Field(default_factory=dict)
    """A paper's scores, by the label of the row that they stand beside."""


def first_sentences(texts: list[str]) -> list[str]:
    return [lead.partition("\n")[0] for lead in lead3(texts)]


BASELINES: dict[str, tuple[str, Callable[[list[str]], list[str]]]] = {
    "cnndm": ("lead-3", lead3),
    "headlines": ("the first 15 words", partial(first_words, count=15)),
    "scitldr": ("the first sentence", first_sentences),
}


def read_experiments(work: Path) -> dict[str, Experiment]:
    experiments = {}
    for path in sorted(Path(__file__).with_name("experiments").glob("*.yaml")):
        entries = yaml.safe_load(Template(path.read_text()).substitute(WORK=work))
        for name, values in entries.items():
            experiments[name] = Experiment.parse(values | {"section": path.stem})
    return experiments


def read_rows(uri: Path, most: int | None = None) -> Corpus:
    """Spread evenly over the rows that have a text and a reference."""
    table = pa.concat_tables(inputs.read_all(uri, ["text", "reference"]))
    pairs = zip(inputs.texts(table["text"]), inputs.references(table["reference"]), strict=True)
    rows = [(text, references) for text, references in pairs if text.strip() and references]
    count = min(most or len(rows), len(rows))
    rows = [rows[at * len(rows) // count] for at in range(count)]
    return Corpus([text for text, _ in rows], [references for _, references in rows])


def corpus_folder(corpus: str, data: Path, work: Path) -> Path:
    if corpus != "headlines":
        return data / corpus
    for split in ("train", "validation", "test"):
        if not (work / corpus / split / "part.parquet").exists():
            news = read_rows(data / "cnndm" / split)
            highlights = [references[0].partition("\n")[0] for references in news.references]
            write_split(work / corpus / split, first_sentences(news.texts), highlights)
    return work / corpus


def trained_model(name: str, experiment: Experiment, corpus: Path, work: Path) -> Path:
    start = SHIPPED if experiment.start == "shipped" else None
    start = start or (work / experiment.start if experiment.start else None)
    if start and not experiment.minutes:
        return start
    if not (work / name / "model.json").exists():
        experiment.train(corpus, work / name, start)
    return work / name


def faults(summaries: list[str]) -> list[str]:
    texts = [re.findall(r"<unknown>|\w+", summary.lower()) for summary in summaries]
    trigrams = [list(zip(words, words[1:], words[2:], strict=False)) for words in texts]
    unknown = sum(words.count("<unknown>") for words in texts) / max(sum(map(len, texts)), 1)
    repeated = sum(len(own) - len(set(own)) for own in trigrams) / max(sum(map(len, trigrams)), 1)
    return [f"{unknown:.1%}", f"{repeated:.1%}"]


def score(
    name: str, experiment: Experiment, model: Path, sample: Corpus, title: str
) -> list[results.Table]:
    baseline, summarize = BASELINES[experiment.corpus]
    rows = [[baseline, "", "", mean_scores(sample.rouge(summarize(sample.texts))), "", ""]]
    budget, faulty = ["", ""], []
    if experiment.minutes:
        seen = ModelFolder.open(str(model)).training["documents"]
        budget = [f"{'+ ' if experiment.start else ''}{experiment.minutes:g}", f"{seen:,}"]
    for label, own in experiment.score.items():
        settings = {"method": experiment.method, **experiment.config.get("summarize", {}), **own}
        summarizer = methods.load(model=str(model), device="cpu", **settings)
        written, seconds = timed(summarizer.summarize, sample.texts)
        if others := sum(summary.method != summarizer.name for summary in written):
            print(f"{name} left {others} texts to the fallback.")
        summaries, row = [summary.text for summary in written], f"`{name}` {label}".strip()
        measured = mean_scores(sample.rouge(summaries)), figure(len(summaries) / seconds)
        rows.append([row, *budget, *measured, experiment.published.get(label, "")])
        budget = ["", ""]  # The other rows use the same model.
        faulty += [[f"`{name}`", *faults(summaries)]] if own.get("show_unknown") else []
    return [results.Table([title, *COLUMNS], rows), results.Table(FAULTS, faulty)]


def run(name: str, experiment: Experiment, options: argparse.Namespace) -> None:
    work = options.work.resolve()
    corpus = corpus_folder(experiment.corpus, options.data, work)
    model = trained_model(name, experiment, corpus, work)
    if experiment.score:
        sample = read_rows(corpus / options.split, options.rows)
        title = results.sample_name(corpus / options.split, len(sample.texts))
        tables = score(name, experiment, model, sample, title)
        results.record(options, experiment.section, tables, partial=True)


def main() -> None:
    parser = results.parser(__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("names", nargs="+")
    parser.add_argument("--rows", type=int, default=400, help="spread evenly over the split")
    parser.add_argument("--split", default="test", choices=["test", "validation"])
    options = parser.parse_args()
    experiments = read_experiments(options.work.resolve())
    if unknown := set(options.names) - set(experiments):
        parser.error(f"no experiment {min(unknown)}. There are: {', '.join(experiments)}")
    options.work.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(1)
    for name in options.names:
        run(name, experiments[name], options)


if __name__ == "__main__":
    main()
