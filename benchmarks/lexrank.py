"""LexRank against sumy's, side by side on one core, from raw English text to final text.

    pip install '.[peers]'
    python benchmarks/lexrank.py CORPUS [--rows N]

sumy gets its own stemmer and stop words, the same word budget filled by the same rule, and our
sentences, found outside its time: its own tokenizer is slower and needs a download.
"""

import re
from collections.abc import Callable
from functools import partial

# methods comes first: it limits the numerical libraries' threads before they load.
from methods import corpus_options, read

# isort: split
import results
from harness import ROUGE, SPEED, figure, mean_scores, timed
from sumy.models.dom import ObjectDocumentModel, Paragraph, Sentence
from sumy.nlp.stemmers import Stemmer
from sumy.summarizers.lex_rank import LexRankSummarizer
from sumy.utils import get_stop_words

import ray_summ
from ray_summ.settings import MethodSettings
from ray_summ.text import Budget, parse


class Tokenizer:
    to_words = staticmethod(re.compile(r"[^\W\d_]+(?:['-][^\W\d_]+)*").findall)


def within(budget: int, ranked: list) -> list:
    chosen, left = [], Budget(budget)
    for candidate in ranked:
        words = len(str(candidate.sentence).split())
        if left.fits(words) and not left.nearly_full:
            chosen.append(candidate)
            left = left.after(words)
    return chosen


def sumy(texts: list[list[str]], budget: int) -> list[str]:
    summarizer = LexRankSummarizer(Stemmer("english"))
    summarizer.stop_words = get_stop_words("english")
    summaries = []
    for sentences in texts:
        document = ObjectDocumentModel([Paragraph([Sentence(s, Tokenizer) for s in sentences])])
        summaries.append("\n".join(map(str, summarizer(document, partial(within, budget)))))
    return summaries


def ours(texts: list[str], **settings: float) -> list[str]:
    return [summary.text for summary in ray_summ.load("lexrank", **settings).summarize(texts)]


def main() -> None:
    options = corpus_options(__doc__).parse_args()
    corpus, budget = read(options), options.max_words or MethodSettings().max_words
    texts = corpus.texts
    documents = parse(texts)
    sentences = [
        [text[slice(*documents.sentence_span(s))] for s in documents.sentences_of(row)]
        for row, text in enumerate(texts)
    ]
    ours(texts[:1])  # Imports it.
    systems: dict[str, Callable[[], list[str]]] = {
        "sumy": partial(sumy, sentences, budget),
        "`lexrank`": partial(ours, texts, max_words=budget),
        "with `position=0`": partial(ours, texts, max_words=budget, position=0),
        "and sumy's graph, `threshold=0.1`": partial(
            ours, texts, max_words=budget, position=0, threshold=0.1
        ),
    }
    rows = []
    for name, run in systems.items():
        summaries, seconds = timed(run)
        rows.append([name, mean_scores(corpus.rouge(summaries)), figure(len(texts) / seconds)])
    table = results.Table([results.sample_name(options.corpus, len(texts)), ROUGE, SPEED], rows)
    results.record(options, "lexrank", [table], precision=results.NO_NETWORK)


if __name__ == "__main__":
    main()
