"""Chooses the library for a table, and words its failures."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata

from packaging.version import Version

from ray_summ.errors import UserError
from ray_summ.storage.inputs.tables.finding import DELTA, HUDI, ICEBERG, Table
from ray_summ.storage.inputs.tables.snapshot import Snapshot, refusal

# An older deltalake does not show deletion vectors among a table's files.
_EXTRAS = {"delta": {"deltalake": "1.8", "pyroaring": "1.0"}, "iceberg": {"pyiceberg": "0.12"}}


def load(table: Table) -> Snapshot:
    if HUDI in table.logs:
        raise refusal(
            table.root, "it is a Hudi table, whose files include deleted rows. Export it to Parquet"
        )
    if len(table.logs) > 1:
        raise refusal(
            table.root,
            "it has both a Delta Lake and an Iceberg log, and one may be behind. Give as the "
            f"input its {DELTA} folder, or its current *.metadata.json file",
        )
    if ICEBERG in table.logs:
        return load_iceberg(f"{table.root}/{ICEBERG}")
    with _library("delta", "Delta Lake", table.root):
        from ray_summ.storage.inputs.tables import delta

        return delta.snapshot(table.root)


def load_iceberg(folder: str, name: str | None = None) -> Snapshot:
    with _library("iceberg", "Iceberg", folder.rpartition("/")[0]):
        from ray_summ.storage.inputs.tables import iceberg

        return iceberg.snapshot(folder, name)


@contextmanager
def _library(extra: str, kind: str, root: str) -> Iterator[None]:
    needs = f"{kind} needs an extra. In the checkout, run: pip install '.[{extra}]'"
    try:
        for package, least in _EXTRAS[extra].items():
            if Version(metadata.version(package)) < Version(least):
                raise refusal(root, needs)
        yield
    except ImportError:
        raise refusal(root, needs) from None
    except (UserError, MemoryError):
        raise
    except FileNotFoundError as error:
        raise refusal(root, f"its log needs {error.filename or error}, which is missing") from None
    except Exception as error:  # For a log that they cannot read, the libraries raise any type.
        detail = " ".join(str(error).split())[:300]
        raise refusal(root, f"its {kind} log is damaged or too new ({detail})") from error
