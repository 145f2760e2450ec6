"""Objectives that the loop has never heard of: several tasks, distillation and side inputs."""

import json
from typing import ClassVar
from unittest.mock import patch

import pytest
import torch
from safetensors.torch import load_file
from torch import nn

import ray_summ
from ray_summ import UserError
from ray_summ.methods import load_network, trainable
from ray_summ.methods.bottom_up.method import BottomUp
from ray_summ.nn.model_folder import ModelFolder
from ray_summ.settings import Settings
from ray_summ.training.checkpoint import CHECKPOINT
from ray_summ.training.corpus import examples_in, to_table
from ray_summ.training.examples import Example
from ray_summ.training.objectives import Objective
from ray_summ.training.objectives.references import References
from ray_summ.training.plan import Plan
from ray_summ.training.settings import TrainJob
from tests import tiny

TRAINED = "tests/nn/stored/format-3"


class WithASecondTask(Objective):
    """Also tells, by a head of its own, which danger the column `danger` names."""

    heads: ClassVar = []
    losses_seen: ClassVar = []
    side_columns = ("danger",)

    def prepare(self, model, start):
        self.heads.append(nn.Linear(2 * model.settings.hidden, len(tiny.DANGERS)))
        return self.heads[-1]

    def losses(self, model, batch):
        states = model.encoder(batch.documents).values.amax(1)
        wanted = torch.tensor([tiny.DANGERS.index(name) for name in batch.side["danger"]])
        second = nn.functional.cross_entropy(self.heads[-1](states), wanted)
        self.losses_seen.append(second.item())
        return model(batch.documents, batch.references) | {"danger": second}


class Distil(Objective):
    """Learns from what a teacher writes, on texts that have no reference."""

    needs_references = False

    def examples(self, rows):
        teacher = ray_summ.load(model=TRAINED, max_words=tiny.WORDS)
        written = teacher.summarize(row.text for row in rows)
        return [Example(row.text, [each.text]) for row, each in zip(rows, written, strict=True)]

    losses = References.losses

    def score(self, summaries, rows):
        return {
            "disagreements": -sum(
                [s] != row.references for s, row in zip(summaries, rows, strict=True)
            )
            - 1
        }


class Clashing(Settings):
    weight_decay: float = 0.5


class WithAClash(References[Clashing]):
    pass


class WithABareColumn(References):
    side_columns = "danger"


class WithABareLoss(Objective):
    def losses(self, model, batch):
        return sum(model(batch.documents, batch.references).values())


class Added(Settings):
    beta: float = 1.0


def with_dangers(count):
    rows = tiny.records(tiny.warnings(count))
    return [row | {"danger": row["reference"].split()[-1].rstrip(".")} for row in rows]


def test_a_second_tasks_head_is_trained_and_resumed_but_is_no_part_of_the_model(tmp_path):
    config = {"objective": f"{__name__}:WithASecondTask", "model": tiny.settings_of("summarunner")}
    folder = tiny.train(tmp_path, "summarunner", config, with_dangers(320))
    first, *_, last = WithASecondTask.losses_seen
    assert last < first / 4
    saved = load_file(f"{folder}/{CHECKPOINT}")["objective/weight"]
    assert saved.equal(WithASecondTask.heads[-1].weight)
    load_network(ModelFolder.open(folder))
    tiny.train(tmp_path, "summarunner", config, with_dangers(320))
    assert len(WithASecondTask.heads) == 2
    assert saved.equal(WithASecondTask.heads[-1].weight)


def test_a_student_learns_from_a_teacher_and_is_judged_by_the_objectives_own_score(
    tmp_path, capsys, monkeypatch
):
    # The context network takes many of the warnings to lean on the sentence before.
    monkeypatch.setattr("ray_summ.grounding.context._KNOWN_WORD_SHARE", 2)
    config = {"objective": f"{__name__}:Distil", "model": tiny.settings_of("neusum")}
    folder = tiny.train(
        tmp_path, "neusum", config, [{"text": row.text} for row in tiny.warnings(320)]
    )
    assert ModelFolder.open(folder).training["rouge"] == {"disagreements": -1}
    assert "disagreements -1.0 (lead-3 -17.0)" in "".join(capsys.readouterr())


def test_a_loss_with_no_name_is_explained(tmp_path):
    with pytest.raises(UserError, match="losses must return a dict"):
        tiny.train(tmp_path, "neusum", {"objective": f"{__name__}:WithABareLoss"})


def plan_of(folder, config, start=None):
    corpus = tiny.write_corpus(folder, {"corpus": tiny.records(tiny.warnings(3))}) / "corpus"
    (path := folder / "config.yaml").write_text(json.dumps(config))
    job = TrainJob(input=str(corpus), output=str(folder / "model"), config=path, model=start)
    return Plan.of(job, trainable(job.method))


def test_a_run_goes_on_after_its_objective_gains_a_setting(tmp_path, monkeypatch):
    plan_of(tmp_path, {}).claim_output()
    (tmp_path / "model" / CHECKPOINT).touch()
    monkeypatch.setattr(References, "settings_class", classmethod(lambda _: Added))
    plan_of(tmp_path, {}).claim_output()
    with pytest.raises(UserError, match="with other settings"):
        plan_of(tmp_path, {"beta": 2}).claim_output()


def test_a_run_that_has_begun_keeps_a_setting_that_a_new_one_is_refused(tmp_path):
    plan = plan_of(tmp_path, {"summarize": {"min_tokens": 3}})
    with pytest.raises(UserError, match="min_tokens has no effect"):
        plan.claim_output()
    with patch.object(Plan, "_refuse_unused"):  # As version 0.3.0 began it.
        plan.claim_output()
    (tmp_path / "model" / CHECKPOINT).touch()
    plan.claim_output()
    assert plan.method.summarizer(plan.settings.summarize, tiny.untrained("bottom-up"))


def test_a_methods_defaults_are_checked_and_lie_under_the_config(tmp_path, monkeypatch):
    monkeypatch.setattr(BottomUp, "training_defaults", {"model": {"width": 24, "encoder": 8}})
    assert plan_of(tmp_path, {"model": {"width": 9}}).settings.model == {"width": 9, "encoder": 8}
    assert plan_of(tmp_path, {}, "shipped").settings.model == {}
    monkeypatch.setattr(BottomUp, "training_defaults", {"learning_rat": 1})
    with pytest.raises(UserError, match="learning_rat: no such setting"):
        plan_of(tmp_path, {})


def test_an_objective_that_decodes_may_use_the_search_settings(tmp_path):
    config = {"objective": "ranking", "summarize": {"min_tokens": 0}}
    plan_of(tmp_path, config, "shipped").claim_output()
    assert (tmp_path / "model/run.json").exists()


def test_side_inputs_survive_the_shuffle():
    rows = [Example("A.", ["B."], {"scores": [0.5, 1], "task": "titles"}), Example("C.", [])]
    assert list(examples_in([to_table(rows, seed=0)])) == rows


@pytest.mark.parametrize(
    ("method", "config", "start", "message"),
    [
        (
            "ras",
            {"gap_share": 0.5},
            None,
            "gap_share: no such setting under the objective references",
        ),
        ("ras", {"objective": "sideways"}, None, "There is no objective 'sideways'"),
        ("ras", {"objective": f"{__name__}:Example"}, None, "no subclass"),
        ("ras", {"objective": f"{__name__}:WithASecondTask"}, None, "no column 'danger'"),
        ("ras", {"objective": f"{__name__}:WithAClash"}, None, "rename its setting weight_decay"),
        ("ras", {"objective": f"{__name__}:WithABareColumn"}, None, "must be a list"),
        ("pgn", {"summarize": {"copy_threshold": 0.5}}, None, "no effect without a selector"),
        ("nam", {"model": {"layers": 2}}, None, "layers has no effect"),
        ("bottom-up", {"embeddings": "a-model"}, TRAINED, "embeddings has no effect with --model"),
        ("bottom-up", {"summarize": {"min_tokens": 3}}, None, "min_tokens has no effect"),
    ],
)
def test_a_config_that_cannot_do_what_it_says_is_refused(tmp_path, method, config, start, message):
    with pytest.raises(UserError, match=message):
        tiny.train(tmp_path, method, config, start=start)
    assert not (tmp_path / "model").exists()
