"""From a path or an s3:// URI to its store."""

import os
import re
from pathlib import Path

from ray_summ.errors import UserError
from ray_summ.storage.local import LocalStore
from ray_summ.storage.store import Store


def open_store(uri: str | os.PathLike[str]) -> Store:
    """Checks only the URI's form: nothing is created or contacted until it is used."""
    location = normalize(uri)
    if not location.startswith("s3://"):
        return LocalStore(location)
    from ray_summ.storage.s3 import S3Store

    return S3Store(location)


def normalize(uri: str | os.PathLike[str]) -> str:
    """An absolute path, or s3://bucket/key, with no final slash."""
    text = os.fspath(uri).removeprefix("file://")
    if not text:
        raise UserError("A location is empty: give a path or s3://bucket/folder.")
    match = re.fullmatch(r"([A-Za-z][\w+.-]+)://(([^/]*).*)", text, re.DOTALL)
    if not match:
        return str(Path(text).expanduser().absolute())
    # These messages do not repeat the URI, as it may hold a secret.
    scheme, rest, bucket = match.groups()
    if scheme.lower() != "s3":
        raise UserError(f"{scheme}:// is not supported: give a path or s3://bucket/folder.")
    if not re.fullmatch(r"[\w.-]+", bucket) or re.search(r"[?&][\w-]+=", rest):
        raise UserError(
            "An S3 location is s3://bucket/folder, with no credentials or options in it. "
            "Give those in the standard AWS settings, such as AWS_PROFILE and AWS_ENDPOINT_URL."
        )
    return f"s3://{rest.rstrip('/')}"
