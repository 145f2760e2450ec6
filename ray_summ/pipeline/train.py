"""The training job: Ray Data reads and shuffles, and Ray Train runs the loop on each worker."""

import shutil
import sys
import threading
import uuid
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ray_summ import methods
from ray_summ.errors import UserError
from ray_summ.neural.settings import SearchSettings, TrainJob
from ray_summ.neural.training.examples import Example, count_vocabulary
from ray_summ.neural.training.plan import RAY_FOLDER, Plan
from ray_summ.pipeline.session import has_cluster, ray_session
from ray_summ.storage import inputs

if TYPE_CHECKING:
    from ray.data import Dataset
    from ray.util.queue import Queue

    from ray_summ.neural.models.base import Model

_PIECE_BYTES = 16 << 20
_SHUFFLE_ROWS = 8192
_VOCABULARY_ROWS = 200_000
_SCHEMA = pa.schema(
    {"text": pa.large_string(), "references": pa.list_(pa.large_string()), "key": pa.int64()}
)


def run(job: TrainJob) -> None:
    plan = Plan.of(job, methods.network_of(job.method))
    settings = methods.settings_of(job.method, plan.settings.summarize)
    if plan.settings.objective != "references" and not isinstance(settings, SearchSettings):
        raise UserError(
            f"The {plan.settings.objective} objective trains methods that write word by word, "
            f"which {job.method} does not."
        )
    plan.claim_output()
    can_grow = has_cluster()
    with ray_session():
        training, validation = _corpora(plan)
        _train(plan, training, validation, can_grow)
    plan.output.delete(name for name, *_ in plan.output.list(f"{RAY_FOLDER}/"))
    shutil.rmtree(plan.output.uri_of(RAY_FOLDER), ignore_errors=True)  # A disk keeps the folders.
    _say(f"The model is in {plan.output.uri}. Use it with --method {job.method} --model.")


def _corpora(plan: Plan) -> tuple["Dataset", list[Example]]:
    """Materialized, because workers that hold every CPU would starve a lazy dataset."""
    training = _dataset(plan, plan.training)
    limit = plan.settings.validation_rows
    if plan.validation:
        validation = _first(_dataset(plan, plan.validation), limit)
    elif (rows := training.count()) < 2:
        raise UserError("One example is too few to hold any out: give --validation.")
    else:
        validation, training = training.split_at_indices([min(limit, max(rows // 20, 1))])
    return training, list(_examples(validation.iter_batches(batch_format="pyarrow")))


def _dataset(plan: Plan, files: list[inputs.InputFile]) -> "Dataset":
    import ray.data

    pieces = [piece for file in files for piece in inputs.split(file, _PIECE_BYTES)]
    blocks = min(len(pieces), 1 + sum(piece.text_bytes for piece in pieces) // _PIECE_BYTES)
    reader = partial(_read, ray.put((pieces, plan)))
    numbers = ray.data.range(len(pieces), override_num_blocks=blocks)
    try:
        read = numbers.map_batches(reader, batch_size=None).materialize()
    except ray.exceptions.RayTaskError as error:
        raise _cause(error) from None
    if not read.count():
        gaps = plan.settings.objective == "gap-sentences"
        needed = "a text of two sentences or more" if gaps else "both a text and a reference"
        raise UserError(f"No row of {files[0].store.uri} has {needed}.")
    # A shuffle that is the same on every rerun, and so are the held-out rows and the vocabulary.
    return read.sort("key").materialize()


def _read(shared: Any, batch: dict) -> Iterator[pa.Table]:
    import ray

    pieces, plan = ray.get(shared)
    for number in batch["id"]:
        for table in inputs.read(pieces[number], plan.columns):
            rows = [
                row._asdict() | {"key": zlib.crc32(row.text.encode(), plan.settings.seed)}
                for row in plan.examples(table)
            ]
            yield pa.Table.from_pylist(rows, _SCHEMA)


def _first(rows: "Dataset", count: int) -> "Dataset":
    """`limit` would take whichever blocks came first."""
    return rows.split_at_indices([count])[0]


def _cause(error: BaseException) -> BaseException:
    """The UserError that Ray has wrapped, if there is one."""
    inner: BaseException | None = error
    while inner and (not isinstance(inner, UserError) or hasattr(inner, "cause")):
        inner = getattr(inner, "cause", None) or inner.__cause__
    return inner or error


def _examples(tables: Iterable[Any]) -> Iterator[Example]:
    for table in tables:
        yield from map(Example, table["text"].to_pylist(), table["references"].to_pylist())


def _first_model(plan: Plan, training: "Dataset") -> "Model":
    from ray_summ.neural.training.start import first_model

    sample = _first(training, _VOCABULARY_ROWS).iter_batches(batch_format="pyarrow")
    return first_model(plan, partial(count_vocabulary, _examples(sample)))


def _train(plan: Plan, training: "Dataset", validation: list[Example], can_grow: bool) -> None:
    import ray
    from ray.train import FailureConfig, RunConfig, ScalingConfig
    from ray.train.torch import TorchTrainer

    resources, rows = ray.cluster_resources(), training.count()
    gpus, cpus = int(resources.get("GPU", 0)), int(resources.get("CPU", 0))
    workers = plan.job.workers or gpus or 1
    if workers > rows:
        raise UserError(f"{workers} workers need at least as many examples; there are {rows}.")
    if workers > (gpus or cpus) and not can_grow:
        raise UserError(f"--workers is {workers}, but this machine has room for {gpus or cpus}.")
    model = _first_model(plan, training)
    size = sum(parameter.numel() for parameter in model.parameters())
    _say(f"Training {size:,} parameters on {rows:,} documents, with {workers} worker(s).")
    with _relayed() as messages:
        shared = {
            "plan": plan,
            "model": model,
            "validation": validation,
            "rows": rows,
            "messages": messages,
        }
        TorchTrainer(
            _work,
            train_loop_config={"shared": ray.put(shared)},
            datasets={"training": training},
            scaling_config=ScalingConfig(num_workers=workers, use_gpu=gpus > 0),
            run_config=RunConfig(
                name=uuid.uuid4().hex,
                storage_path=plan.output.uri_of(RAY_FOLDER),
                # A restarted worker goes on from the loop's own checkpoint, as a rerun does.
                failure_config=FailureConfig(max_failures=3),
            ),
        ).fit()


def _work(config: dict[str, Any]) -> None:
    import ray.train.torch

    from ray_summ.neural.training.loop import Run, Trainer

    shared = ray.get(config["shared"])
    plan, messages = shared["plan"], shared["messages"]
    shard = ray.train.get_dataset_shard("training")

    def examples(epoch: int) -> Iterator[Example]:
        tables = shard.iter_batches(
            batch_format="pyarrow",
            local_shuffle_buffer_size=_SHUFFLE_ROWS,
            local_shuffle_seed=plan.settings.seed + epoch,
        )
        return _examples(tables)

    run = Run(
        network=plan.network,
        settings=plan.settings,
        output=plan.output,
        rows=shared["rows"],
        validation=shared["validation"],
        summarizer=partial(methods.with_model, plan.job.method, plan.settings.summarize),
        max_seconds=plan.job.max_minutes and plan.job.max_minutes * 60,
        say=messages.put,
    )
    try:
        Trainer(run, shared["model"], ray.train.torch.get_device()).fit(examples)
    except UserError as error:  # Raising it here would only make Ray try again.
        messages.put(error)


@contextmanager
def _relayed() -> Iterator["Queue"]:
    """A queue for the workers: the driver prints its strings, and raises its first error."""
    from ray.util.queue import Queue

    messages, errors = Queue(actor_options={"num_cpus": 0}), []

    def relay() -> None:
        while (message := messages.get()) is not None:
            errors.append(message) if isinstance(message, UserError) else _say(message)

    printer = threading.Thread(target=relay, daemon=True)
    printer.start()
    try:
        yield messages
    finally:
        messages.put(None)
        printer.join()
    if errors:
        raise errors[0]


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
