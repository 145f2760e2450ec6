"""The pointer-generator as the judge of shortened sentences, which it writes out word by word.

The cut network judges each cut alone. The decoder has learned from highlights and titles what a
whole shortened sentence looks like.
"""

from collections.abc import Sequence

import numpy as np
from torch import Tensor

from ray_summ.arrays import Floats, Ints
from ray_summ.grounding.compressions import Compression, kept_tokens
from ray_summ.methods.bottom_up.decoder import DecoderOutput
from ray_summ.methods.bottom_up.network import LINE_ACTIONS, BottomUpModel
from ray_summ.methods.bottom_up.selector import Selection
from ray_summ.nn.copying import Target, mix
from ray_summ.text import Documents

_LINES_AT_ONCE = 256


def judge(
    model: BottomUpModel, documents: Documents, selection: Selection, lines: Sequence[Compression]
) -> Floats:
    """The decoder's log-probability of each line, given its sentence."""
    scores = [np.zeros(0, np.float32)]
    for start in range(0, len(lines), _LINES_AT_ONCE):
        chances, *_ = write(model, documents, selection, lines[start : start + _LINES_AT_ONCE])
        scores.append(chances.sum(1).cpu().numpy())
    return np.concatenate(scores)


def write(
    model: BottomUpModel, documents: Documents, selection: Selection, lines: Sequence[Compression]
) -> tuple[Tensor, DecoderOutput, Ints, Ints]:
    """(B, T) each step's log-probability; the decoder's output; the tokens read and written."""
    sentences = np.array([line.sentence for line in lines])
    memory, tokens = model.line_memory(documents, selection, sentences)
    written, owner, _ = kept_tokens(lines)
    size = len(documents.ids)
    kept = np.isin(tokens + np.arange(len(lines))[:, None] * size, written + owner * size)
    kept &= memory.source.real.cpu().numpy()
    places = np.argsort(~kept, 1, kind="stable")
    places[~np.take_along_axis(kept, places, 1)] = -1
    target = Target.of(np.where(places < 0, -1, places + LINE_ACTIONS), model.like)
    output = model.decoder.teach(memory, target.previous, LINE_ACTIONS)
    mixed = mix(output.generate, output.copy_gate * output.attention + 1e-9, memory.source)
    return mixed.gather(2, target.actions[..., None])[..., 0] * target.real, output, tokens, places
