import numpy as np
import pytest

from ray_summ import UserError
from ray_summ.methods import load_network
from ray_summ.nn.model_folder import ModelFolder
from ray_summ.nn.vocabulary import NUMBER, SPECIAL, UNKNOWN, Vocabulary
from ray_summ.training.embeddings import pretrained_embeddings
from ray_summ.training.settings import TrainingSettings
from tests import tiny

VOCABULARY = Vocabulary([*SPECIAL, "floods", "fires", "leeds", "york", "\ud83d"])


def save_vectors(folder, **vectors):
    pipeline = pytest.importorskip("spacy").blank("en")
    for word, vector in vectors.items():
        pipeline.vocab.set_vector(word, np.array(vector, np.float32))
    pipeline.to_disk(folder)
    return str(folder)


def test_words_with_like_vectors_start_alike_and_names_are_found_by_their_capital(tmp_path):
    name = save_vectors(
        tmp_path, floods=[1, 0, 0], fires=[5, 0, 0], Leeds=[0, 1, 0], York=[0, 0, 1]
    )
    table = pretrained_embeddings(TrainingSettings(vectors=name), VOCABULARY, 3)
    floods, fires, leeds, york, _ = table[len(SPECIAL) :]
    assert floods.allclose(fires)
    assert (leeds - york).norm() > 1
    assert table.std() == pytest.approx(1)


def test_two_sources_fill_a_width_that_one_cannot(tmp_path):
    pytest.importorskip("transformers")
    vectors = save_vectors(tmp_path / "spacy", floods=[1, 0], fires=[0, 1])
    with pytest.raises(UserError, match="lower `embedding`"):
        pretrained_embeddings(TrainingSettings(vectors=vectors), VOCABULARY, 3)
    both = TrainingSettings(vectors=vectors, embeddings=tiny.save_bert(tmp_path / "bert"))
    assert pretrained_embeddings(both, Vocabulary(VOCABULARY.words[:-1]), 3).shape == (8, 3)


def test_a_pipeline_that_is_absent_or_has_no_vectors_is_named(tmp_path):
    with pytest.raises(UserError, match="spacy download no_such_pipeline"):
        pretrained_embeddings(TrainingSettings(vectors="no_such_pipeline"), VOCABULARY, 2)
    with pytest.raises(UserError, match="has no word vectors"):
        pretrained_embeddings(TrainingSettings(vectors=save_vectors(tmp_path)), VOCABULARY, 2)


def test_an_unknown_number_starts_as_a_number_and_not_as_an_unknown_word(tmp_path):
    name = save_vectors(tmp_path, floods=[1, 0], **{"47": [0, 1], "12": [0, 2]})
    table = pretrained_embeddings(
        TrainingSettings(vectors=name), Vocabulary([*SPECIAL, "floods", "12"]), 2
    )
    assert table[NUMBER].allclose(table[-1])
    assert not table[NUMBER].allclose(table[UNKNOWN])


def test_frozen_embeddings_stay_as_they_start_while_the_rest_learns(tmp_path):
    start, frozen = "tests/nn/stored/format-3", {"epochs": 1, "freeze_embeddings": True}
    trained = tiny.train(tmp_path, "bottom-up", frozen, start=start)
    before, after = (load_network(ModelFolder.open(uri)).selector for uri in (start, trained))
    assert before.embedding.weight.equal(after.embedding.weight)
    assert not before.features.weight.equal(after.features.weight)


def test_random_embeddings_cannot_be_frozen(tmp_path):
    with pytest.raises(UserError, match="would keep random ones"):
        tiny.train(tmp_path, "bottom-up", {"freeze_embeddings": True})
