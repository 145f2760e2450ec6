"""The base of all settings objects, and the settings that every method shares."""

from collections.abc import Mapping
from typing import Any, Self, TypeVar, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ray_summ.errors import UserError
from ray_summ.text.markup import TextFormat

T = TypeVar("T")


class Settings(BaseModel):
    """Frozen and typed. A field's docstring is its help text on the command line."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Validates what a user gave, with a message that names each wrong setting."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problems = [
                f"{'.'.join(map(str, problem['loc'])) or 'settings'}: "
                + ("no such setting" if problem["type"] == "extra_forbidden" else problem["msg"])
                for problem in error.errors()
            ]
            known = ", ".join(cls.model_fields)
            raise UserError(f"{'; '.join(problems)}. The settings are: {known}.") from None

    def unused(self) -> dict[str, str]:
        """The settings that the others leave with no effect, each with the condition for that."""
        return {}

    def refuse(self, unused: Mapping[str, str]) -> None:
        """Raises if any of them was changed from its default."""
        for name, condition in unused.items():
            if getattr(self, name) != type(self).model_fields[name].default:
                raise UserError(f"The setting {name} has no effect {condition}. Leave it out.")


class ReadsTexts(Settings):
    text_format: TextFormat = "auto"
    """How the texts are marked up. auto tells for each; plain leaves all markup in the text."""


class MethodSettings(ReadsTexts):
    max_words: int = Field(80, ge=1)
    """The most words in a summary. Two Chinese or Japanese characters, or three Thai, are one."""
    max_sentences: int | None = Field(None, ge=1)
    """The most sentences in a summary. By default, as many as fit in max_words."""

    @property
    def word_limit(self) -> int:
        """The hard limit on a summary's words, also for a method whose max_words may be None."""
        return self.max_words

    @property
    def whole_words(self) -> int:
        """A text of up to so many words is returned whole, if it is within max_sentences too."""
        return self.word_limit

    def unused_with(self, network: Mapping[str, Any]) -> dict[str, str]:
        """As `unused`, for a trained method whose network has these settings."""
        return self.unused()


def in_brackets(cls: type, kind: type[T]) -> type[T]:
    """The subclass of `kind` that a class names in brackets, as in `Summarizer[MmrSettings]`."""
    for ancestor in cls.__mro__:
        for base in vars(ancestor).get("__orig_bases__", ()):
            for argument in get_args(base):
                named = getattr(argument, "__bound__", None) or get_origin(argument) or argument
                if isinstance(named, type) and issubclass(named, kind):
                    return named
    return kind
