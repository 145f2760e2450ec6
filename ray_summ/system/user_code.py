"""A user's own classes, named as package.module:Class: importing them, and finding their files."""

import hashlib
import inspect
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from ray_summ.errors import UserError


def is_class_path(name: str) -> bool:
    return bool(re.fullmatch(r"\w+(\.\w+)*:\w+(\.\w+)*", name))


def class_path(cls: type) -> str:
    return f"{cls.__module__}:{cls.__qualname__}"


def import_class(path: str, base: type) -> Any:
    """An error in the user's own code keeps its trace."""
    try:
        module = resolve_name(path.partition(":")[0] + ":")
    except ModuleNotFoundError as error:
        raise UserError(
            f"Cannot import {path}: there is no module {error.name}. Install it, put its folder on "
            "PYTHONPATH, or run the command in that folder."
        ) from None
    try:
        found = resolve_name(path)
    except AttributeError:
        raise UserError(f"{module.__name__} has no class {path.partition(':')[2]}.") from None
    if not (isinstance(found, type) and issubclass(found, base)):
        raise UserError(f"{path} is no subclass of {base.__module__}.{base.__name__}.")
    if inspect.isabstract(found):
        lacking = ", ".join(sorted(found.__abstractmethods__))  # type: ignore[attr-defined]
        raise UserError(f"{path} does not define {lacking}.")
    return found


def code_digest(path: str) -> str:
    """Changes with any Python file in the class's top-level package."""
    digest = hashlib.sha256()
    for root in _roots(path):
        for file in sorted(root.rglob("*.py")) if root.is_dir() else [root]:
            digest.update(hashlib.sha256(file.read_bytes()).digest())
    return digest.hexdigest()


def files_to_send(names: Iterable[str]) -> list[Path]:
    """The top-level packages and modules behind those names that are class paths.

    An installed package is left out: it may be large, and other machines need its dependencies too.
    """
    roots = {root for name in names if is_class_path(name) for root in _roots(name)}
    installed = {"site-packages", "dist-packages"}
    return sorted(root for root in roots if installed.isdisjoint(root.parts))


def _roots(path: str) -> list[Path]:
    """A namespace package has several folders, and a module that a notebook made has no file."""
    module = sys.modules[re.split("[.:]", path)[0]]
    places = getattr(module, "__path__", None) or [getattr(module, "__file__", None)]
    return [Path(place).resolve() for place in places if place and Path(place).exists()]
