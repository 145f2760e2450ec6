"""Batch summarization on Ray. Importing this starts nothing and loads neither Ray nor torch."""

from ray_summ.errors import UserError
from ray_summ.evaluation import rouge
from ray_summ.methods import load
from ray_summ.summary import Summary
from ray_summ.version import __version__

__all__ = ["Summary", "UserError", "__version__", "load", "rouge"]
