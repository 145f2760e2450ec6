"""The table of methods. Nothing heavy is imported until a method is loaded."""

import hashlib
import json
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from ray_summ.errors import UserError
from ray_summ.settings import MethodSettings
from ray_summ.summarizer import Summarizer
from ray_summ.version import __version__

DEFAULT_METHOD = "bottom-up"


@dataclass(frozen=True)
class Method:
    summarizer: str
    """Where the class is, as module:name."""
    settings: type[MethodSettings]
    description: str
    words_per_second: int
    """Roughly, on one core. The job uses it to size shards and to judge whether Ray would pay."""
    uses_model: bool = False
    uses_query: bool = False
    needs: str = ""
    """What must be installed beside the package."""


METHODS: dict[str, Method] = {
    "lead": Method(
        "ray_summ.extractive.lead:Lead", MethodSettings, "The first sentences.", 4_000_000
    ),
}


@dataclass(frozen=True)
class Recipe:
    """All that decides a text's summary. Small, checked, and cheap to send to a worker."""

    method: str
    settings: MethodSettings
    model: str | None
    signature: str
    """Changes whenever the method, its settings, its model or the package's version does."""

    def load(self) -> Summarizer:
        summarizer = resolve_name(METHODS[self.method].summarizer)
        return summarizer(self.settings)


def recipe(method: str = DEFAULT_METHOD, model: str | None = None, **settings: Any) -> Recipe:
    """Checks a choice of method, model and settings, without loading any of them."""
    if method not in METHODS:
        raise UserError(f"There is no method {method!r}. The methods are: {', '.join(METHODS)}.")
    entry = METHODS[method]
    if model is not None and not entry.uses_model:
        raise UserError(f"The method {method} uses no model.")
    checked = entry.settings.parse(settings)
    identity = json.dumps([__version__, method, checked.model_dump(mode="json")], sort_keys=True)
    return Recipe(method, checked, model, hashlib.sha256(identity.encode()).hexdigest()[:16])


def load(method: str = DEFAULT_METHOD, model: str | None = None, **settings: Any) -> Summarizer:
    """A summarizer that runs in this process. `model` is a model folder, local or on S3."""
    return recipe(method, model, **settings).load()
