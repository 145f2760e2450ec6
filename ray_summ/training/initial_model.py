"""The model that a training run starts from."""

from collections.abc import Callable

import torch

from ray_summ.errors import UserError
from ray_summ.nn.model import Model
from ray_summ.nn.vocabulary import Vocabulary
from ray_summ.nn.weights import load_model
from ray_summ.training.embeddings import pretrained_embeddings
from ray_summ.training.plan import Plan


def first_model(plan: Plan, vocabulary_of: Callable[[int, int], Vocabulary]) -> Model:
    """`vocabulary_of(size, generated)` counts the training corpus, the same way on every run."""
    network = plan.method.network_class
    if plan.start:
        return _adjusted(load_model(plan.start, network), plan)
    sizes = network.settings_class().parse(plan.settings.model)
    vocabulary = vocabulary_of(sizes.vocabulary, sizes.generated)
    torch.manual_seed(plan.settings.seed)
    model = network.build(plan.settings.model, vocabulary)
    if plan.settings.embeddings or plan.settings.vectors:
        if not model.word_tables():
            raise UserError("This network has no word embeddings for `embeddings` or `vectors`.")
        vectors = pretrained_embeddings(plan.settings, vocabulary, sizes.embedding)
        for table in model.word_tables():
            table.weight.data.copy_(vectors[: table.num_embeddings] * table.weight.data.std())
    return model


def _adjusted(start: Model, plan: Plan) -> Model:
    """With the run's own values of the `adjustable` settings, which may add or drop weights."""
    if not plan.settings.model:
        return start
    torch.manual_seed(plan.settings.seed)
    settings = start.settings.model_dump() | plan.settings.model
    model = type(start).build(settings, start.vocabulary)
    model.load_state_dict(start.state_dict(), strict=False)
    return model
