"""Files that a tool saves beside the data, and that hold none of its rows."""

import json
import re

from ray_summ.errors import UserError
from ray_summ.storage.inputs.files import InputFile

_NOTES = re.compile(r"(^|/)(readme|licen[cs]e)(\.md|\.markdown|\.rst|\.txt)?$", re.IGNORECASE)
# The endings that Windows ties to a page, which browsers follow. Any word would take in a folder
# of real pages, such as news-archive/ beside news.html.
_PAGE_FOLDER = re.compile(
    r"[-_.](files?|filer|Dateien|fichiers|bestanden|archivos|arquivos|ficheiros|fitxers|fitxategiak"
    r"|tiedostot|pliki|soubory|elemei|dosyalar|datoteke|fajlovi|failid|fails|bylos)/"
)
_APPLE_INDEX = ".mbox/table_of_contents"
_OF_A_DATASET = re.compile(r"dataset_(info|dict)\.json|state\.json|cache-[0-9a-f]{16}.*\.arrow")


def without_side_files(files: list[InputFile]) -> list[InputFile]:
    files = [file for file in files if not file.uri.endswith(_APPLE_INDEX)]
    files = _without_dataset_files(_without_page_folders(files))
    tables = [file for file in files if not (file.is_document or _NOTES.search(file.name))]
    if any(table.size for table in tables):  # _index.md is a document only among documents.
        files = [f for f in files if not (f.is_document and f.name.rpartition("/")[2][0] == "_")]
    if tables:
        return [file for file in files if not _NOTES.search(file.name)]
    return [file for file in files if file.is_document] or files


def _without_page_folders(files: list[InputFile]) -> list[InputFile]:
    """A browser saves a complete page as x.html, with its pictures and frames in x_files/."""
    pages = {file.name.rpartition(".")[0] for file in files if file.format == "html"}
    return [
        file
        for file in files
        if not any(file.name[: end.start()] in pages for end in _PAGE_FOLDER.finditer(file.name))
    ]


def _without_dataset_files(files: list[InputFile]) -> list[InputFile]:
    """Hugging Face's `datasets` saves notes with its Arrow files, and leaves old ones there."""
    if len(files) == 1 or not any(file.format == "arrow" for file in files):
        return files
    names = {file.name for file in files}
    saved = {
        _folder(file): _saved_names(file, names)
        for file in files
        if file.name == f"{_folder(file)}state.json"
        and f"{_folder(file)}dataset_info.json" in names
    }
    return [
        file
        for file in files
        if not _OF_A_DATASET.fullmatch(file.name.rpartition("/")[2])
        and (file.format != "arrow" or file.name in saved.get(_folder(file), names))
    ]


def _saved_names(state: InputFile, listed: set[str]) -> set[str]:
    with state.open() as source:
        try:
            names = {_folder(state) + each["filename"] for each in json.load(source)["_data_files"]}
        except (ValueError, KeyError, TypeError):
            raise state.corrupt("it does not list the dataset's files. Save it again.") from None
    if missing := names - listed:
        raise UserError(f"{state.uri} lists {min(missing)}, which is missing. Save it again.")
    return names


def _folder(file: InputFile) -> str:
    return file.name[: file.name.rfind("/") + 1]
