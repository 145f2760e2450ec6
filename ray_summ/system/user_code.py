"""A user's own classes, named as package.module:Class: importing them, and finding their files."""

import ast
import hashlib
import inspect
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from ray_summ.errors import UserError

_DOTTED = r"(?!\d)\w+(\.(?!\d)\w+)*"


def is_class_path(name: str) -> bool:
    return bool(re.fullmatch(rf"{_DOTTED}:{_DOTTED}", name))


def class_path(cls: type) -> str:
    return f"{cls.__module__}:{cls.__qualname__}"


def import_class(path: str, base: type) -> Any:
    """An error in the user's own code keeps its trace."""
    name = path.partition(":")[0]
    try:
        module = resolve_name(f"{name}:")
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        if ".py:" in path:
            raise UserError(f"Name the module without .py: {path.replace('.py:', ':')}") from None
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


def code_digest(*names: str) -> str:
    """Changes with any of the user's own files behind those names."""
    digest = hashlib.sha256()
    for _, file in sorted(_own_files(names).items()):
        digest.update(hashlib.sha256(file.read_bytes()).digest())
    return digest.hexdigest()


def copy_code(names: Iterable[str], folder: Path) -> list[Path]:
    """Copies the user's own files into `folder`, and gives the packages and modules now there.

    An installed package is left out: it may be large, and other machines need its dependencies too.
    """
    for place, file in _own_files(names).items():
        if not _is_installed(file):
            (folder / place).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, folder / place)
    return sorted(folder.iterdir())


def _own_files(names: Iterable[str]) -> dict[Path, Path]:
    """The Python files behind the names that are class paths, by their place on the import path.

    They are a class's top-level package, and the packages and modules beside it that it imports.
    Other files are never among them, since a project's folder also holds its data and its keys.
    """
    waiting = [root for name in names if is_class_path(name) for root in _roots(name)]
    seen, files = set(waiting), {}
    while waiting:
        root = waiting.pop()
        for file in _python_files(root):
            files[file.relative_to(root.parent)] = file
            imported = [] if _is_installed(root) else _imports(file)
            beside = {r for name in imported for r in _roots(name) if r.parent == root.parent}
            waiting += beside - seen
            seen |= beside
    return files


def _roots(name: str) -> list[Path]:
    """Where a name's top-level package lies. A namespace package has several folders."""
    top = re.split("[.:]", name)[0]
    try:
        spec = None if top == "ray_summ" else find_spec(top)
    except ValueError:  # A script or a notebook, which Ray sends by value.
        return [Path(file) for file in [getattr(sys.modules[top], "__file__", "")] if file]
    places = (spec.submodule_search_locations or [spec.origin or ""]) if spec else []
    return [Path(place).absolute() for place in places if place and Path(place).exists()]


def _python_files(root: Path) -> Iterator[Path]:
    """Those that can be imported, which leaves out a virtual environment's."""
    if root.is_dir():
        for entry in root.iterdir():
            if entry.name.removesuffix(".py").isidentifier():
                yield from _python_files(entry)
    elif root.suffix == ".py" and root.exists():
        yield root


def _imports(file: Path) -> Iterator[str]:
    """From its source, so that an import inside a function counts. `modulefinder` does the same,
    but fails on namespace packages."""
    with suppress(SyntaxError):  # A draft that nothing imports.
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                yield node.module


def _is_installed(path: Path) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
