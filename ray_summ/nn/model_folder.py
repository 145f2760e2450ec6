"""The model folder: settings, vocabulary and weights. Opening one imports no torch.

`model.json` is written last and names the other two files, whose names hold a hash of their
content. So a folder that is being updated always holds one whole model.
"""

import hashlib
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ray_summ.errors import UserError
from ray_summ.storage.locations import normalize, open_store
from ray_summ.storage.store import Store

FORMAT = 3
INDEX = "model.json"
SHIPPED = Path(__file__).resolve().parents[1] / "default_model"
SHIPPED_NAME = "shipped"
"""Stands for that model wherever one is taken. A folder of this name is ./shipped."""

_PARTS = {"vocabulary": "txt", "weights": "safetensors"}
_PART_NAME = re.compile(r"(vocabulary|weights)-[0-9a-f]{16}\.\w+")


@dataclass(frozen=True)
class ModelFolder:
    uri: str | None
    """None is the shipped model, which lies in another place on each machine."""
    network: str
    settings: dict[str, Any]
    files: dict[str, str]
    training: dict[str, Any]
    """How the model came about. Nothing depends on it."""

    @classmethod
    def open(cls, uri: str | None) -> "ModelFolder":
        uri = None if uri is None or uri == SHIPPED_NAME else normalize(uri)
        store = _store(uri)
        try:
            index = json.loads(store.read(INDEX))
            if (version := index["format"]) != FORMAT:
                advice = "Upgrade ray-summ" if version > FORMAT else "Train it again"
                raise UserError(f"{store.uri} has model format {version}, not {FORMAT}. {advice}.")
            folder = cls(uri, *(index[key] for key in ("network", "settings", "files", "training")))
            missing = [folder.files[part] for part in _PARTS if not store.stat(folder.files[part])]
        except FileNotFoundError:
            raise UserError(f"There is no model at {store.uri}: it has no {INDEX}.") from None
        except (ValueError, KeyError, TypeError):
            raise UserError(f"{store.uri_of(INDEX)} is damaged, or is no ray-summ model.") from None
        if missing:
            raise UserError(f"The model at {store.uri} lacks its file {missing[0]}.")
        return folder

    @property
    def identity(self) -> list[Any]:
        """Equal for equal models, wherever they lie."""
        return [self.network, self.settings, self.files]

    def read(self, part: str) -> bytes:
        store, name = _store(self.uri), self.files[part]
        try:
            data = store.read(name)
        except FileNotFoundError:
            raise UserError(
                f"The model at {store.uri} changed during the run. Run again."
            ) from None
        if _name(part, data) != name:
            raise UserError(
                f"{store.uri_of(name)} is damaged: its hash is not the one in its name."
            )
        return data


def write_folder(
    store: Store,
    network: str,
    settings: dict[str, Any],
    parts: dict[str, bytes],
    training: dict[str, Any],
) -> None:
    files = {part: _name(part, data) for part, data in parts.items()}
    for part, name in files.items():
        store.write(name, parts[part])
    index = {
        "format": FORMAT,
        "network": network,
        "settings": settings,
        "files": files,
        "training": training,
    }
    store.write(INDEX, (json.dumps(index, indent=2) + "\n").encode())
    store.delete({name for name, *_ in store.list() if is_part(name)} - set(files.values()))


def is_part(name: str) -> bool:
    return bool(_PART_NAME.fullmatch(name))


def _store(uri: str | None) -> Store:
    return open_store(SHIPPED if uri is None else uri)


def _name(part: str, data: bytes) -> str:
    return f"{part}-{hashlib.sha256(data).hexdigest()[:16]}.{_PARTS[part]}"
