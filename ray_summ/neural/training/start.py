"""The model that a training run starts from."""

from collections.abc import Callable

import torch

from ray_summ.neural.models.base import Model
from ray_summ.neural.networks import NETWORKS
from ray_summ.neural.training.embeddings import pretrained_embeddings
from ray_summ.neural.training.plan import Plan
from ray_summ.neural.vocabulary import Vocabulary
from ray_summ.neural.weights import build_model, load_model


def first_model(plan: Plan, vocabulary_of: Callable[[int, int], Vocabulary]) -> Model:
    """`vocabulary_of(size, generated)` counts the training corpus, the same way on every run."""
    if plan.start:
        return load_model(plan.start)
    sizes = NETWORKS[plan.network].settings.parse(plan.settings.model)
    vocabulary = vocabulary_of(sizes.vocabulary, sizes.generated)
    torch.manual_seed(plan.settings.seed)
    model = build_model(plan.network, plan.settings.model, vocabulary)
    if plan.settings.embeddings:
        vectors = pretrained_embeddings(plan.settings.embeddings, vocabulary, sizes.embedding)
        for table in model.word_tables():
            table.weight.data.copy_(vectors[: table.num_embeddings] * table.weight.data.std())
    return model
