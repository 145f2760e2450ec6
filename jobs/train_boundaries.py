"""Trains the network of `ray_summ.text.boundaries` on punctuated English, and overwrites its file.

    python jobs/train_boundaries.py CORPUS...

Each corpus is a folder with `train` and `validation`. Punctuation gives the labels, and is then
hidden from the network.
"""

import sys
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np
import torch
from safetensors.numpy import save_file
from torch import Tensor, nn

from ray_summ.storage import inputs
from ray_summ.text import Documents, parse
from ray_summ.text.boundaries import (
    EDGE,
    FIRST_WORD,
    REACH,
    WEIGHTS,
    encode,
    spoken,
)
from ray_summ.text.characters import LETTER
from ray_summ.text.tokens import SPACED, TOUCHING

TEXTS, WORDS, WIDTH, HIDDEN = 24_000, 20_000, 16, 128
EPOCHS, BATCH = 3, 4096
# Most gaps are inside a sentence. An epoch takes this share of them, and the bias makes up for it.
INNER_SHARE = 0.2
RARE_CAPITAL = 0.1


def batches(corpora: list[str], split: str) -> Iterator[Documents]:
    for corpus in corpora:
        tables = inputs.read_all(f"{corpus}/{split}", ["text"])
        texts = islice((text for table in tables for text in inputs.texts(table["text"])), TEXTS)
        while batch := list(islice(texts, 100)):
            yield parse(batch)


def common_words(corpora: list[str]) -> tuple[list[str], list[str]]:
    """The lexicon, and those of its words that hardly ever have a capital inside a sentence.

    Only uses with no full stop count, which leaves out abbreviations.
    """
    undotted, inner, capitals = Counter[str](), Counter[str](), Counter[str]()
    for documents in batches(corpora, "train"):
        dotted = np.roll(documents.among({"."}) & (documents.gaps == TOUCHING), -1)
        inside = np.roll(documents.kinds == LETTER, 1) & (documents.gaps == SPACED)
        for counts, marked in zip(
            (undotted, inner, capitals), (~dotted, inside, inside & documents.capital), strict=True
        ):
            uses = np.bincount(documents.ids[marked], minlength=len(documents.forms))
            counts.update(dict(zip(documents.forms, uses.tolist(), strict=True)))
    forms = (form for form, _ in undotted.most_common() if form[-1].isalpha() and form.isascii())
    words = list(islice(forms, WORDS))
    return words, [word for word in words if capitals[word] + 1 < RARE_CAPITAL * inner[word]]


def examples(corpora: list[str], split: str, known: dict[str, int]) -> tuple[Tensor, Tensor]:
    """All the words end to end, with no speakers' labels, and whether each starts a sentence."""
    numbers, labels = [np.full(REACH, EDGE)], [np.zeros(REACH, bool)]
    for documents in batches(corpora, split):
        words = spoken(documents)
        sentences = documents.sentences_at(words)
        said = words >= documents.statement_starts[sentences]
        numbers.append(encode(documents.forms, known)[documents.ids[words[said]]])
        labels.append(np.diff(sentences[said], prepend=-1) > 0)
    return torch.tensor(np.concatenate(numbers)), torch.tensor(np.concatenate(labels))


def windows(numbers: Tensor, at: Tensor) -> Tensor:
    return numbers[(at[:, None] + torch.arange(-REACH, REACH)) % len(numbers)]


def main(corpora: list[str]) -> None:
    torch.manual_seed(0)
    words, small_words = common_words(corpora)
    known = {form: number for number, form in enumerate(words, FIRST_WORD)}
    numbers, labels = examples(corpora, "train", known)
    held_numbers, held_labels = examples(corpora, "validation", known)
    embedding = nn.Embedding(FIRST_WORD + len(words), WIDTH)
    nn.init.normal_(embedding.weight, std=0.1)
    hidden, output = nn.Linear(2 * REACH * WIDTH, HIDDEN), nn.Linear(HIDDEN, 1)
    network = nn.Sequential(embedding, nn.Flatten(), hidden, nn.ReLU(), output, nn.Flatten(0))
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    shift = float(np.log(INNER_SHARE))
    for epoch in range(EPOCHS):
        taken = (labels | (torch.rand(len(labels)) < INNER_SHARE)).nonzero()[:, 0]
        steps = taken[torch.randperm(len(taken))].split(BATCH)
        for step, at in enumerate(steps):
            optimizer.param_groups[0]["lr"] = 0.01 * (1 - (epoch + step / len(steps)) / EPOCHS)
            scores = network(windows(numbers, at))
            loss = nn.functional.binary_cross_entropy_with_logits(scores, labels[at].float())
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        with torch.no_grad():
            parts = torch.arange(len(held_labels)).split(BATCH)
            found = torch.cat([network(windows(held_numbers, at)) for at in parts]) + shift > 0
        right = (found & held_labels).sum()
        print(f"precision {right / found.sum():.3f}, recall {right / held_labels.sum():.3f}")
    weights = {
        "embedding": embedding.weight,
        "hidden": hidden.weight.T,
        "hidden_bias": hidden.bias,
        "output": output.weight[0],
        "output_bias": output.bias + shift,
    }
    arrays = {name: each.detach().half().contiguous().numpy() for name, each in weights.items()}
    for name, forms in {"words": words, "small_words": small_words}.items():
        arrays[name] = np.frombuffer(" ".join(forms).encode(), np.uint8)
    save_file(arrays, WEIGHTS)


if __name__ == "__main__":
    main(sys.argv[1:])
