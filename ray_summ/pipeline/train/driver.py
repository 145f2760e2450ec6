"""The driver of the training job: reads and shuffles the examples, and builds the first model."""

import shlex
from functools import partial
from typing import TYPE_CHECKING

from ray_summ import methods
from ray_summ.errors import UserError
from ray_summ.evaluation.formatting import plural
from ray_summ.pipeline.cluster.session import has_cluster, ray_session
from ray_summ.pipeline.progress import say
from ray_summ.pipeline.train.read_task import read_pieces
from ray_summ.storage import inputs
from ray_summ.training.corpus import examples_in
from ray_summ.training.examples import Example, count_vocabulary
from ray_summ.training.plan import Plan
from ray_summ.training.settings import TrainJob

if TYPE_CHECKING:
    from ray.data import Dataset

_PIECE_BYTES = 16 << 20
_VOCABULARY_ROWS = 200_000


def run(job: TrainJob) -> None:
    plan = Plan.of(job, methods.trainable(job.method))
    plan.claim_output()
    if plan.code_has_changed():
        say(
            "Your code has changed since this run began. It goes on from its checkpoint, and a "
            "finished run learns nothing more: to start again, train into a new folder."
        )
    can_grow = has_cluster()
    say(f"Reading {plural(len(plan.training), 'file')} of examples.")
    with ray_session(training=True, classes=plan.classes):
        _train(plan, can_grow)
    say(f"To use the model, give --method {job.method} --model {shlex.quote(plan.output.uri)}")


def _train(plan: Plan, can_grow: bool) -> None:
    from ray_summ.pipeline.cluster.gpus import usable_gpus
    from ray_summ.pipeline.train.ray_train import TrainingArgs, train
    from ray_summ.training.initial_model import first_model

    gpus = usable_gpus()
    workers = plan.job.workers or gpus or 1
    _check_room(workers, gpus, can_grow)
    training, validation = _corpora(plan)
    if workers > (rows := training.count()):
        raise UserError(f"{workers} workers need at least as many examples; there are {rows}.")
    sample = _first(training, _VOCABULARY_ROWS).iter_batches(batch_format="pyarrow")
    model = first_model(plan, partial(count_vocabulary, examples_in(sample)))
    size = sum(parameter.numel() for parameter in model.parameters())
    say(
        f"Training {size:,} parameters on {rows:,} documents, with {plural(workers, 'worker')} on "
        f"{'GPUs' if gpus else 'CPUs'}."
    )
    train(TrainingArgs(plan, model, rows, validation, workers, gpus), training)


def _check_room(workers: int, gpus: int, can_grow: bool) -> None:
    import ray

    if workers <= (room := gpus or int(ray.cluster_resources().get("CPU", 0))):
        return
    if not can_grow:
        raise UserError(f"--workers is {workers}, but this machine has room for {room}.")
    say(f"The cluster has room for {room} of {plural(workers, 'worker')}: it must grow first.")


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
    return training, list(examples_in(validation.iter_batches(batch_format="pyarrow")))


def _dataset(plan: Plan, files: list[inputs.InputFile]) -> "Dataset":
    import ray.data

    pieces = inputs.split_all(files, _PIECE_BYTES, plan.reader.columns)
    blocks = min(len(pieces), 1 + sum(piece.text_bytes for piece in pieces) // _PIECE_BYTES)
    reader = partial(read_pieces, ray.put((pieces, plan.reader, plan.settings.seed)))
    numbers = ray.data.range(len(pieces), override_num_blocks=blocks)
    try:
        read = numbers.map_batches(reader, batch_size=None).materialize()
    except ray.exceptions.RayTaskError as error:
        raise _cause(error) from None
    if not read.count():
        raise UserError(f"No row of {files[0].store.uri} has {plan.objective.usable_row}.")
    # A shuffle that is the same on every rerun, and so are the held-out rows and the vocabulary.
    return read.sort("key").materialize()


def _first(rows: "Dataset", count: int) -> "Dataset":
    """`limit` would take whichever blocks came first."""
    return rows.split_at_indices([count])[0]


def _cause(error: BaseException) -> BaseException:
    """The UserError that Ray has wrapped, if there is one."""
    inner: BaseException | None = error
    while inner and (not isinstance(inner, UserError) or hasattr(inner, "cause")):
        inner = getattr(inner, "cause", None) or inner.__cause__
    return inner or error
