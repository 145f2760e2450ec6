"""Checks a training job and prepares its output folder, before Ray is started."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import yaml

from ray_summ.errors import UserError
from ray_summ.nn.model import Model
from ray_summ.nn.model_folder import INDEX, ModelFolder, is_part
from ray_summ.settings import MethodSettings, Settings
from ray_summ.storage import inputs
from ray_summ.storage.locations import open_store
from ray_summ.storage.store import Store
from ray_summ.summarizer import Summarizer
from ray_summ.system.user_code import class_path, code_digest
from ray_summ.training.corpus import ExampleReader
from ray_summ.training.objectives import find_objective
from ray_summ.training.objectives.base import Objective
from ray_summ.training.settings import TrainingSettings, TrainJob, as_config

RUN = "run.json"
_FORMAT = 1

S = TypeVar("S", bound=Settings)


@dataclass(frozen=True)
class Trainable:
    """What training needs of a method."""

    network: str
    """The name that the model folder records."""
    network_class: type[Model]
    objective: type[Objective] | str
    defaults: Mapping[str, Any]
    writes_words: bool
    parse_settings: Callable[[Mapping[str, Any]], MethodSettings]
    summarizer: Callable[[Mapping[str, Any], Model], Summarizer]
    """The method, with those settings, around that network."""


@dataclass(frozen=True)
class Plan:
    job: TrainJob
    method: Trainable
    settings: TrainingSettings
    reader: ExampleReader
    training: list[inputs.InputFile]
    validation: list[inputs.InputFile] | None
    start: ModelFolder | None
    output: Store

    @classmethod
    def of(cls, job: TrainJob, method: Trainable) -> "Plan":
        settings, objective = _parse(_config(job.config), method, bool(job.model))
        start = ModelFolder.open(job.model) if job.model else None
        _check_objective(objective, settings.objective, job, method)
        _check_start(start, settings, job, method)
        method.network_class.settings_class().parse(settings.model)
        method.parse_settings(settings.summarize)
        columns = job.text_column, job.reference_column
        reader = ExampleReader(objective, *columns, settings.document_characters, job.text_format)
        training = _corpus(job.input, reader.columns)
        validation = _corpus(job.validation, reader.columns) if job.validation else None
        return cls(
            job, method, settings, reader, training, validation, start, open_store(job.output)
        )

    @property
    def objective(self) -> Objective:
        return self.reader.objective

    @property
    def classes(self) -> list[str]:
        """The names that may stand for a user's own code."""
        return [self.job.method, self.settings.objective]

    def claim_output(self) -> None:
        """Marks the folder as this run's. One that holds anything else is left as it is."""
        names = [name for name, *_ in self.output.list(skip=lambda name: name.startswith("."))]
        if names and RUN not in names:
            what = "a model" if INDEX in names or is_part(names[0]) else names[0]
            raise UserError(f"{self.output.uri} already holds {what}. Train into a new folder.")
        # A run that left only its mark never began, as when its corpus was refused.
        if not names or (names == [RUN] and self._changes()):
            self._refuse_unused()
            record = self._record | {"code": code_digest(*self.classes)}
            self.output.write(RUN, json.dumps(record).encode())
        self.check_claim()

    def code_has_changed(self) -> bool:
        """That is no reason to refuse: a long run must be able to go on once a bug is mended."""
        digest = code_digest(*self.classes)
        return json.loads(self.output.read(RUN)).get("code", digest) != digest

    def check_claim(self) -> None:
        """That the folder, as this machine sees it, is this run's."""
        if changed := self._changes():
            raise UserError(
                f"{self.output.uri} holds a training run with other {' and '.join(changed)}. "
                "Train into a new folder; --model can start from this one."
            )

    def _changes(self) -> list[str]:
        """How this run differs from the one that marked the folder."""
        try:
            earlier = json.loads(self.output.read(RUN))
            earlier["settings"] = self._as_now(earlier["settings"])
            # Version 0.3 did not record these, and may have had any.
            earlier = {key: self._record[key] for key in ("validation", "text_format")} | earlier
        except FileNotFoundError:
            raise UserError(
                f"A worker cannot see the folder {self.output.uri}. On a cluster, train into one "
                "on S3 or on a shared disk."
            ) from None
        except (ValueError, KeyError, TypeError, AttributeError):
            raise UserError(
                f"{self.output.uri_of(RUN)} is damaged, or is no training run's. "
                "Train into a new folder."
            ) from None
        return [key for key, value in self._record.items() if earlier.get(key) != value]

    @property
    def _record(self) -> dict[str, Any]:
        return {
            "format": _FORMAT,
            "network": self.method.network,
            "settings": _binding(self.settings, self.objective.settings),
            "input": _sizes(self.training),
            "validation": self.validation and _sizes(self.validation),
            "columns": self.reader.columns,
            "text_format": self.reader.text_format,
            "start": self.start and self.start.identity,
        }

    def _as_now(self, recorded: dict[str, Any]) -> dict[str, Any]:
        """A setting that was added since has its default, and one that was removed is dropped."""
        kinds = TrainingSettings, type(self.objective.settings)
        try:
            return _binding(*(_own_part(kind, recorded) for kind in kinds))
        except UserError:
            return recorded

    def _refuse_unused(self) -> None:
        """Only for a new run: one that has begun must keep its config."""
        own = self.method.network_class.settings_class().parse(self.settings.model)
        for settings in (self.settings, self.objective.settings, own):
            settings.refuse(settings.unused())
        if self.start and "vocabulary" not in self.settings.model:
            condition = "with --model, unless its vocabulary grows"
            self.settings.refuse(dict.fromkeys(["embeddings", "vectors"], condition))
        if not self.objective.needs_generator:  # Which may decode in a way of its own.
            sizes = self.start.settings | self.settings.model if self.start else own.model_dump()
            summarize = self.method.parse_settings(self.settings.summarize)
            summarize.refuse(summarize.unused_with(sizes))


def _binding(*parts: Settings) -> dict[str, Any]:
    """What a rerun must keep. More epochs or patience let a finished run go on."""
    config = as_config(*parts)
    return {key: value for key, value in config.items() if key not in ("epochs", "patience")}


def _own_part(kind: type[S], values: Mapping[str, Any]) -> S:
    return kind.parse({key: values[key] for key in kind.model_fields if key in values})


def _parse(
    config: dict[str, Any], method: Trainable, fine_tuning: bool
) -> tuple[TrainingSettings, Objective]:
    """Each key of the config goes to the loop or to the objective."""
    chosen = {**method.defaults, **config}.get("objective", method.objective)
    name = class_path(chosen) if isinstance(chosen, type) else str(chosen)
    objective = find_objective(name)
    own = objective.settings_class()
    if taken := own.model_fields.keys() & TrainingSettings.model_fields.keys():
        raise UserError(f"{name} must rename its setting {min(taken)}: training has one already.")
    known = [*TrainingSettings.model_fields, *own.model_fields]
    # A method's defaults may be those of its own objective, which the config has replaced.
    given = {
        *config,
        *objective.training_defaults,
        *({} if "objective" in config else method.defaults),
    }
    if unknown := sorted(given.difference(known), key=str):
        raise UserError(
            f"{unknown[0]}: no such setting under the objective {name}. "
            f"The settings are: {', '.join(known)}."
        )
    defaults = _merged(method.defaults, objective.training_defaults)
    if fine_tuning:  # The starting model has its sizes.
        defaults.pop("model", None)
    values = _merged(defaults, config) | {"objective": name}
    return _own_part(TrainingSettings, values), objective(_own_part(own, values))


def _merged(defaults: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    merged = {**defaults, **given}
    for key, value in given.items():
        if isinstance(value, dict) and isinstance(defaults.get(key), dict):
            merged[key] = _merged(defaults[key], value)
    return merged


def _check_objective(objective: Objective, name: str, job: TrainJob, method: Trainable) -> None:
    if not isinstance(objective.side_columns, list | tuple):
        raise UserError(f"The side_columns of {name} must be a list of names.")
    if objective.needs_generator and not method.writes_words:
        raise UserError(
            f"The {name} objective trains methods that write word by word, "
            f"which {job.method} does not."
        )
    if objective.needs_trained_model and not job.model:
        raise UserError(f"The {name} objective improves a trained model: give one as --model.")


def _check_start(
    start: ModelFolder | None, settings: TrainingSettings, job: TrainJob, method: Trainable
) -> None:
    if start and start.network != method.network:
        raise UserError(f"{job.model} holds a {start.network} model, not a {method.network} one.")
    if start and (fixed := set(settings.model) - method.network_class.settings_class().adjustable):
        raise UserError(
            f"A model to start from keeps its own `{min(fixed)}`: drop it from --config."
        )
    if settings.freeze_embeddings and not (start or settings.embeddings or settings.vectors):
        raise UserError(
            "freeze_embeddings would keep random ones: give `embeddings`, `vectors` or --model."
        )


def _sizes(files: list[inputs.InputFile]) -> list[list[Any]]:
    """A table can delete a file's rows or rename its columns without changing its size."""
    return [[f.name, f.version if isinstance(f, inputs.TableFile) else f.size] for f in files]


def _config(path: Path | None) -> dict[str, Any]:
    if path is None:
        return {}
    try:
        values = yaml.safe_load(path.read_bytes()) or {}
    except (OSError, yaml.YAMLError) as error:
        raise UserError(f"Cannot read {path}: {error}") from None
    if not isinstance(values, dict):
        raise UserError(f"{path} must hold lines of the form `name: value`.")
    return values


def _corpus(uri: str, wanted: list[str]) -> list[inputs.InputFile]:
    files = inputs.list_inputs(uri)
    inputs.resolve(inputs.columns(files[0], wanted).names, wanted, (), files[0].uri)
    return files
