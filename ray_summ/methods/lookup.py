"""From a method's name to its entry: a line of the table, or a user's package.module:Class."""

import inspect

from ray_summ.errors import UserError
from ray_summ.methods.entry import Method, absolute
from ray_summ.methods.table import METHODS
from ray_summ.summarizer import Summarizer
from ray_summ.system.user_code import import_class, is_class_path


def find_method(name: str) -> Method:
    if name in METHODS:
        return METHODS[name]
    if not is_class_path(name):
        raise UserError(
            f"There is no method {name!r}. The methods are: {', '.join(METHODS)}; or your own, "
            "as package.module:Class."
        )
    own = import_class(name, Summarizer)
    description = inspect.cleandoc(own.__doc__ or "Your own method.").partition("\n")[0]
    network = _network_name(name, own)
    return Method(name, description, own.words_per_second, network, uses_query=own.uses_query)


def _network_name(name: str, own: type) -> str | None:
    """A subclass that keeps a listed method's network runs that method's models."""
    if not hasattr(own, "network_class"):
        return None
    network = own.network_class()
    if inspect.isabstract(network) or network.__module__ == "ray_summ.nn.model":
        raise UserError(f"{name} names no network. Give its base both: Base[Settings, Network].")
    listed = {absolute(entry.summarizer): entry.network for entry in METHODS.values()}
    for base in own.__mro__:
        shared = listed.get(f"{base.__module__}:{base.__qualname__}")
        if shared and base.network_class() is network:  # type: ignore[attr-defined]
            return shared
    return name
