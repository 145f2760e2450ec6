"""The table of methods. A method's module is imported only when the method is chosen."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from ray_summ.decoding.settings import SearchSettings
from ray_summ.methods.bottom_up.settings import BottomUpSettings, SelectorSettings
from ray_summ.methods.extractors.bertsum.settings import BertSumSettings
from ray_summ.methods.extractors.settings import ExtractionSettings
from ray_summ.methods.extractors.tagger.settings import TaggerSettings
from ray_summ.methods.generators.nam.settings import NamSettings
from ray_summ.methods.generators.pgn.settings import PgnSettings
from ray_summ.methods.generators.pointer.settings import PointerSettings
from ray_summ.methods.generators.settings import HeadlineSettings
from ray_summ.methods.prompted.pretrained.settings import PretrainedSettings
from ray_summ.settings import MethodSettings

DEFAULT_METHOD = "bottom-up"

_INSTALL_PRETRAINED = "pip install '.[pretrained]'"


@dataclass(frozen=True)
class Method:
    """What the job must know of a method before it imports it."""

    summarizer: str
    """Where the class is, as module:Class. A module that starts with "." lies in this package."""
    description: str
    words_per_second: int
    """Roughly, on one core. The job uses it to size shards and to judge whether Ray would pay."""
    network: str | None = None
    """For a trained method, the name that its model folders record: its own, or that of the method
    whose network it shares."""
    settings: type[MethodSettings] | None = None
    """The class's own settings, if they lie in a module that imports no torch. `ray-summ methods
    NAME` and a rerun with nothing to do can then leave the class's module unimported."""
    uses_query: bool = False
    model_source: str | None = None
    """For a method that runs someone else's model: the function that opens `--model`."""
    needs: str = ""
    """The command that installs what it needs beside the package."""
    modules: tuple[str, ...] = ()
    """What that command makes importable."""

    @property
    def uses_model(self) -> bool:
        return bool(self.network or self.model_source)

    def summarizer_class(self) -> Any:
        return resolve(self.summarizer)

    def settings_class(self) -> type[MethodSettings]:
        return self.settings or self.summarizer_class().settings_class()


def absolute(location: str) -> str:
    return __package__ + location if location.startswith(".") else location


def resolve(location: str) -> Any:
    return resolve_name(absolute(location))


METHODS: dict[str, Method] = {
    "bottom-up": Method(
        ".bottom_up.method:BottomUp",
        "The best sentences, in any language and at any length. Shortens English ones.",
        250_000,
        network="bottom-up",
        settings=BottomUpSettings,
    ),
    "selector": Method(
        ".bottom_up.method:SelectorMethod",
        "The default model's best whole sentences, or its phrases.",
        300_000,
        network="bottom-up",
        settings=SelectorSettings,
    ),
    "lead": Method(
        ".classical.lead:Lead",
        "The first sentences.",
        1_500_000,
    ),
    "lexrank": Method(
        ".classical.lexrank:LexRank",
        "The sentences most like the others, in any language.",
        1_000_000,
        uses_query=True,
    ),
    "mmr": Method(
        ".classical.mmr:Mmr",
        "Relevant sentences that do not repeat each other; for queries and speed.",
        800_000,
        uses_query=True,
    ),
    "ilp": Method(
        ".classical.ilp:Ilp",
        "The best set of sentences, by an integer program.",
        80_000,
        uses_query=True,
    ),
    "compress": Method(
        ".classical.compress:Compress",
        "The first sentences, shortened to fit if they are in English.",
        75_000,
    ),
    "extract-compress": Method(
        ".classical.extract_compress:ExtractCompress",
        "The best set of sentences, each shortened as by compress.",
        24_000,
        uses_query=True,
    ),
    "seq2seq": Method(
        ".generators.seq2seq:Seq2SeqMethod",
        "An LSTM with attention that cannot copy: the baseline. Can be false.",
        4_000,
        network="seq2seq",
        settings=SearchSettings,
    ),
    "pgn": Method(
        ".generators.pgn.method:PgnMethod",
        "See et al.'s pointer-generator; with a selector, the published Bottom-Up. Can be false.",
        3_000,
        network="pgn",
        settings=PgnSettings,
    ),
    "copynet": Method(
        ".generators.copynet:CopyNetMethod",
        "Generates and copies under one softmax. Can be false.",
        3_000,
        network="copynet",
        settings=SearchSettings,
    ),
    "pointer": Method(
        ".generators.pointer.method:PointerMethod",
        "Points at the source's words in any order, which can be false, or at one passage.",
        8_000,
        network="pointer",
        settings=PointerSettings,
    ),
    "tagger": Method(
        ".extractors.tagger.method:TaggerMethod",
        "The published Bottom-Up selector alone: its best sentences, or its phrases.",
        50_000,
        network="tagger",
        settings=TaggerSettings,
    ),
    "nam": Method(
        ".generators.nam.method:NamMethod",
        "A headline from a feed-forward language model: ABS and ABS+. Can be false.",
        30_000,
        network="nam",
        settings=NamSettings,
    ),
    "ras": Method(
        ".generators.ras:RasMethod",
        "A headline from an attentive Elman or LSTM decoder. Can be false.",
        20_000,
        network="ras",
        settings=HeadlineSettings,
    ),
    "summarunner": Method(
        ".extractors.summarunner:SummaRuNNerMethod",
        "Whole sentences, scored for content, salience, novelty and place.",
        80_000,
        network="summarunner",
        settings=ExtractionSettings,
    ),
    "neusum": Method(
        ".extractors.neusum:NeuSumMethod",
        "Whole sentences, each scored by what it adds to those chosen.",
        60_000,
        network="neusum",
        settings=ExtractionSettings,
    ),
    "bertsum": Method(
        ".extractors.bertsum.method:BertSumMethod",
        "Whole sentences from a text's opening, by a fine-tuned encoder such as BERT.",
        12_000,
        network="bertsum",
        settings=BertSumSettings,
        needs=_INSTALL_PRETRAINED,
        modules=("transformers",),
    ),
    "pretrained": Method(
        ".prompted.pretrained.method:Pretrained",
        "BART, T5, PEGASUS or the like, given as --model. Fluent, slow, and not always true.",
        500,
        settings=PretrainedSettings,
        model_source=".prompted.pretrained.source:ModelSource.open",
        needs=_INSTALL_PRETRAINED,
        modules=("ctranslate2", "transformers"),
    ),
}
