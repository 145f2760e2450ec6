"""The training loop: data-parallel when torch.distributed is initialised. It needs no Ray."""

import copy
import random
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import torch
import torch.distributed as distributed
from torch import Tensor, nn

from ray_summ.errors import UserError
from ray_summ.evaluation import MAIN_METRICS, F, lead3, rouge_array
from ray_summ.neural.devices import choose_dtype, tune_memory
from ray_summ.neural.folder import ModelFolder
from ray_summ.neural.labels import parse_references
from ray_summ.neural.models.base import Model
from ray_summ.neural.settings import TrainingSettings
from ray_summ.neural.training.checkpoint import Progress, restore_checkpoint, save_checkpoint
from ray_summ.neural.training.examples import Example, batches
from ray_summ.neural.training.optimizers import build_optimizers
from ray_summ.neural.training.tuning import tune
from ray_summ.neural.weights import load_model, save_model
from ray_summ.storage.store import Store
from ray_summ.summarizer import Summarizer
from ray_summ.text import parse

_WARM_UP_STEPS = 100
_CHECKPOINT_SECONDS = 120


@dataclass(frozen=True)
class Run:
    """What all workers are told."""

    network: str
    settings: TrainingSettings
    output: Store
    rows: int
    """Training examples in an epoch, over all workers."""
    validation: Sequence[Example]
    summarizer: Callable[[Model], Summarizer]
    max_seconds: float | None = None
    say: Callable[[str], Any] = print
    clock: Callable[[], float] = time.monotonic


class Trainer:
    def __init__(self, run: Run, model: Model, device: torch.device) -> None:
        self.run, self.settings, self.device = run, run.settings, device
        self.model = model.to(device).train()
        tune_memory()
        parallel = distributed.is_initialized() and distributed.get_world_size() > 1
        self.rank = distributed.get_rank() if parallel else 0
        self.workers = distributed.get_world_size() if parallel else 1
        if self.settings.freeze_embeddings:
            for table in model.word_tables():
                table.requires_grad_(False)
        self.optimizers = build_optimizers(model, self.settings)
        self.progress = restore_checkpoint(run.output, model, self.optimizers)
        self.network = _with_objective(run, model)
        if parallel:
            self.network = nn.parallel.DistributedDataParallel(
                self.network, find_unused_parameters=True
            )
        seed = hash((self.settings.seed, self.rank, self.progress.steps)) % 2**32
        torch.manual_seed(seed)
        self.rng = random.Random(seed)
        self.losses: list[float] = []
        self.validated = self.progress.history[-1]["documents"] if self.progress.history else 0
        self.saved_at = self.progress.seconds

    def fit(self, examples: Callable[[int], Iterable[Example]]) -> Progress:
        """`examples(epoch)` gives this worker's share, which must be as large as the others'."""
        progress, settings = self.progress, self.settings
        if progress.steps:
            self._say(f"Resuming after {progress.documents:,} documents.")
        started = self.run.clock() - progress.seconds
        while not (reason := self._reason_to_stop()):
            done = progress.documents_in_epoch // self.workers
            remaining = islice(examples(progress.epoch), done, None)
            for batch in batches(remaining, settings.batch_size, self.rng):
                self._step(batch)
                # The workers must agree on when to stop, so they share one clock.
                progress.seconds = self._from_first_worker(self.run.clock() - started)
                if progress.documents - self.validated >= settings.validate_every:
                    self._validate()
                elif progress.seconds - self.saved_at >= _CHECKPOINT_SECONDS:
                    self._checkpoint()
                if self._reason_to_stop():
                    break
            else:
                progress.epoch, progress.documents_in_epoch = progress.epoch + 1, 0
        if progress.documents > self.validated:
            self._validate()
        self._checkpoint()
        self._say(f"Stopped: {reason}.")
        if self.rank == 0 and self.model.tuned_weights() is not None:
            self._tune()
        return progress

    def _share_done(self) -> float:
        by_data = self.progress.documents / (self.settings.epochs * self.run.rows)
        return max(by_data, self.progress.seconds / (self.run.max_seconds or np.inf))

    def _reason_to_stop(self) -> str | None:
        if self.progress.stale >= self.settings.patience:
            return f"no better ROUGE in {self.progress.stale} validations"
        if self.progress.epoch >= self.settings.epochs:
            return "the last epoch is done"
        if self.progress.seconds >= (self.run.max_seconds or np.inf):
            return "the time budget is spent"
        return None

    def _step(self, batch: list[Example]) -> None:
        progress, settings, share = self.progress, self.settings, self._share_done()
        warm = max((progress.steps + 1) / _WARM_UP_STEPS, 20 * share)
        for optimizer in self.optimizers.values():
            for group in optimizer.param_groups:
                group["lr"] = optimizer.defaults["lr"] * max(min(warm, 1 - share), 0)
        self.model.on_progress(share)
        documents = parse([text for text, _ in batch])
        references = parse_references([self.rng.choice(choices) for _, choices in batch])
        # Not on CUDA, where autocast may give cuDNN's LSTM float16, which needs loss scaling.
        lower = not self.model.like.is_cuda and choose_dtype("auto", self.device) == torch.bfloat16
        with torch.autocast(self.device.type, torch.bfloat16, enabled=lower):
            losses: dict[str, Tensor] = self.network(documents, references)
        loss = torch.stack(list(losses.values())).sum()
        loss.backward()
        # The gradient is the workers' mean, so all of them see a NaN and stop together.
        if not nn.utils.clip_grad_norm_(self.model.parameters(), settings.gradient_norm).isfinite():
            raise UserError(
                f"The loss is not a number at step {progress.steps + 1}. The best model and the "
                "last checkpoint are kept. Lower learning_rate, and train into a new folder."
            )
        for optimizer in self.optimizers.values():
            optimizer.step()
            optimizer.zero_grad()
        self.losses.append(loss.item())
        progress.steps += 1
        progress.documents += len(batch) * self.workers
        progress.documents_in_epoch += len(batch) * self.workers

    def _validate(self) -> None:
        progress, rows = self.progress, self.run.validation
        summarizer = self.run.summarizer(copy.deepcopy(self.model))
        own = summarizer.summarize(text for text, _ in rows[self.rank :: self.workers])
        summaries = [""] * len(rows)
        for rank, share in enumerate(self._from_all_workers([summary.text for summary in own])):
            summaries[rank :: self.workers] = share
        scores = _rouge(summaries, rows)
        record = {
            "documents": progress.documents,
            "minutes": round(progress.seconds / 60, 2),
            "loss": round(sum(self.losses) / max(len(self.losses), 1), 4),
            "rouge": scores,
            "lead3": _rouge(lead3([text for text, _ in rows]), rows),
        }
        progress.history.append(record)
        self.losses.clear()
        self.validated, progress.stale = progress.documents, progress.stale + 1
        if sum(scores.values()) > progress.best:
            progress.best, progress.stale = sum(scores.values()), 0
            if self.rank == 0:
                training = {"settings": self.settings.model_dump(mode="json"), **record}
                save_model(self.run.output, self.run.network, self.model, training)
        self._checkpoint()
        self._say(self._describe(record, summaries[len(progress.history) % len(rows)]))

    def _tune(self) -> None:
        folder, rows = ModelFolder.open(self.run.output.uri), self.run.validation
        best = load_model(folder)
        summarizer = self.run.summarizer(copy.deepcopy(best))
        weights = summarizer.model.tuned_weights()  # type: ignore[attr-defined]

        def scores() -> dict[str, float]:
            summaries = summarizer.summarize(text for text, _ in rows)
            return _rouge([summary.text for summary in summaries], rows)

        tune(weights, lambda: sum(scores().values()))
        best.tuned_weights().copy_(weights)  # type: ignore[union-attr]
        tuned = scores()
        save_model(self.run.output, self.run.network, best, folder.training | {"tuned": tuned})
        shown = " / ".join(f"{score:.1f}" for score in tuned.values())
        self._say(f"Tuned the weights to {weights.tolist()}: ROUGE-1/2/Lsum {shown}")

    def _describe(self, record: dict[str, Any], sample: str) -> str:
        ours, baseline = (
            " / ".join(f"{score:.1f}" for score in record[name].values())
            for name in ("rouge", "lead3")
        )
        progress = self.progress
        shown = "".join(c if c.isprintable() else " " for c in sample)
        return (
            f"{min(self._share_done(), 1):4.0%}  {progress.documents:,} documents at "
            f"{progress.documents / progress.seconds:,.0f}/s, loss {record['loss']:.3f}, "
            f"ROUGE-1/2/Lsum {ours} (lead-3 {baseline}){' best' * (not progress.stale)}\n"
            f"      sample: {shown}"
        )

    def _checkpoint(self) -> None:
        self.saved_at = self.progress.seconds
        if self.rank == 0:
            save_checkpoint(self.run.output, self.model, self.optimizers, self.progress)

    def _say(self, message: str) -> None:
        if self.rank == 0:
            self.run.say(message)

    def _from_all_workers(self, value: Any) -> list[Any]:
        values = [value] * self.workers
        if self.workers > 1:
            distributed.all_gather_object(values, value)
        return values

    def _from_first_worker(self, value: float) -> float:
        return self._from_all_workers(value)[0]


def _with_objective(run: Run, model: Model) -> nn.Module:
    if run.settings.objective != "ranking":
        return model
    from ray_summ.neural.training.ranking import Ranked

    # The candidates are as long as the summaries that validation asks for.
    return Ranked(model, run.settings.ranking, run.summarizer(copy.deepcopy(model)).settings)


def _rouge(summaries: Sequence[str], rows: Sequence[Example]) -> dict[str, float]:
    scores = rouge_array(summaries, [references for _, references in rows], metrics=MAIN_METRICS)
    return dict(zip(MAIN_METRICS, scores[:, :, F].mean(0).round(2).tolist(), strict=True))
