"""Lead-3, the baseline that every score is shown beside."""

from collections.abc import Iterable

from ray_summ.text import parse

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
            for index, row in enumerate(rows):
                text, sentences = sources[row], documents.sentences_of(index)
                # Where the third sentence ends can depend on all of the fourth.
                if len(sentences) < 5 and len(text) > reach:
                    pending.append(row)
                    continue
                spans = map(documents.sentence_span, sentences[:3])
                leads[row] = "\n".join(text[start:end].replace("\n", " ") for start, end in spans)
        reach *= 3
    return leads
