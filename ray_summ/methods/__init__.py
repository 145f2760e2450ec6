"""Every way to summarize. `table.py` lists them, and each lies in one file or one small folder."""

from ray_summ.methods.config import (
    MethodConfig,
    configure,
    load,
    load_network,
    trainable,
    with_model,
)
from ray_summ.methods.lookup import find_method
from ray_summ.methods.table import DEFAULT_METHOD, METHODS, Method

__all__ = [
    "DEFAULT_METHOD",
    "METHODS",
    "Method",
    "MethodConfig",
    "configure",
    "find_method",
    "load",
    "load_network",
    "trainable",
    "with_model",
]
