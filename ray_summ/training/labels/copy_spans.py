"""The content selector's labels: the source's spans that its reference copies."""

import numpy as np

from ray_summ.arrays import Bools
from ray_summ.text import Documents
from ray_summ.text.alignment import longest_runs, translate


def copied_spans(documents: Documents, references: Documents) -> Bools:
    """Gehrmann et al.'s labels: longest runs that the reference has too, the first time each."""
    labels = np.zeros(len(documents.ids), bool)
    sources, targets = documents.ids.tolist(), translate(references, documents).tolist()
    for row, offset in enumerate(documents.text_tokens[:-1].tolist()):
        source = sources[offset : documents.text_tokens[row + 1]]
        target = targets[references.text_tokens[row] : references.text_tokens[row + 1]]
        seen = set()
        for start, found, length in longest_runs(source, target):
            if (found, length) not in seen:
                seen.add((found, length))
                labels[offset + start : offset + start + length] = True
    return labels
