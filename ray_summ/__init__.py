"""Batch summarization on Ray. Importing this starts nothing and loads neither Ray nor torch."""

from typing import TYPE_CHECKING, Any

from ray_summ.errors import UserError
from ray_summ.evaluation import rouge
from ray_summ.methods import load
from ray_summ.storage.output.row_files import read
from ray_summ.summary import Summary
from ray_summ.version import __version__

if TYPE_CHECKING:
    from ray_summ.pipeline.dataset import summarize_dataset

__all__ = ["Summary", "UserError", "__version__", "load", "read", "rouge", "summarize_dataset"]


def __getattr__(name: str) -> Any:
    if name != "summarize_dataset":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from ray_summ.pipeline.dataset import summarize_dataset

    return summarize_dataset
