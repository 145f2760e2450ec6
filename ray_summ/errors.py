"""The exceptions that users are meant to see, and the advice that their messages share."""


class UserError(Exception):
    """A problem that the user can mend. The message names the cause and, if known, the fix."""


class UnreadableFiles(UserError):  # noqa: N818
    """Some input files could not be read. The message says what became of the others."""


class TooMuchLoss(UserError):  # noqa: N818
    """A run would have lost too much of the last result, and has published nothing."""


class TooManyFailed(UserError):  # noqa: N818
    """A run has published its rows, and too many of them are errors."""


class ObjectiveCrashed(UserError):  # noqa: N818
    """An objective or its network raised an exception. The message holds the trace."""


def spacy_install(pipeline: str) -> str:
    """The command that a message gives for a missing spaCy pipeline."""
    return f"pip install '.[parser]' && python -m spacy download {pipeline}"
