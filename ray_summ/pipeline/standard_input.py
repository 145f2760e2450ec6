"""`--input -`: one text from standard input, with no output folder and no Ray."""

import sys

from ray_summ.errors import TooManyFailed, UserError
from ray_summ.methods import configure
from ray_summ.pipeline.options import SHARED_SETTINGS, SummarizeJob
from ray_summ.summarizer import MAX_CHARACTERS

_OF_A_TEXT = {"input", "method", "model", "set", "query", *SHARED_SETTINGS}


def summarize_standard_input(job: SummarizeJob) -> str:
    for name, field in SummarizeJob.model_fields.items():
        if name not in _OF_A_TEXT and getattr(job, name) != field.default:
            option = name.replace("_", "-")
            raise UserError(f"--input - prints the summary of one text, and takes no --{option}.")
    chosen = configure(job.method, job.model, **job.method_settings())
    try:
        with open(sys.stdin.fileno(), encoding="utf-8-sig", closefd=False) as stream:
            text = stream.read(MAX_CHARACTERS + 1)
    except UnicodeError:
        raise UserError(
            "Standard input is not UTF-8 text. Give a PDF or another such file by its path."
        ) from None
    [summary] = chosen.load().summarize([text], job.query)
    if summary.error:
        raise TooManyFailed(f"There is no summary: {summary.error}.")
    return summary.text
