import numpy as np
import torch

from ray_summ.arrays import firsts, owners
from ray_summ.methods.bottom_up.selector import SentenceRanks
from ray_summ.nn.copying import word_target
from ray_summ.nn.layers import Groups
from ray_summ.nn.vocabulary import SPECIAL, Vocabulary
from ray_summ.text import parse
from ray_summ.text.ngrams import Ngrams
from ray_summ.training.examples import parse_references
from ray_summ.training.labels.overlap import Overlap
from tests.tiny import build_model

TEXTS = ["Cats chase mice. Rain fell hard. The dog barks, loudly.", "Mice eat. Dogs sleep a lot."]
REFERENCES = ["dogs barked loudly\na cat chased a cat", "the mice eat"]


def test_labels_follow_stems_and_keep_to_each_text():
    documents = parse(TEXTS)
    ngrams = Ngrams.of(documents)
    overlap = Overlap(documents, ngrams, parse_references(REFERENCES))
    words = documents.forms_between(0, len(documents.ids))
    counts = zip(firsts(ngrams.unigrams), overlap.unigram_counts(), strict=True)
    assert [(words[token], count) for token, count in counts if count] == [
        *[("cats", 2), ("chase", 1), ("dog", 1), ("barks", 1), ("loudly", 1)],
        *[("mice", 1), ("eat", 1)],
    ]
    ends = [word for word, label in zip(words, overlap.bigram_labels(), strict=True) if label]
    assert ends == ["chase", "barks", "loudly", "eat"]
    assert overlap.closest_sentences(3).tolist() == [[2, 0, -1], [3, -1, -1]]


def test_a_sentence_is_ranked_within_its_own_text_alone():
    torch.manual_seed(0)
    contest, sentences = SentenceRanks(6, 2), torch.randn(9, 6)

    def ranked(rows, *bounds):
        return contest(rows, np.array(bounds), Groups(owners(np.array(bounds)), rows))

    together = ranked(sentences, 0, 6, 9)
    torch.testing.assert_close(together[6:], ranked(sentences[6:], 0, 3))
    assert not together[6:8].allclose(ranked(sentences[6:8], 0, 2), atol=1e-3)


def test_stepping_the_decoder_equals_teacher_forcing():
    torch.manual_seed(0)
    vocabulary = Vocabulary([*SPECIAL, "the", "mice", "a", "."])
    model = build_model("bottom-up", {}, vocabulary).eval()
    documents, size = parse(TEXTS), model.generated
    memory = model.word_memory(documents, model.select(documents))
    references = parse(["the dog barks , the dog", "dogs sleep a lot . mice"])
    target = word_target(documents, references, vocabulary, size, 10, model.like)
    taught = model.decoder.teach(memory, target.previous, size)
    state = model.decoder.start(memory)
    for length in range(target.actions.shape[1]):
        stepped, state = model.decoder.step(memory, state, target.actions[:, None, :length], size)
        for ours, theirs in zip(stepped, taught, strict=True):
            torch.testing.assert_close(ours[:, 0], theirs[:, length], atol=1e-4, rtol=1e-4)
