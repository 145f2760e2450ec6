"""The model that a training run starts from."""

from collections.abc import Callable

import torch
from torch import Tensor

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
        return _adjusted(load_model(plan.start, network), plan, vocabulary_of)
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


def _adjusted(start: Model, plan: Plan, vocabulary_of: Callable[[int, int], Vocabulary]) -> Model:
    """With the run's own values of the `adjustable` settings, which may add or drop weights.

    A weight that grows keeps its values, and the new inputs begin with no effect.
    """
    if not plan.settings.model:
        return start
    torch.manual_seed(plan.settings.seed)
    settings, words = start.settings.model_dump() | plan.settings.model, start.vocabulary.words
    if (size := settings["vocabulary"]) > start.settings.vocabulary:
        words = list(dict.fromkeys(words + vocabulary_of(size, settings["generated"]).words))[:size]
    model = type(start).build(settings, Vocabulary(words))
    learned = start.state_dict()
    for name, values in model.state_dict().items():
        if name in learned:
            shared = tuple(
                slice(min(sizes)) for sizes in zip(values.shape, learned[name].shape, strict=True)
            )
            values.zero_()[shared] = learned[name][shared]
    if len(words) > len(start.vocabulary) and (plan.settings.embeddings or plan.settings.vectors):
        for table in model.word_tables():
            vectors = pretrained_embeddings(
                plan.settings, model.vocabulary, 2 * table.embedding_dim
            )
            _extend(table.weight.data, vectors, len(start.vocabulary))
    return model


def _extend(table: Tensor, vectors: Tensor, known: int) -> None:
    """Fills in the rows after `known`, by the linear map from `vectors` that fits those before."""
    table[known:] = vectors[known:] @ torch.linalg.lstsq(vectors[:known], table[:known]).solution
