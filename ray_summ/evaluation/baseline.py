"""Lead-3, the baseline that every score is shown beside."""

from collections.abc import Iterable

import numpy as np

from ray_summ.text import parse
from ray_summ.text.punctuation import CLOSERS, STOPS
from ray_summ.text.tokens import NEW_LINE

_FIRST_REACH = 900
_BATCH_CHARACTERS = 500_000


def lead3(texts: Iterable[str | None]) -> list[str]:
    """The first three sentences of each text, one a line. Only a text's opening is read."""
    sources = [text or "" for text in texts]
    leads = [""] * len(sources)
    pending, reach = list(range(len(sources))), _FIRST_REACH
    while pending:
        size = max(_BATCH_CHARACTERS // reach, 1)
        batch, pending = pending, []
        for rows in (batch[at : at + size] for at in range(0, len(batch), size)):
            documents = parse([sources[row][:reach] for row in rows])
            ended = documents.among(STOPS | CLOSERS) | np.roll(documents.gaps >= NEW_LINE, -1)
            whole = ended[documents.sentence_tokens[1:] - 1]
            for index, row in enumerate(rows):
                text, sentences = sources[row], documents.sentences_of(index)
                # Where the third sentence ends can depend on all of the fourth, and a sentence
                # that was cut off looks unpunctuated.
                if (len(sentences) < 5 or not whole[sentences[:3]].all()) and len(text) > reach:
                    pending.append(row)
                    continue
                spans = map(documents.sentence_span, sentences[:3])
                leads[row] = "\n".join(text[start:end].replace("\n", " ") for start, end in spans)
        reach *= 3
    return leads
