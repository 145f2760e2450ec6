"""Model-written texts, and small helpers that several test files share."""

import itertools
import random

import numpy as np

import ray_summ
from ray_summ.methods.classical.tfidf import vectorize
from ray_summ.text import parse

ENGLISH = (
    "The river Aller, which rises in the northern hills, flooded the town of Brenton on Monday. "
    "Engineers closed the old bridge after the flood cracked two of its piers. "
    "However, the town council said the flood barrier had held. "
    "A bakery near the station sold warm plum cakes. "
    "The council has promised £2m ($2.6m) to repair the bridge and the flood barrier. "
    "Mara Voss, the mayor of Brenton, asked drivers to avoid the river road."
)
RUSSIAN = (
    "Вчера утром в парке выступал духовой оркестр. "
    "Сильное наводнение разрушило мост через реку. "
    "Жители города боятся новых наводнений на реке. "
    "Власти города обещали восстановить мосты после наводнения. "
    "Пекарня у вокзала (она открылась весной) продаёт пироги."
)
CHINESE = (
    "昨天早上公园里有乐队演出。洪水冲毁了城市的大桥。城市居民担心洪水再来。"
    "政府承诺洪水过后修复城市的大桥。车站旁边的面包店卖蛋糕。"
)

_WORDS = "river flood bridge town council barrier road rain farm wheat price bank the of".split()  # noqa: SIM905


def random_text(seed, sentences=8):
    rng = random.Random(seed)
    return " ".join(
        " ".join(rng.choices(_WORDS, k=rng.randint(3, 9))).capitalize() + "."
        for _ in range(sentences)
    )


def vectors_of(text, query=None):
    return vectorize(parse([text]), [query])


def lines_of(method, text, query=None, **settings):
    [summary] = ray_summ.load(method, **settings).summarize([text], query)
    assert summary.error is None
    return summary.text.split("\n")


def subsets(size):
    return map(np.array, itertools.product([False, True], repeat=size))
