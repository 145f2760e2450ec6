"""A choice of method, model and settings: checked without loading them, then loaded anywhere."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from ray_summ.decoding.settings import MaskSettings
from ray_summ.errors import UserError
from ray_summ.methods.lookup import find_method
from ray_summ.methods.table import DEFAULT_METHOD, METHODS, Method, resolve
from ray_summ.nn.model_folder import ModelFolder
from ray_summ.settings import MethodSettings
from ray_summ.summarizer import Summarizer
from ray_summ.system.user_code import code_digest
from ray_summ.version import __version__

if TYPE_CHECKING:
    from ray_summ.nn.model import Model
    from ray_summ.training.plan import Trainable

_FOR_OTHER_LANGUAGES = "lexrank"
_CONTENT_SELECTORS = ("tagger", "bottom-up")


@dataclass(frozen=True)
class MethodConfig:
    """All that decides a text's summary. Small, checked, and cheap to send to a worker."""

    method: str
    entry: Method
    settings: MethodSettings
    model: str | None
    signature: str
    """Changes whenever the method, its settings, its model or the package's version does."""
    folder: Any = None
    """A ModelFolder, or what the entry's `model_source` gave. Either has an `identity`."""
    selector: ModelFolder | None = None

    def usable(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """Those of `settings` that this method has, and that would take effect on this model."""
        kind = type(self.settings)
        own = {name: value for name, value in settings.items() if name in kind.model_fields}
        unused = _unused(self.entry, kind.parse(own), self.folder)
        return {name: value for name, value in own.items() if name not in unused}

    def load(self) -> Summarizer:
        if not self.entry.network:
            folder = [self.folder] if self.folder else []
            return _summarizer(self.method, self.entry, self.settings, *folder)
        limits = {
            "max_words": self.settings.whole_words,
            "max_sentences": self.settings.max_sentences,
        }
        fallback = configure(_FOR_OTHER_LANGUAGES, None, **limits).load()
        model = load_network(self.folder, self.entry)
        selector = self.selector and load_network(self.selector)
        return _summarizer(self.method, self.entry, self.settings, model, fallback, selector)


def configure(
    method: str = DEFAULT_METHOD, model: str | None = None, **settings: Any
) -> MethodConfig:
    entry = _installed(method)
    if model is not None and not entry.uses_model:
        raise UserError(f"The method {method} uses no model.")
    checked, selector = _checked(entry, settings)
    folder = _folder(method, entry, model) if entry.uses_model else None
    checked.refuse(_unused(entry, checked, folder))
    # A selector counts by what its folder holds, as a model does, and a user's method by its code.
    values = checked.model_dump(mode="json") | ({"selector": selector.identity} if selector else {})
    identity = [__version__, method, values, folder and folder.identity]
    identity += [] if method in METHODS else [code_digest(method)]
    signature = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:16]
    return MethodConfig(method, entry, checked, model, signature, folder, selector)


def load(method: str = DEFAULT_METHOD, model: str | None = None, **settings: Any) -> Summarizer:
    """A summarizer that runs in this process. `model` is a folder, local or on S3, or "shipped"."""
    return configure(method, model, **settings).load()


def load_network(folder: ModelFolder, entry: Method | None = None) -> "Model":
    """Without `entry`, the network must be a listed one: a folder never names code to import."""
    from ray_summ.nn.weights import load_model

    return load_model(folder, (entry or METHODS[folder.network]).summarizer_class().network_class())


def with_model(method: str, settings: Mapping[str, Any], model: "Model") -> Summarizer:
    """A method around a network that is in memory, as one in training is."""
    entry = find_method(method)
    checked, selector = _checked(entry, settings)
    return _summarizer(method, entry, checked, model, None, selector and load_network(selector))


def trainable(method: str) -> "Trainable":
    from ray_summ.training.plan import Trainable

    entry = _installed(method)
    if not entry.network:
        trained = ", ".join(name for name, each in METHODS.items() if each.network)
        raise UserError(f"The method {method} has nothing to train. These do: {trained}.")
    summarizer = entry.summarizer_class()
    return Trainable(
        network=entry.network,
        network_class=summarizer.network_class(),
        objective=summarizer.objective,
        defaults=summarizer.training_defaults,
        writes_words=summarizer.writes_words,
        parse_settings=lambda values: _checked(entry, values)[0],
        summarizer=partial(with_model, method),
    )


def _installed(method: str) -> Method:
    entry = find_method(method)
    if missing := [module for module in entry.modules if not find_spec(module)]:
        lacking = " and ".join(missing)
        raise UserError(f"The method {method} needs {lacking}. In the checkout, run: {entry.needs}")
    return entry


def _summarizer(method: str, entry: Method, *arguments: Any) -> Summarizer:
    summarizer = entry.summarizer_class()(*arguments)
    summarizer.name = summarizer.name or method
    return summarizer


def _checked(entry: Method, values: Mapping[str, Any]) -> tuple[MethodSettings, ModelFolder | None]:
    """The settings, and the content selector that they name, if any."""
    settings = entry.settings_class().parse(values)
    if not (isinstance(settings, MaskSettings) and settings.selector):
        return settings, None
    folder = ModelFolder.open(settings.selector)
    if folder.network not in _CONTENT_SELECTORS:
        raise UserError(
            f"{folder.uri} holds a {folder.network} model. A selector is a tagger or bottom-up one."
        )
    return settings, folder


def _unused(entry: Method, settings: MethodSettings, folder: Any) -> dict[str, str]:
    return settings.unused_with(folder.settings) if entry.network else settings.unused()


def _folder(method: str, entry: Method, model: str | None) -> Any:
    if entry.model_source:
        return resolve(entry.model_source)(model)
    folder = ModelFolder.open(model)
    if folder.network == entry.network:
        return folder
    if folder.uri is None:
        raise UserError(f"No {method} model is shipped: train one, and give its folder as --model.")
    raise UserError(
        f"{folder.uri} holds a {folder.network} model, which {method} cannot run. "
        f"Give --method {folder.network}."
    )
