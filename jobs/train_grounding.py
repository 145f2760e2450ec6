"""Trains a grounding network, and writes it into the package.

    python jobs/train_grounding.py cuts DATA
    python jobs/train_grounding.py contexts DATA

DATA holds the corpora of jobs/mix_corpora.py. The labels are those in labels/. It needs the
`parser` and `pretrained` extras, and spaCy's en_core_web_lg.
"""

import argparse
import random
from pathlib import Path
from typing import TypeVar

from ray_summ.grounding import context_network, cut_network
from ray_summ.text.markup import Prose
from ray_summ.training.grounding import context_labels, contexts, cut_labels, cuts
from ray_summ.training.grounding.sources import prose_of
from ray_summ.training.settings import TrainingSettings

LABELS = Path(__file__).resolve().parents[1] / "labels"
HOLD_OUT_EVERY = 20
# How many sentences of each corpus the teacher scores, at most.
SENTENCES = {
    "cnn": 66_000,
    "cnndm": 15_000,
    "scitldr": 3_000,
    "compressions": 3_000,
    "issues": 7_000,
    "design_docs": 4_000,
    "papers": 3_000,
    "earnings_calls": 4_000,
    "judgments": 3_000,
    "meetings": 4_000,
    "clinic_talks": 2_000,
    "reviews": 1_000,
    "stories": 2_000,
}
EMBEDDINGS = TrainingSettings(
    embeddings="sentence-transformers/all-MiniLM-L6-v2", vectors="en_core_web_lg"
)
# How many texts of each corpus may have a cue spliced in, and how much of each.
HOSTS = {"cnn": 3000, "issues": 500, "scitldr": 500, "design_docs": 300, "earnings_calls": 300}
HOST_CHARACTERS = 3000

T = TypeVar("T")


def split(rows: list[T]) -> tuple[list[T], list[T]]:
    """Those to learn from, and those held out."""
    return [row for at, row in enumerate(rows) if at % HOLD_OUT_EVERY], rows[::HOLD_OUT_EVERY]


def train_cuts(data: Path) -> None:
    rng = random.Random(0)
    unlabelled = [
        text
        for name, count in SENTENCES.items()
        for text in cut_labels.sample_sentences(data / name, count, rng)
    ]
    cuts.train_cuts(*split(cut_labels.read_labelled(LABELS, data)), unlabelled, cut_network.WEIGHTS)


def train_contexts(data: Path) -> None:
    rng = random.Random(0)
    excerpts, held_excerpts = split(context_labels.read_excerpts(LABELS, data))
    traps, held_traps = split(context_labels.read_written(LABELS, "earlier", "later"))
    ordinary = context_labels.from_marks(context_labels.read_written(LABELS, "ordinary"), 0.5)
    hosts = [
        context_labels.Marked(Prose(prose.text[:HOST_CHARACTERS]), [], judged=0)
        for name, count in HOSTS.items()
        for prose in rng.sample(list(prose_of(data / name).values()), count)
    ]
    held_out = {"excerpts": held_excerpts, "traps": context_labels.from_marks(held_traps, 0)}
    splicer = context_labels.Splicer(LABELS, rng)
    material = excerpts + ordinary, traps, held_out, hosts, splicer
    contexts.train_contexts(*material, EMBEDDINGS, context_network.WEIGHTS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network", choices=["cuts", "contexts"])
    parser.add_argument("data", type=Path)
    options = parser.parse_args()
    (train_cuts if options.network == "cuts" else train_contexts)(options.data)


if __name__ == "__main__":
    main()
