"""Matching a path against a glob, each as a list of names."""

from collections.abc import Sequence
from fnmatch import fnmatchcase


def matches(pattern: Sequence[str], path: Sequence[str]) -> bool:
    """A matched folder brings all that it holds. A path that ends in "" is a folder to search."""
    if not pattern or list(path) == [""]:
        return True
    if not path:
        return False
    if pattern[0] == "**":
        return matches(pattern[1:], path) or matches(pattern, path[1:])
    return fnmatchcase(path[0], pattern[0]) and matches(pattern[1:], path[1:])
