"""What a model's own summaries are worth, for objectives that compare or reward them."""

from collections.abc import Sequence

from ray_summ.arrays import Floats
from ray_summ.evaluation import MAIN_METRICS, F, rouge_array
from ray_summ.text import Documents


def rouge_rewards(candidates: Sequence[Sequence[str]], references: Documents) -> Floats:
    """(B, K) the mean of ROUGE-1, 2 and Lsum, from 0 to 100, of each text's K candidates."""
    written = [text for own in candidates for text in own]
    wanted = [text for text, own in zip(references.texts, candidates, strict=True) for _ in own]
    scores = rouge_array(written, wanted, metrics=MAIN_METRICS)
    return scores[..., F].mean(1).reshape(len(candidates), -1)
