"""A short training run of the default model, for the benchmarks that time or compare one."""

import tempfile
from collections.abc import Callable
from functools import partial

import torch
from harness import Corpus

from ray_summ.evaluation.scoring import alternatives
from ray_summ.methods import DEFAULT_METHOD, network_of, with_model
from ray_summ.neural.folder import ModelFolder
from ray_summ.neural.settings import TrainingSettings
from ray_summ.neural.training.examples import Example, usable
from ray_summ.neural.training.loop import Run, Trainer
from ray_summ.neural.weights import build_model, load_model
from ray_summ.storage.store import open_store


def train(
    corpus: Corpus, validation: Corpus, device: str, clock: Callable[[], float]
) -> tuple[float, list[float]]:
    """One epoch of the shipped model's recipe, from random weights: documents/s, and ROUGE."""
    shipped, network = ModelFolder.open(None), network_of(DEFAULT_METHOD)
    once = {"epochs": 1, "validate_every": len(corpus.texts) + 1}
    settings = TrainingSettings.parse(shipped.training["settings"] | once)
    examples, held_out = (_examples(part, settings) for part in (corpus, validation))
    torch.manual_seed(0)
    model = build_model(network, shipped.settings, load_model(shipped).vocabulary)
    with tempfile.TemporaryDirectory() as output:
        run = Run(
            network=network,
            settings=settings,
            output=open_store(output),
            rows=len(examples),
            validation=held_out,
            summarizer=partial(with_model, DEFAULT_METHOD, {"device": device}),
            say=lambda message: None,
            clock=clock,
        )
        progress = Trainer(run, model, torch.device(device)).fit(lambda epoch: examples)
    return progress.documents / progress.seconds, list(progress.history[-1]["rouge"].values())


def _examples(corpus: Corpus, settings: TrainingSettings) -> list[Example]:
    rows = zip(corpus.texts, map(alternatives, corpus.references), strict=True)
    return [example for row in rows if (example := usable(*row, settings.document_characters))]
