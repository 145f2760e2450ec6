"""One fixed version of a model, on Hugging Face, on a disk or on S3. Imports no torch."""

import hashlib
import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from ray_summ.errors import UserError
from ray_summ.nn.model_folder import SHIPPED_NAME, ModelFolder
from ray_summ.storage.local import LocalStore
from ray_summ.storage.locations import open_store
from ray_summ.storage.store import Entry, Store

_CONFIG = "config.json"
_PARTS = {
    _CONFIG: [_CONFIG],
    "weights": ["*.safetensors", "pytorch_model*.bin"],
    "tokenizer": ["tokenizer.json", "vocab.*", "*.model", "*.spm"],
}


@dataclass(frozen=True)
class ModelSource:
    name: str
    """A repository, an absolute path or an s3:// URI."""
    revision: str
    """The repository's commit, or a hash of the folder's files."""
    on_hub: bool
    selector: ModelFolder
    """The model that condenses long texts."""

    @classmethod
    def open(cls, name: str | None) -> "ModelSource":
        """Downloads only the model's configuration."""
        if not name or name == SHIPPED_NAME:
            raise UserError("The method pretrained needs --model, such as facebook/bart-large-cnn.")
        on_hub = not ("://" in name or name[0] in "./~" or Path(name).is_dir())
        name, revision, config = _on_hub(name) if on_hub else _in_folder(open_store(name))
        try:
            suitable = json.loads(config).get("is_encoder_decoder")
        except (ValueError, AttributeError):
            raise UserError(f"The {_CONFIG} of {name} is damaged.") from None
        if not suitable:
            raise UserError(f"{name} is no sequence-to-sequence model, as BART and T5 are.")
        return cls(name, revision, on_hub, ModelFolder.open(None))

    @property
    def identity(self) -> list[Any]:
        return [self.revision, self.selector.identity]

    def locate(self) -> tuple[str, str | None]:
        """The name and revision that transformers takes. A folder on S3 is fetched first."""
        if self.on_hub:
            return self.name, self.revision
        store = open_store(self.name)
        files = _files(store)
        if _digest(store, files) != self.revision:
            raise UserError(f"The model at {self.name} is missing or has changed. Run again.")
        if isinstance(store, LocalStore):
            return self.name, None

        def download(folder: Path) -> None:
            for entry in files:
                with store.open(entry) as source, (folder / entry.name).open("wb") as target:
                    shutil.copyfileobj(source, target, 64 << 20)

        return str(self.cached("download", download)), None

    def cached(self, kind: str, fill: Callable[[Path], object]) -> Path:
        """A folder that `fill` makes once on this machine. Other processes wait for it."""
        from filelock import FileLock
        from huggingface_hub import cached_assets_path

        parent = cached_assets_path("ray-summ", self.revision, kind)
        whole, partial = parent / "model", parent / "partial"
        if not whole.exists():
            with FileLock(parent / "lock"):
                if not whole.exists():
                    shutil.rmtree(partial, ignore_errors=True)  # A killed process left it.
                    partial.mkdir()
                    fill(partial)
                    partial.rename(whole)
        return whole


def _on_hub(name: str) -> tuple[str, str, bytes]:
    from huggingface_hub import hf_hub_download

    try:
        config = Path(hf_hub_download(name, _CONFIG))
    except (OSError, ValueError) as error:
        raise UserError(f"{name} is no folder, and Hugging Face did not give it: {error}") from None
    return name, config.parent.name, config.read_bytes()


def _in_folder(store: Store) -> tuple[str, str, bytes]:
    files = _files(store)
    for part, patterns in _PARTS.items():
        if not any(fnmatch(entry.name, pattern) for entry in files for pattern in patterns):
            raise UserError(f"There is no transformers model at {store.uri}: it has no {part}.")
    return store.uri, _digest(store, files), store.read(_CONFIG)


def _files(store: Store) -> list[Entry]:
    """What transformers might read, without a trainer's checkpoints and logs."""
    endings = (".json", ".txt", ".safetensors", ".bin", ".model", ".spm")
    return store.list(skip=lambda name: "/" in name or not name.endswith(endings))


def _digest(store: Store, files: list[Entry]) -> str:
    def version(entry: Entry) -> str:
        if not isinstance(store, LocalStore):
            return entry.version
        # By content, so that a fresh copy of the folder keeps its summaries.
        with store.open(entry) as file:
            return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]

    versions = {entry.name: version(entry) for entry in files}
    return hashlib.sha256(json.dumps(versions).encode()).hexdigest()[:40]
