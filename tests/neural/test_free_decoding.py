import torch

from ray_summ.neural.bottom_up import FreeDecoding
from ray_summ.neural.settings import BottomUpSettings
from ray_summ.neural.vocabulary import SPECIAL, Vocabulary
from ray_summ.neural.weights import build_model
from ray_summ.text import parse


@torch.no_grad()
def test_lower_precision_rounds_the_rare_words_and_no_others():
    torch.manual_seed(0)
    vocabulary = Vocabulary([*SPECIAL, *(f"word{number}" for number in range(6000))])
    model = build_model("bottom-up", {"generated": 6000}, vocabulary).eval()
    decoding = FreeDecoding(model, BottomUpSettings(grounded=False))
    memory, state = decoding.encode(parse(["Barges pay a toll."]))

    def scores():
        step = decoding.step(memory, state, torch.zeros(1, 1, 0, dtype=torch.long))
        return step.scores[0, 0, :6000]

    exact = scores()
    model.decoder.lower_rare_words(torch.bfloat16)
    errors = (scores() - exact).abs()
    assert errors[:4096].max() < 1e-4 < errors[4096:].max() < 0.01
