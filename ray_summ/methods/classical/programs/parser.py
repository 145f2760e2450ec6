"""Dependency parses of English sentences, by spaCy, turned into chunks."""

from __future__ import annotations

import re
from functools import cache
from typing import TYPE_CHECKING

from ray_summ.arrays import Ints
from ray_summ.grounding.parse_cuts import find_cuts
from ray_summ.methods.classical.programs.chunks import Chunks, chunk_sentences
from ray_summ.text import Documents
from ray_summ.text.documents import Span
from ray_summ.text.language import ENGLISH, language_of

if TYPE_CHECKING:  # spaCy imports torch, which checking a method's settings must not.
    from spacy.language import Language
    from spacy.tokens import Doc

MAX_TOKENS = 120
"""A longer sentence stays whole: its parse is seldom right."""


def chunk_by_parse(documents: Documents, row: int, sentences: Ints) -> Chunks:
    """A sentence that is not English, or lies in a quotation, is one chunk."""
    nlp = pipeline()
    parsed = [sentence for sentence in sentences.tolist() if _can_parse(documents, sentence)]
    cuts: dict[int, list[Span]] = {}
    # Without the zone, spaCy remembers every word that it has ever seen.
    with nlp.memory_zone():
        statements = (documents.span(*_statement(documents, sentence)) for sentence in parsed)
        split = [_split(nlp, documents.texts[row], span) for span in statements]
        parses = nlp.pipe(doc for doc, _ in split)
        for sentence, doc, (_, spans) in zip(parsed, parses, split, strict=True):
            cuts[sentence] = [(spans[cut[0]][0], spans[cut[-1]][1]) for cut in find_cuts(doc)]
    return chunk_sentences(documents, sentences, [cuts.get(sentence, ()) for sentence in sentences])


@cache
def pipeline() -> Language:
    import spacy

    return spacy.load("en_core_web_sm", exclude=["ner", "lemmatizer", "attribute_ruler", "senter"])


def _statement(documents: Documents, sentence: int) -> tuple[int, int]:
    return documents.statement_starts[sentence], documents.sentence_tokens[sentence + 1]


def _can_parse(documents: Documents, sentence: int) -> bool:
    first, last = _statement(documents, sentence)
    return (
        0 < last - first <= MAX_TOKENS
        and documents.ends[last - 1] - documents.starts[first] <= 20 * MAX_TOKENS
        and not documents.quoted[sentence]
        and language_of(list(filter(str.isalpha, documents.forms_between(first, last)))) == ENGLISH
    )


def _split(nlp: Language, text: str, span: Span) -> tuple[Doc, list[Span]]:
    """The sentence with no token for extra spaces, which mislead the parser, and their spans."""
    from spacy.tokens import Doc

    # spaCy cannot encode half a surrogate pair.
    sentence = re.sub("[\ud800-\udfff]", "\ufffd", text[slice(*span)])
    tokens = [token for token in nlp.make_doc(sentence) if not token.is_space]
    spans = [(span[0] + token.idx, span[0] + token.idx + len(token)) for token in tokens]
    spaces = [text[end : end + 1].isspace() for _, end in spans]
    return Doc(nlp.vocab, [token.text for token in tokens], spaces), spans
