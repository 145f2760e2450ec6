"""What PDF and Word documents share: the marks of print, as plain text."""

import re

_RAISED = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
_NOTE_MARK = re.compile(r"(?<=[.,;:!?”’\"。])[⁰¹²³⁴-⁹]+(?:[,⁻–][⁰¹²³⁴-⁹]+)*(?=\s|$)")
_SENTENCE_END = re.compile(r"[.!?…。！？।؟۔።][\"'”’»“)\]」』）]*$")


def raised(text: str) -> str:
    """A superscript, so that 10⁶ does not become 106."""
    return text.translate(_RAISED)


def without_note_marks(text: str) -> str:
    """A raised number after a stop refers to a note, and would hide the sentence's end."""
    return _NOTE_MARK.sub("", text)


def ends_sentence(text: str) -> bool:
    return bool(_SENTENCE_END.search(text[-8:]))
