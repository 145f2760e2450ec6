"""A short training run of the default model, for the benchmarks that time or compare one."""

import tempfile
from collections.abc import Callable
from functools import partial

import pyarrow as pa
import torch
from harness import Corpus

from ray_summ.methods import DEFAULT_METHOD, load_network, trainable, with_model
from ray_summ.nn.model_folder import ModelFolder
from ray_summ.settings import Settings
from ray_summ.storage.locations import open_store
from ray_summ.training.corpus import ExampleReader
from ray_summ.training.examples import Example
from ray_summ.training.loop import Run, Trainer
from ray_summ.training.objectives.references import References
from ray_summ.training.settings import TrainingSettings


def train(
    corpus: Corpus, validation: Corpus, device: str, clock: Callable[[], float]
) -> tuple[float, list[float]]:
    """One epoch of the shipped model's recipe, from random weights: documents/s, and ROUGE."""
    shipped, method = ModelFolder.open(None), trainable(DEFAULT_METHOD)
    once = {"epochs": 1, "validate_every": len(corpus.texts) + 1}
    recipe = shipped.training["settings"] | once
    settings = TrainingSettings.parse({key: recipe[key] for key in TrainingSettings.model_fields})
    examples, held_out = (_examples(part, settings) for part in (corpus, validation))
    torch.manual_seed(0)
    model = method.network_class.build(shipped.settings, load_network(shipped).vocabulary)
    with tempfile.TemporaryDirectory() as output:
        run = Run(
            network=method.network,
            settings=settings,
            objective=References(Settings()),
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
    table = pa.table({"text": corpus.texts, "reference": corpus.references})
    reader = ExampleReader(
        References(Settings()), "text", "reference", settings.document_characters
    )
    return reader.examples(table)
