"""What the job must know of a method before it imports it."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from ray_summ.settings import MethodSettings


@dataclass(frozen=True)
class Method:
    summarizer: str
    """Where the class is, as module:Class. A module that starts with "." lies in this package."""
    description: str
    words_per_second: int
    """Roughly, on one core. The job uses it to size shards and to judge whether Ray would pay."""
    network: str | None = None
    """For a trained method, the name that its model folders record: its own, or that of the method
    whose network it shares."""
    settings: type[MethodSettings] | None = None
    """The class's own settings, if they lie in a module that imports no torch. `ray-summ methods
    NAME` and a rerun with nothing to do can then leave the class's module unimported."""
    uses_query: bool = False
    model_source: str | None = None
    """For a method that runs someone else's model: the function that opens `--model`."""
    needs: str = ""
    """The command that installs what it needs beside the package."""
    modules: tuple[str, ...] = ()
    """What that command makes importable."""

    @property
    def uses_model(self) -> bool:
        return bool(self.network or self.model_source)

    def summarizer_class(self) -> Any:
        return resolve(self.summarizer)

    def settings_class(self) -> type[MethodSettings]:
        return self.settings or self.summarizer_class().settings_class()


def absolute(location: str) -> str:
    return __package__ + location if location.startswith(".") else location


def resolve(location: str) -> Any:
    return resolve_name(absolute(location))
