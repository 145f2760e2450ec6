"""The training loop: data-parallel when torch.distributed is initialised. It needs no Ray.

What is learnt, and how a model is judged, is up to the run's `Objective`.

The workers cannot disagree on what to do next. They start from the first worker's `Progress`,
change it only by values that all of them got from `Ranks`, and decide by it alone. Nothing that one
worker sees, such as its batch's size, its clock or a storage error, takes effect before it is
shared. Only the first worker uses the output folder.
"""

import copy
import random
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import fmean
from typing import Any

import torch
from torch import Tensor, nn

from ray_summ.errors import UserError
from ray_summ.nn.devices import choose_dtype
from ray_summ.nn.model import Model
from ray_summ.nn.model_folder import INDEX, ModelFolder
from ray_summ.nn.weights import load_model, save_model
from ray_summ.storage.store import Store
from ray_summ.summarizer import Summarizer
from ray_summ.system.memory import tune_memory
from ray_summ.training import validation
from ray_summ.training.checkpoint import read_checkpoint, restore, save_checkpoint
from ray_summ.training.distributed import Ranks
from ray_summ.training.examples import Batch, Example, batches
from ray_summ.training.objectives.base import Objective, Scores
from ray_summ.training.optimizers import build_optimizers
from ray_summ.training.schedule import Progress, Schedule, Status
from ray_summ.training.settings import TrainingSettings, as_config
from ray_summ.training.validation import total
from ray_summ.training.weight_tuning import tune_folder

_CHECKPOINT_SECONDS = 120


@dataclass(frozen=True)
class Run:
    """What all workers are told."""

    network: str
    settings: TrainingSettings
    objective: Objective
    output: Store
    rows: int
    """Training examples in an epoch, over all workers."""
    validation: Sequence[Example]
    summarizer: Callable[[Model], Summarizer]
    max_seconds: float | None = None
    fine_tuning: bool = False
    """The model starts trained. It is scored first, and no worse one takes its place."""
    say: Callable[[str], Any] = print
    show: Callable[[Status], Any] = lambda status: None
    clock: Callable[[], float] = time.monotonic


class Trainer:
    def __init__(
        self, run: Run, model: Model, device: torch.device, ranks: Ranks | None = None
    ) -> None:
        self.run, self.settings, self.device = run, run.settings, device
        self.ranks = ranks or Ranks()
        self.schedule = Schedule(run.settings, run.rows, run.max_seconds)
        # Copied now, because a checkpoint replaces the weights.
        self.starting_model = copy.deepcopy(model) if run.fine_tuning else None
        self.start: Scores = {}
        self.rows = validation.digest(run.validation)
        # The record of the folder's model, with its scores on these rows.
        self.kept: dict[str, Any] | None = None
        self.model = model.to(device).train()
        tune_memory()
        if self.settings.freeze_embeddings:
            for table in model.word_tables():
                table.requires_grad_(False)
        self.objective = run.objective
        torch.manual_seed(self.settings.seed)
        auxiliary = self.objective.prepare(model, run.summarizer(copy.deepcopy(model)))
        self.auxiliary = (nn.Module() if auxiliary is None else auxiliary).to(device).train()
        self.optimizers = build_optimizers(model, self.settings, self.auxiliary)
        saved = self.ranks.on_first(read_checkpoint, run.output, model)
        self.progress = (
            restore(saved, model, self.auxiliary, self.optimizers) if saved else Progress()
        )
        self.total_loss = self.ranks.averaging(_TotalLoss(model, self.auxiliary, self.objective))
        seed = hash((self.settings.seed, self.ranks.rank, self.progress.steps)) % 2**32
        torch.manual_seed(seed)
        self.rng = random.Random(seed)
        self.losses: list[float] = []
        self.saved_at = self.progress.seconds

    def fit(self, examples: Callable[[int], Iterable[Example]]) -> Progress:
        """`examples(epoch)` gives this worker's share. An epoch ends with the shortest share."""
        self._begin()
        began = self.run.clock() - self.progress.seconds
        while not (reason := self.schedule.reason_to_stop(self.progress)):
            self._epoch(examples(self.progress.epoch), began)
        if self.progress.unvalidated:
            self._validate()
        self._checkpoint()
        self._say(f"Stopped: {reason}.")
        if self.ranks.rank == 0:  # The others are done, and wait for nothing.
            self._finish()
        return self.progress

    def _begin(self) -> None:
        if self.progress.steps:
            self._say(f"Resuming after {self.progress.documents:,} documents.")
        else:  # From here on the folder is this run's, and it has proved writable.
            self._checkpoint()
        if not self._comparable_history():
            self.progress.best = Progress().best
        self._score_stored_model()
        if self.starting_model is not None:
            self._score_starting_model(self.starting_model)
            self.starting_model = None

    def _comparable_history(self) -> list[dict[str, Any]]:
        return [record for record in self.progress.history if record.get("rows") == self.rows]

    def _score_stored_model(self) -> None:
        """The checkpoint's best score may be older than that model, or from other rows."""
        if stored := self.ranks.on_first(_stored_model, self.run.output, type(self.model)):
            self._show("scoring the best model so far")
            model, record = stored
            self.kept = record | {"rouge": self._score(model)[0]["rouge"]}

    def _score_starting_model(self, model: Model) -> None:
        self._show("scoring the starting model")
        record, _ = self._score(model)
        self.start = record["rouge"]
        if self.kept is None or validation.start_replaces(self.kept, record):
            self._save(model, record | {"documents": 0, "minutes": 0})
        self._say(f"The starting model has {validation.beside_baselines(record)}.")

    def _epoch(self, examples: Iterable[Example], began: float) -> None:
        progress = self.progress
        for batch, documents in self._batches(examples):
            self._step(batch, documents, began)
            if self.schedule.validation_is_due(progress):
                self._validate()
            elif progress.seconds - self.saved_at >= _CHECKPOINT_SECONDS:
                self._checkpoint()
            if self.schedule.reason_to_stop(progress):
                return
        progress.epoch, progress.documents_in_epoch = progress.epoch + 1, 0

    def _batches(self, examples: Iterable[Example]) -> Iterator[tuple[list[Example], int]]:
        """This worker's batch for each step, and the documents that all workers have in it."""
        remaining = islice(examples, self.progress.documents_in_epoch // self.ranks.count, None)
        # All workers draw one order, so that they reach their long texts at the same step.
        order = random.Random(hash((self.settings.seed, self.progress.steps)))
        own = batches(remaining, self.settings.batch_size, order)
        while all(sizes := self.ranks.gather(len(batch := next(own, [])))):
            yield batch, sum(sizes)

    def _step(self, batch: list[Example], documents: int, began: float) -> None:
        progress = self.progress
        self.model.on_progress(self.schedule.share_done(progress))
        loss = self._loss(batch)
        loss.backward()
        norm = nn.utils.clip_grad_norm_(self.total_loss.parameters(), self.settings.gradient_norm)
        own = loss.item(), bool(norm.isfinite()), self.run.clock() - began
        losses, finite, seconds = zip(*self.ranks.gather(own), strict=True)
        if not all(finite):
            raise UserError(
                f"The loss is not a number at step {progress.steps + 1}. The best model and the "
                "last checkpoint are kept. Lower learning_rate, and train into a new folder."
            )
        for optimizer in self.optimizers.values():
            for group in optimizer.param_groups:
                group["lr"] = optimizer.defaults["lr"] * self.schedule.share_of_peak_rate(progress)
            optimizer.step()
            optimizer.zero_grad()
        self.losses.append(fmean(losses))
        progress.steps, progress.seconds = progress.steps + 1, seconds[0]
        progress.documents += documents
        progress.documents_in_epoch += documents
        self._show(f"{progress.documents:,} documents")

    def _loss(self, examples: list[Example]) -> Tensor:
        # Not on CUDA, where autocast may give cuDNN's LSTM float16, which needs loss scaling.
        lower = not self.model.like.is_cuda and choose_dtype("auto", self.device) == torch.bfloat16
        with torch.autocast(self.device.type, torch.bfloat16, enabled=lower):
            return self.total_loss(Batch.of(examples, self.rng))

    def _validate(self) -> None:
        progress = self.progress
        self._show("validating")
        scores, summaries = self._score(self.model)
        record = {
            "documents": progress.documents,
            "minutes": round(progress.seconds / 60, 2),
            "loss": round(fmean(self.losses or [0]), 4),
            **scores,
        }
        progress.history.append(record)
        self.losses.clear()
        progress.stale += 1
        # Patience counts from the run's own best: it may dip below its start and then pass it.
        if (score := total(record["rouge"])) > progress.best:
            progress.best, progress.stale = score, 0
        if kept := validation.improves(record["rouge"], self.kept, self.start):
            self._save(self.model, record)
        self._checkpoint()
        self._say(self._describe(record, kept, summaries[len(progress.history) % len(summaries)]))

    def _score(self, model: Model) -> tuple[dict[str, Any], list[str]]:
        """Its scores beside the baselines', and its summaries."""
        rows, summarizer = self.run.validation, self.run.summarizer(copy.deepcopy(model))
        summaries = validation.summaries_of(self.objective, summarizer, rows, self.ranks)
        scores = {
            "rouge": self.ranks.on_first(self.objective.score, summaries, rows),
            "lead3": self.ranks.on_first(validation.score_lead3, self.objective, rows),
            "rows": self.rows,
        }
        return scores | ({"start": self.start} if self.start else {}), summaries

    def _describe(self, record: dict[str, Any], kept: bool, sample: str) -> str:
        progress = self.progress
        shown = "".join(c if c.isprintable() else " " for c in sample)
        return (
            f"{min(self.schedule.share_done(progress), 1):4.0%}  {progress.documents:,} documents "
            f"at {progress.documents / progress.seconds:,.0f}/s, loss {record['loss']:.3f}, "
            f"{validation.beside_baselines(record)}{' best' * kept}\n"
            f"      sample: {shown}"
        )

    def _finish(self) -> None:
        run = self.run
        if self.start and self.kept:
            self._say(validation.verdict(self.kept, self._comparable_history(), self.start))
        if self.model.tuned_weights() is not None:
            self._show("tuning")
            self._say(
                tune_folder(
                    run.output, type(self.model), self.objective, run.summarizer, run.validation
                )
            )

    def _save(self, model: Model, record: dict[str, Any]) -> None:
        training = {"settings": as_config(self.settings, self.objective.settings), **record}
        self.ranks.on_first(save_model, self.run.output, self.run.network, model, training)
        self.kept = record

    def _checkpoint(self) -> None:
        self.saved_at = self.progress.seconds
        state = self.model, self.auxiliary, self.optimizers, self.progress
        self.ranks.on_first(save_checkpoint, self.run.output, *state)

    def _say(self, message: str) -> None:
        if self.ranks.rank == 0:
            self.run.say(message)

    def _show(self, activity: str) -> None:
        if self.ranks.rank == 0:
            self.run.show(Status(min(self.schedule.share_done(self.progress), 1), activity))


class _TotalLoss(nn.Module):
    """All that is trained as one module, whose `forward` data parallelism can wrap."""

    def __init__(self, model: Model, auxiliary: nn.Module, objective: Objective) -> None:
        super().__init__()
        self.model, self.auxiliary, self.objective = model, auxiliary, objective

    def forward(self, batch: Batch) -> Tensor:
        losses = self.objective.losses(self.model, batch)
        if not isinstance(losses, dict):
            name = type(self.objective).__name__
            raise UserError(f"{name}.losses must return a dict of scalar tensors, by name.")
        return torch.stack([loss.float() for loss in losses.values()]).sum()


def _stored_model(output: Store, network: type[Model]) -> tuple[Model, dict[str, Any]] | None:
    if not output.stat(INDEX):
        return None
    folder = ModelFolder.open(output.uri)
    return load_model(folder, network), folder.training
