"""The one exception that users are meant to see, and the advice that its messages share."""


class UserError(Exception):
    """A problem that the user can mend. The message names the cause and, if known, the fix."""


def spacy_install(pipeline: str) -> str:
    """The command that a message gives for a missing spaCy pipeline."""
    return f"pip install '.[parser]' && python -m spacy download {pipeline}"
