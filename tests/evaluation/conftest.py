import random

import pytest

import ray_summ

WORDS = "river bridge council storm harbour school market train farmers closed opened flooded"


@pytest.fixture(scope="session")
def corpus():
    """Makes the columns that `RowStats.of` takes, with failed, short and unreferenced rows."""

    def make(rows, max_words=20):
        rng = random.Random(0)

        def sentence():
            return " ".join(rng.choices(WORDS.split(), k=rng.randrange(4, 12))).capitalize() + "."

        texts = [" ".join(sentence() for _ in range(rng.randrange(12))) for _ in range(rows)]
        return {
            "ids": [f"row-{row}" for row in range(rows)],
            "summaries": ray_summ.load("lead", max_words=max_words).summarize(texts),
            "texts": texts,
            "references": [sentence() if row % 7 else None for row in range(rows)],
        }

    return make
