"""The part of each text that a model with a cut-off reads."""

import numpy as np

from ray_summ.text import Documents, parse


def head(documents: Documents, tokens: int) -> Documents:
    """Each text's first `tokens` tokens. Their positions and offsets stay as they were."""
    lengths = np.diff(documents.text_tokens)
    if lengths.max() <= tokens:
        return documents
    ends = documents.ends[documents.text_tokens[:-1] + np.minimum(lengths, tokens) - 1].tolist()
    return parse([text[:end] for text, end in zip(documents.texts, ends, strict=True)])
