"""From a method's name to its entry: a line of the table, or a user's package.module:Class."""

import inspect
from dataclasses import replace
from typing import Any

from ray_summ.errors import UserError
from ray_summ.methods.table import METHODS, Method, absolute
from ray_summ.summarizer import Summarizer
from ray_summ.system.user_code import class_path, import_class, is_class_path

_UNKNOWN_SPEED = 10_000


def find_method(name: str) -> Method:
    if name in METHODS:
        return METHODS[name]
    if not is_class_path(name):
        raise UserError(
            f"There is no method {name!r}. The methods are: {', '.join(METHODS)}; or your own, "
            "as package.module:Class."
        )
    own = import_class(name, Summarizer)
    bases = _listed_bases(own)
    # A subclass of a listed method needs and opens what that does, and is about as fast.
    inherited = next(iter(bases.values()), Method(name, "", _UNKNOWN_SPEED))
    return replace(
        inherited,
        summarizer=name,
        description=inspect.cleandoc(own.__doc__ or "Your own method.").partition("\n")[0],
        words_per_second=own.words_per_second or inherited.words_per_second,
        network=_network_name(name, own, bases),
        settings=None,
        uses_query=own.uses_query,
    )


def _listed_bases(own: type) -> dict[Any, Method]:
    """The nearest first."""
    listed = {absolute(entry.summarizer): entry for entry in METHODS.values()}
    return {base: entry for base in own.__mro__ if (entry := listed.get(class_path(base)))}


def _network_name(name: str, own: type, bases: dict[Any, Method]) -> str | None:
    """A subclass that keeps a listed method's network runs that method's models."""
    if not hasattr(own, "network_class"):
        return None
    network = own.network_class()
    if inspect.isabstract(network) or network.__module__ == "ray_summ.nn.model":
        raise UserError(f"{name} names no network. Give its base both: Base[Settings, Network].")
    shared = (e.network for base, e in bases.items() if base.network_class() is network)
    return next(shared, name)
