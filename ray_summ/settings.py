"""The base of all settings objects, and the settings that every method shares."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ray_summ.errors import UserError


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


class MethodSettings(Settings):
    max_words: int = Field(80, ge=1)
    """The most words in a summary. Two Chinese or Japanese characters count as one."""
