"""Lists the files that a path, folder or glob matches, without opening them.

Of a Delta Lake or Iceberg table, only the files that its log names are listed.
"""

import glob
import os
import re
from importlib.util import find_spec
from pathlib import Path

from ray_summ.errors import UserError
from ray_summ.storage.inputs.files import DOCUMENTS, FORMATS, InputFile
from ray_summ.storage.inputs.globs import matches
from ray_summ.storage.inputs.side_files import without_side_files
from ray_summ.storage.inputs.tables.selection import Survey, named_log
from ray_summ.storage.locations import normalize, open_store

_INSTALL = "In the checkout, run: pip install '.[documents]'"
_WILDCARD = re.compile(r"[*?[]")
_HIDDEN = re.compile(
    rf"""(^|/) (
        \. | ~\$                                   # dot files; Office's lock files
      | _ (?! [^/]*= | [^/]*\.({"|".join(DOCUMENTS)})$ )  # _SUCCESS; not _day=1/ or _index.md
      | (thumbs\.db | desktop\.ini | [^/]*_\$folder\$) $
    )""",
    re.VERBOSE | re.IGNORECASE,
)


def list_inputs(uri: str | os.PathLike[str]) -> list[InputFile]:
    """The files of a file, folder or glob, sorted by name. There is at least one."""
    return with_rows(list_files(uri), uri)


def list_files(uri: str | os.PathLike[str]) -> list[InputFile]:
    """As `list_inputs`, but unchecked, and with the empty files."""
    location = normalize(uri)
    files = named_log(location) or _search(location, []) or _single(location) or _glob(location)
    if not files:
        raise UserError(f"There is no input at {location}: it is missing or has no visible file.")
    return without_side_files(files)


def with_rows(files: list[InputFile], uri: str | os.PathLike[str]) -> list[InputFile]:
    files = [file for file in files if file.size or not _may_be_empty(file)]
    if not any(file.size for file in files):
        raise UserError(f"The input {normalize(uri)} is empty.")
    _check_formats(files)
    return files


def _may_be_empty(file: InputFile) -> bool:
    """Spark writes an empty file for an empty partition; an empty .parquet is a broken one."""
    return file.extension == "mbox" or not (file.is_document or file.format in ("parquet", "arrow"))


def _single(location: str) -> list[InputFile]:
    folder, _, name = location.rpartition("/")
    if folder == "s3:/":
        return []
    store = open_store(folder or "/")
    found = [InputFile(store, *entry) for entry in [store.stat(name)] if entry]
    return Survey(store, [glob.escape(name)], _HIDDEN).current(found)


def _glob(location: str) -> list[InputFile]:
    if not (wildcard := _WILDCARD.search(location)):
        return []
    cut = location.rindex("/", 0, wildcard.start())
    return _search(location[:cut] or "/", location[cut + 1 :].split("/"))


def _search(folder: str, pattern: list[str]) -> list[InputFile]:
    def skip(name: str) -> bool:
        survey.see(name)
        return bool(_HIDDEN.search(name)) or not matches(pattern, name.split("/"))

    if Path(folder).is_file():
        return []
    store = open_store(folder)
    survey = Survey(store, pattern, _HIDDEN)
    prefix = _WILDCARD.split(pattern[0])[0] if pattern else ""
    return survey.current([InputFile(store, *entry) for entry in store.list(prefix, skip)])


def _check_formats(files: list[InputFile]) -> None:
    """Skipping a file could drop rows unnoticed, and reading a stray note would add one."""
    choose = "choose the files with a quoted glob, such as 'folder/**/*.csv'"
    for file in files:
        if not file.format:
            known = ", ".join(f".{extension}" for extension in FORMATS if extension)
            raise UserError(
                f"{file.uri} is in none of the input formats ({known}; also as .gz, .bz2 or .zst)."
                f" Convert it, or {choose}."
            )
    kinds = {file.is_document: file.name for file in files}
    if len(kinds) > 1:
        raise UserError(
            f"{files[0].store.uri} holds both text files ({kinds[True]}) and tables "
            f"({kinds[False]}): {choose}."
        )
    if (pdfs := [file for file in files if file.format == "pdf"]) and not find_spec("pypdfium2"):
        raise UserError(f"{pdfs[0].uri} needs pypdfium2. {_INSTALL}")
