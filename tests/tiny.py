"""Tiny networks, and a task that each can learn in seconds: report a text's one warning."""

import json
import random

import torch

from benchmarks.training import Recipe
from ray_summ.methods import METHODS, trainable
from ray_summ.nn.threads import one_thread
from ray_summ.training.examples import Example, count_vocabulary

DANGERS = ["floods", "fires", "storms", "wolves"]
PEOPLE = ["Farmers", "Children", "Sailors", "Bakers", "Teachers"]
VERBS = ["paint", "sell", "carry", "count", "like"]
THINGS = ["boats", "apples", "chairs", "kites", "stones"]
WORDS = 5
"""In every sentence."""

NETWORKS = [name for name, method in METHODS.items() if method.network == name]
GENERATORS = [name for name in NETWORKS if METHODS[name].summarizer_class().writes_words]

_SIZES = ("embedding", "hidden", "encoder", "width", "decoder", "feed_forward")


def warnings(count, seed=0, sentences=(3, 6)):
    rng, examples = random.Random(seed), []
    for _ in range(count):
        lines = [
            f"{rng.choice(PEOPLE)} {rng.choice(VERBS)} their old {rng.choice(THINGS)}."
            for _ in range(rng.randint(*sentences))
        ]
        lines[rng.randrange(len(lines))] = warning = (
            f"Officials warn us about {rng.choice(DANGERS)}."
        )
        examples.append(Example(" ".join(lines), [warning]))
    return examples


def build_model(network, settings, vocabulary):
    return trainable(network).network_class.build(settings, vocabulary)


def settings_of(network, **changes):
    """Every width is 24, and a headline writer reads the whole text."""
    fields = trainable(network).network_class.settings_class().model_fields
    sizes = {name: 24 for name in _SIZES if name in fields and fields[name].annotation is int}
    unused = trainable(network).network_class.settings_class().parse(changes).unused()
    sizes = {name: size for name, size in sizes.items() if name not in unused}
    return sizes | ({"source_sentences": 40} if "source_sentences" in fields else {}) | changes


def untrained(network, **changes):
    torch.manual_seed(0)
    vocabulary = count_vocabulary(warnings(50), 100, 100)
    return build_model(network, settings_of(network, **changes), vocabulary).eval()


def write_corpus(folder, splits):
    for split, rows in splits.items():
        (folder / split).mkdir(parents=True, exist_ok=True)
        (folder / split / "part.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return folder


def records(examples):
    return [{"text": text, "reference": references[0]} for text, references, *_ in examples]


def train(folder, method, config, rows=None, start=None, device="cpu"):
    """Runs the real plan and loop, and gives the model's folder."""
    rows = rows or records(warnings(480))
    corpus = write_corpus(folder / "corpus", {"train": rows[16:], "validation": rows[:16]})
    usual = {
        "epochs": 3,
        "batch_size": 16,
        "learning_rate": 0.02,
        "summarize": {"max_words": WORDS},
    }
    with one_thread():
        Recipe(method=method, config=usual | config).train(corpus, folder / "model", start, device)
    return str(folder / "model")


def save_bert(folder):
    """An untrained encoder of one layer, with a word piece for each word of the task."""
    import transformers

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    words += count_vocabulary(warnings(50), 100, 100).words
    vocabulary = {word: index for index, word in enumerate(words)}
    transformers.BertTokenizer(vocab=vocabulary).save_pretrained(folder)
    config = transformers.BertConfig(
        vocab_size=len(words),
        hidden_size=24,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=24,
        max_position_embeddings=64,
        initializer_range=0.2,
    )
    torch.manual_seed(0)
    transformers.BertModel(config).save_pretrained(folder)
    return str(folder)
