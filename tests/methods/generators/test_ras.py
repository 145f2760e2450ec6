import pytest
import torch

from ray_summ.nn.vocabulary import START
from ray_summ.text import parse
from tests import tiny

TEXT = "farmers paint old boats sailors sell kites like stones"


def test_an_aggregate_sees_two_words_on_each_side():
    texts = [TEXT, TEXT.replace("sailors", "bakers")]
    one, other = tiny.untrained("ras").encode(parse(texts))[0].aggregates
    changed = (one - other).abs().amax(1) > 1e-5
    assert changed.nonzero().flatten().tolist() == [2, 3, 4, 5, 6]


@pytest.mark.parametrize("cell", ["elman", "lstm"])
def test_the_context_averages_plain_embeddings(cell):
    model, documents = tiny.untrained("ras", cell=cell), parse([TEXT])
    memory, state = model.encode(documents)
    state = model.step(memory, state, torch.zeros(1, 1, 0, dtype=torch.long)).state
    step = model.step(memory, state, torch.tensor([[[5]]]))
    torch.testing.assert_close(step.attention, (state.hidden @ memory.aggregates.mT).softmax(2))
    embedded = model.embedding(torch.tensor(model.vocabulary.encode(documents)))
    torch.testing.assert_close(step.state.context, step.attention @ embedded)


@pytest.mark.parametrize("network", ["ras", "nam"])
def test_the_search_sees_what_training_does(network):
    model, words = tiny.untrained(network), [5, 9, 7, 6, 8, 10, 4]
    memory, state = model.encode(parse([TEXT]))
    taught = model.log_probabilities(model.teach(memory, state, torch.tensor([[START, *words]])))
    for length in range(len(words) + 1):
        scores, state, _ = model.step(memory, state, torch.tensor([[words]])[..., :length])
        torch.testing.assert_close(scores[0, 0], taught[0, length])
