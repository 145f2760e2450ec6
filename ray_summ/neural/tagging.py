"""The separate selector with no decoder, as Gehrmann et al. score it."""

from ray_summ.neural.extraction import Extraction
from ray_summ.neural.generator_settings import TaggerSettings
from ray_summ.neural.selector import SelectorAlone
from ray_summ.summary import Summary
from ray_summ.text import Documents


class TaggerAlone(Extraction, SelectorAlone):
    name = "tagger"
    settings: TaggerSettings

    def decode(self, documents: Documents) -> list[Summary]:
        method = SelectorAlone if self.settings.unit == "phrases" else Extraction
        return method.decode(self, documents)
