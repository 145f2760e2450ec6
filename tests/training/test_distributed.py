"""The workers stay in step, however their data, clocks and storage differ.

Each is a thread here, with a network of one weight. tests/pipeline has a run on real workers.
"""

import pickle
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate, count
from types import SimpleNamespace

import pytest
import torch

from ray_summ.errors import UserError
from ray_summ.nn.model import Model
from ray_summ.nn.settings import ModelSettings
from ray_summ.nn.vocabulary import SPECIAL, Vocabulary
from ray_summ.settings import Settings
from ray_summ.storage.locations import open_store
from ray_summ.storage.store import StoreError
from ray_summ.training.checkpoint import CHECKPOINT
from ray_summ.training.distributed import Ranks
from ray_summ.training.examples import Example
from ray_summ.training.loop import Run, Trainer
from ray_summ.training.objectives.references import References
from ray_summ.training.settings import TrainingSettings

ROW = Example("Owls hunt mice.", ["Owls hunt."])


class Threads(Ranks):
    """Fails, where torch would hang, if one worker makes a call that the others do not."""

    def __init__(self, rank, slots, barrier):
        self.rank, self.count, self.slots, self.barrier = rank, len(slots), slots, barrier

    def exchange(self, call, value):
        self.slots[self.rank] = call, pickle.dumps(value)
        self.barrier.wait()
        calls, values = zip(*self.slots, strict=True)
        self.barrier.wait()
        assert set(calls) == {call}
        return list(map(pickle.loads, values))

    def gather(self, value):
        return self.exchange("gather", value)

    def broadcast(self, value):
        return self.exchange("broadcast", value)[0]

    def averaging(self, network):
        network.model.weight.register_hook(
            lambda own: sum(self.exchange("backward", own.tolist())) + own
        )
        return network


class OneWeight(Model):
    def __init__(self):
        super().__init__(ModelSettings(), Vocabulary(SPECIAL))
        self.weight = torch.nn.Parameter(torch.ones(()))

    def forward(self, documents, references):
        return {"loss": self.weight * len(documents.texts)}


def train(folder, shares, seed=0, run=None, **settings):
    """For each worker, its progress and each step's rate, or else its error."""
    slots, barrier = [None] * len(shares), threading.Barrier(len(shares), timeout=60)

    def work(rank):
        own, rates = random.Random(f"{seed} {rank}"), []
        ranks = Threads(rank, slots, barrier)

        def summarize(texts):
            return [SimpleNamespace(text=own.choice(["Owls", "Owls hunt", "Mice"])) for _ in texts]

        whole = Run(
            "bottom-up",
            TrainingSettings(seed=seed, **settings),
            References(Settings()),
            # Only the first worker may need the folder.
            None if rank else open_store(folder),
            sum(shares),
            [ROW] * 3,
            lambda model: SimpleNamespace(summarize=summarize),
            say=[].append,
            clock=accumulate(own.uniform(1, 40) for _ in count()).__next__,
            **run or {},
        )
        try:
            trainer = Trainer(whole, OneWeight(), torch.device("cpu"), ranks)
            trainer.optimizers["optimizer"].register_step_pre_hook(
                lambda optimizer, *_: rates.append(optimizer.param_groups[0]["lr"])
            )
            outcome = trainer.fit(lambda epoch: [ROW] * shares[rank]), rates
        except UserError as error:
            outcome = error
        except BaseException:
            barrier.abort()
            raise
        ranks.exchange("end", None)
        return outcome

    with ThreadPoolExecutor(len(shares)) as pool:
        return list(pool.map(work, range(len(shares))))


@pytest.mark.parametrize("seed", range(25))
def test_workers_agree_on_every_step_rate_validation_and_stop(tmp_path, monkeypatch, seed):
    monkeypatch.setattr("ray_summ.training.loop.load_model", lambda *_: OneWeight())
    rng = random.Random(seed)
    rows, unequal = rng.randint(1, 20), rng.choice([0, 5])
    shares = [rows + rng.randint(0, unequal) for _ in range(rng.randint(2, 4))]
    settings = {
        "batch_size": rng.randint(2, 8),
        "validate_every": rng.randint(8, 40),
        "patience": rng.randint(1, 6),
    }
    steps = 0
    for epochs in (2, 3):  # The second run resumes.
        run = {"max_seconds": rng.choice([None, 60 * epochs]), "fine_tuning": seed % 2}
        first, *others = train(tmp_path, shares, seed, run, epochs=epochs, **settings)
        assert others == [first] * len(others)
        progress, rates = first
        assert progress.steps == (steps := steps + len(rates)) > 0


def test_every_document_is_counted_once_though_the_short_batches_fall_apart(tmp_path):
    (progress, _), _ = train(
        tmp_path, [51, 51], epochs=2, batch_size=8, validate_every=32, patience=9
    )
    assert (progress.documents, progress.steps) == (204, 14)


@pytest.mark.parametrize("name", [CHECKPOINT, "model.json"])
def test_a_storage_error_of_the_first_worker_stops_them_all(tmp_path, name):
    (tmp_path / name).mkdir()
    for error in train(tmp_path, [8, 8, 8], batch_size=2, validate_every=6):
        assert isinstance(error, StoreError)
        assert name in str(error)
