"""The table of networks, by the name that a model folder records. Imports no torch."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ray_summ.neural import family_settings as families
from ray_summ.neural import generator_settings as generators
from ray_summ.neural.settings import BottomUpModelSettings, ModelSettings


@dataclass(frozen=True)
class Network:
    model: str
    """Where the class is, as module:name."""
    settings: type[ModelSettings]
    training: Mapping[str, Any] = field(default_factory=dict)
    """Where it needs other training settings than the usual ones."""


NETWORKS: dict[str, Network] = {
    "bottom-up": Network("ray_summ.neural.models.bottom_up:BottomUpModel", BottomUpModelSettings),
    "seq2seq": Network("ray_summ.neural.models.seq2seq:Seq2Seq", generators.Seq2SeqSettings),
    "pgn": Network(
        "ray_summ.neural.models.pgn:Pgn",
        generators.PgnModelSettings,
        {"patience": 1_000_000},  # Stopping early would leave out the coverage phase.
    ),
    "copynet": Network("ray_summ.neural.models.copynet:CopyNet", generators.Seq2SeqSettings),
    "pointer": Network("ray_summ.neural.models.pointer:Pointer", generators.PointerSettings),
    "tagger": Network("ray_summ.neural.models.tagger:Tagger", generators.TaggerModelSettings),
    "nam": Network("ray_summ.neural.models.nam:Nam", families.NamModelSettings, {"batch_size": 64}),
    "ras": Network("ray_summ.neural.models.ras:Ras", families.RasModelSettings),
    "summarunner": Network(
        "ray_summ.neural.models.summarunner:SummaRuNNer",
        families.HierarchicalSettings,
        {"learning_rate": 1e-3},
    ),
    "neusum": Network(
        "ray_summ.neural.models.neusum:NeuSum", families.NeuSumSettings, {"learning_rate": 1e-3}
    ),
    "bertsum": Network(
        "ray_summ.neural.models.bertsum:BertSum",
        families.BertSumModelSettings,
        {"learning_rate": 5e-5, "batch_size": 8},
    ),
}
