"""Trains a grounding network, and writes it into the package.

    python jobs/train_grounding.py cuts DATA
    python jobs/train_grounding.py contexts DATA

DATA holds the corpora of jobs/mix_corpora.py. The labels are those in labels/. It needs the
`parser` and `pretrained` extras, and spaCy's en_core_web_lg.
"""

import argparse
import random
from pathlib import Path

from ray_summ.grounding import context_network, cut_network
from ray_summ.text.markup import Prose
from ray_summ.training.grounding import context_labels, contexts, cut_labels, cuts
from ray_summ.training.grounding.sources import prose_of
from ray_summ.training.settings import TrainingSettings

LABELS = Path(__file__).resolve().parents[1] / "labels"
HELD_OUT = 0.05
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
RECOMBINATIONS = 6
EMBEDDINGS = TrainingSettings(
    embeddings="sentence-transformers/all-MiniLM-L6-v2", vectors="en_core_web_lg"
)
# How many texts of each corpus may have a cue spliced in, and how much of each.
HOSTS = {"cnn": 3000, "issues": 500, "scitldr": 500, "design_docs": 300, "earnings_calls": 300}
HOST_CHARACTERS = 3000


def cut_material(data: Path, labelled: list[cut_labels.Labelled]) -> tuple[list, list, list[str]]:
    """The sentences to learn from, those held out, and those for the teacher to score."""
    rng = random.Random(0)
    shuffled, held = rng.sample(labelled, len(labelled)), int(HELD_OUT * len(labelled))
    texts = [
        text
        for name, count in SENTENCES.items()
        for text in cut_labels.sample_sentences(data / name, count, rng)
    ]
    written = [each.text for each in shuffled[held:] if each.written]
    heads = written + rng.sample(texts, 3 * len(written))
    texts += cut_labels.recombined(heads, written * RECOMBINATIONS, rng)
    return shuffled[held:], shuffled[:held], texts


def train_contexts(data: Path) -> None:
    rng = random.Random(0)
    kinds = {
        "excerpts": context_labels.read_excerpts(LABELS, data),
        "model-written texts": context_labels.read_written(LABELS),
    }
    step = round(1 / HELD_OUT)
    labelled = [text for texts in kinds.values() for at, text in enumerate(texts) if at % step]
    hosts = [
        context_labels.Marked(Prose(prose.text[:HOST_CHARACTERS]), [], judged=0)
        for name, count in HOSTS.items()
        for prose in rng.sample(list(prose_of(data / name).values()), count)
    ]
    held_out = {name: texts[::step] for name, texts in kinds.items()}
    splicer = context_labels.Splicer(LABELS, rng)
    contexts.train_contexts(labelled, held_out, hosts, splicer, EMBEDDINGS, context_network.WEIGHTS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network", choices=["cuts", "contexts"])
    parser.add_argument("data", type=Path)
    options = parser.parse_args()
    if options.network == "cuts":
        material = cut_material(options.data, cut_labels.read_labelled(LABELS, options.data))
        cuts.train_cuts(*material, cut_network.WEIGHTS)
    else:
        train_contexts(options.data)


if __name__ == "__main__":
    main()
