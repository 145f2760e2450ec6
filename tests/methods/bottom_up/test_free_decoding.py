import torch

from ray_summ.decoding.copy_mask import MaskedGenerator
from ray_summ.methods.bottom_up.settings import BottomUpSettings
from ray_summ.nn.vocabulary import SPECIAL, Vocabulary
from ray_summ.text import parse
from tests.tiny import build_model


@torch.no_grad()
def test_lower_precision_rounds_the_rare_words_and_no_others():
    torch.manual_seed(0)
    vocabulary = Vocabulary([*SPECIAL, *(f"word{number}" for number in range(6000))])
    model = build_model("bottom-up", {"generated": 6000}, vocabulary).eval()
    decoding = MaskedGenerator(model.generator(), BottomUpSettings(grounded=False), None)
    memory, state = decoding.encode(parse(["Barges pay a toll."]))

    def scores():
        step = decoding.step(memory, state, torch.zeros(1, 1, 0, dtype=torch.long))
        return step.scores[0, 0, :6000]

    exact = scores()
    model.decoder.lower_rare_words(torch.bfloat16)
    errors = (scores() - exact).abs()
    assert errors[:4096].max() < 1e-4 < errors[4096:].max() < 0.01
