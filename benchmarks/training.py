"""Training as jobs/train.py does it, but in this process. The tests use it too."""

import random
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.parquet as pq
import torch
import yaml
from pydantic import Field

from ray_summ import methods
from ray_summ.nn.model_folder import ModelFolder
from ray_summ.nn.weights import save_model
from ray_summ.settings import Settings
from ray_summ.storage import inputs
from ray_summ.storage.locations import open_store
from ray_summ.training.examples import Example, count_vocabulary
from ray_summ.training.initial_model import first_model
from ray_summ.training.loop import Run, Trainer
from ray_summ.training.plan import Plan
from ray_summ.training.schedule import Progress
from ray_summ.training.settings import TrainingSettings, TrainJob

if TYPE_CHECKING:
    from harness import Corpus

VOCABULARY_ROWS = 8_000
ONE_SMALL_VALIDATION = {"validate_every": 10**9, "validation_rows": 48}


class Recipe(Settings):
    method: str
    minutes: float | None = None
    """The most time for training steps."""
    training_rows: int | None = None
    """Train on a random sample of this size."""
    config: dict[str, Any] = Field(default_factory=dict)
    """What the training job's --config would hold."""
    fine_tuning: bool = False
    """Keep the starting model unless the new one validates as well, as the job does."""

    def train(
        self,
        corpus: Path,
        output: Path,
        start: Path | str | None,
        device: str = "cpu",
        clock: Callable[[], float] = time.process_time,
    ) -> Progress:
        """On the folders train and validation of `corpus`."""
        plan = self._plan(corpus, output, start)
        rows = _examples(plan, corpus / "train", self.training_rows)
        run = Run(
            network=plan.method.network,
            settings=plan.settings,
            objective=plan.objective,
            output=plan.output,
            rows=len(rows),
            validation=_examples(plan, corpus / "validation", plan.settings.validation_rows),
            summarizer=partial(plan.method.summarizer, plan.settings.summarize),
            max_seconds=self.minutes and self.minutes * 60,
            fine_tuning=self.fine_tuning,
            say=partial(print, file=sys.stderr),
            clock=clock,
        )
        model = first_model(plan, partial(count_vocabulary, rows[:VOCABULARY_ROWS]))
        return Trainer(run, model, torch.device(device)).fit(
            lambda epoch: random.Random(epoch).sample(rows, len(rows))
        )

    def _plan(self, corpus: Path, output: Path, start: Path | str | None) -> Plan:
        config = output.with_name(f"{output.name}.yaml")
        config.write_text(yaml.safe_dump(ONE_SMALL_VALIDATION | self.config))
        job = TrainJob(
            input=str(corpus / "train"),
            output=str(output),
            method=self.method,
            model=start and str(start),
            config=config,
        )
        plan = Plan.of(job, methods.trainable(job.method))
        plan.claim_output()
        return plan


def train(
    corpus: "Corpus", validation: "Corpus", device: str, clock: Callable[[], float]
) -> tuple[float, list[float]]:
    """One epoch of the shipped model's recipe, from random weights: documents/s, and ROUGE."""
    shipped = ModelFolder.open(None)
    kept = TrainingSettings.model_fields.keys() - {"embeddings", "vectors", "model"}
    config = {key: value for key, value in shipped.training["settings"].items() if key in kept}
    once = {"epochs": 1, "validation_rows": len(validation.texts), "summarize": {"device": device}}
    recipe = Recipe(method=methods.DEFAULT_METHOD, config=config | once)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for split, rows in {"train": corpus, "validation": validation}.items():
            write_split(folder / split, rows.texts, rows.references)
        _save_untrained(shipped, folder / "start")
        progress = recipe.train(folder, folder / "model", folder / "start", device, clock)
    return progress.documents / progress.seconds, list(progress.history[-1]["rouge"].values())


def write_split(folder: Path, texts: list[str], references: list[Any]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table({"text": texts, "reference": references}), folder / "part.parquet")


def _save_untrained(like: ModelFolder, folder: Path) -> None:
    trained = methods.load_network(like)
    torch.manual_seed(0)
    model = type(trained).build(like.settings, trained.vocabulary)
    save_model(open_store(str(folder)), like.network, model, {})


def _examples(plan: Plan, folder: Path, most: int | None) -> list[Example]:
    table = pa.concat_tables(inputs.read_all(folder, plan.reader.columns))
    order = random.Random(plan.settings.seed).sample(range(len(table)), len(table))
    return plan.reader.examples(table.take(order[:most]))
