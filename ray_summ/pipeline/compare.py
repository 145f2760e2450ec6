"""Tries several methods on a sample of a corpus, in this process."""

import random
import time
from contextlib import suppress

from tqdm import tqdm

from ray_summ.errors import UserError
from ray_summ.evaluation import Trial, comparison_table
from ray_summ.methods import METHODS, MethodConfig, configure
from ray_summ.pipeline.columns import Columns, Failures, Rows
from ray_summ.pipeline.console import list_failures
from ray_summ.pipeline.inference import check_takes_query, summarize_batch
from ray_summ.pipeline.options import Comparison
from ray_summ.storage.inputs import list_inputs, split_all
from ray_summ.system.memory import tune_memory
from ray_summ.text.markup import plain_text

_PIECE_BYTES = 1 << 20
_LEAST_BYTES = 64 << 20
"""The sample is drawn from at least this much text, from places all over the corpus."""


def compare(choices: Comparison) -> str:
    configs = _configs(choices)
    named = {
        "text": choices.text_column,
        "reference": choices.reference_column,
        "query": choices.query_column,
    }
    rows, corpus_rows, failures = _sample(
        choices, Columns.choose(named, ["text"], query=choices.query)
    )
    tune_memory()  # The speeds are to be those of a job.
    trials = [_trial(chosen, rows) for chosen in tqdm(configs, disable=None, leave=False)]
    texts = [plain_text(text, choices.text_format) for text in rows["text"]]
    table = comparison_table(trials, texts, rows["reference"], corpus_rows)
    return f"{table}\n\n{list_failures(failures)}" if failures else table


def _configs(choices: Comparison) -> list[MethodConfig]:
    """The model and each setting go to the methods that have a use for them."""
    # A method that runs someone else's model has to be asked for, as it may download one.
    own = [name for name, entry in METHODS.items() if entry.network or not entry.uses_model]
    plain: dict[str, MethodConfig] = {}
    for method in choices.method or own:
        for model in (None, choices.model):
            with suppress(UserError):
                plain[method] = configure(method, model)
        if choices.method and method not in plain:
            configure(method, choices.model)  # Raises, with the reason.
    if choices.model and not any(config.model for config in plain.values()):
        # Raises, with the reason.
        configure(max(plain, key=lambda method: plain[method].entry.uses_model), choices.model)
    asked = choices.query is not None or choices.query_column
    if asked and not any(config.entry.uses_query for config in plain.values()):
        check_takes_query(min(plain))
    settings = choices.method_settings()
    known = {method: config.usable(settings) for method, config in plain.items()}
    if unused := set(settings).difference(*known.values()):
        raise UserError(f"None of these methods has a use for the setting {min(unused)}.")
    return [configure(method, config.model, **known[method]) for method, config in plain.items()]


def _sample(choices: Comparison, columns: Columns) -> tuple[Rows, int, Failures]:
    """The sample, about how many rows the corpus has, and the files that could not be read."""
    files = list_inputs(choices.input)
    columns.check(files)
    pieces = split_all(files, _PIECE_BYTES, columns.names)
    chance = random.Random(choices.seed)
    batches: list[Rows] = []
    failures: Failures = {}
    count = size = 0
    for piece in chance.sample(pieces, len(pieces)):
        if size >= _LEAST_BYTES and count >= choices.sample:
            break
        rows, failed = columns.read([piece])
        failures |= failed
        batches.append(rows)
        count, size = count + len(rows), size + piece.text_bytes
    if not count:
        raise UserError(list_failures(failures) if failures else "The input has no rows.")
    read, chosen = Rows.joined(batches), chance.sample(range(count), min(choices.sample, count))
    cells = {role: [column[row] for row in chosen] for role, column in read.cells.items()}
    corpus_rows = round(count * sum(piece.text_bytes for piece in pieces) / size)
    return Rows(read.carried.take(chosen), cells), corpus_rows, failures


def _trial(chosen: MethodConfig, rows: Rows) -> Trial:
    summarizer, texts = chosen.load(), rows["text"]
    queries = rows.cells.get("query") if summarizer.uses_query else None
    summarize_batch(summarizer, texts[:2], queries and queries[:2])  # An untimed warm-up.
    started = time.process_time()
    summaries = summarize_batch(summarizer, texts, queries)
    return Trial(chosen.method, summaries, time.process_time() - started)
