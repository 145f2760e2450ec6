"""A task that a tiny model learns in seconds: the summary is the sentence that has a key phrase."""

import json
import random

import ray_summ
from ray_summ.training.examples import Example

# None is English, where the context network would find needs among these random words.
LANGUAGES = {
    "invented": (
        "rebo olka talu weti slom",
        "katu dogo foxa henu owli",
        "ranu satu hidu atek wonu",
        "nuvo jesta inko",
    ),
    "russian": ("злой рыжий серый юный", "кот пёс лис ёж", "спал ел пел шёл", "вот это новость"),
    "chinese": ("红 老 高 小", "猫 狗 鸡 牛", "跑 坐 吃 睡", "最 新 消"),
}
TINY = {"embedding": 16, "encoder": 16, "width": 16, "decoder": 16}
CONFIG = {
    "epochs": 3,
    "batch_size": 8,
    "learning_rate": 0.02,
    "validate_every": 160,
    "patience": 99,
    "model": TINY,
    "summarize": {"max_words": 6},
}


def examples(count, seed=0, language="invented"):
    rng = random.Random(seed)
    *classes, key_phrase = (words.split() for words in LANGUAGES[language])
    space, stop = ("", "。") if language == "chinese" else (" ", ".")

    def sentence(*extra):
        words = [*extra, *map(rng.choice, classes * 2)][:6]
        return space.join(words).capitalize() + stop

    rows = []
    for _ in range(count):
        sentences = [sentence() for _ in range(7)]
        sentences.insert(rng.randrange(8), reference := sentence(*key_phrase))
        rows.append(Example(space.join(sentences), [reference]))
    return rows


def corpus_lines():
    rows = [{"text": text, "reference": references} for text, references, *_ in examples(339)]
    return "\n".join(map(json.dumps, [*rows, {"text": "", "reference": ["Nothing."]}]))


def assert_has_learned(model):
    unseen = examples(20, seed=1)
    summaries = ray_summ.load(model=str(model), max_words=6).summarize(text for text, *_ in unseen)
    assert sum([s.text] == row.references for s, row in zip(summaries, unseen, strict=True)) >= 18
