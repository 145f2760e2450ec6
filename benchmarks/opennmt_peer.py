"""OpenNMT-py's side of like_for_like.py, which runs it in an environment of its own.

Reads words, texts, attention, batch_size and steps as JSON, and prints seconds and parameters.
"""

import argparse
import io
import json
import sys
from collections import Counter
from collections.abc import Callable

import torch
from harness import timed
from onmt import inputters, opts
from onmt.model_builder import build_base_model
from onmt.translate import GNMTGlobalScorer, Translator
from onmt.utils.parse import ArgumentParser
from torchtext.vocab import Vocab

MODEL = (
    "-encoder_type brnn -layers 1 -word_vec_size 128 -rnn_size 512 -bridge "
    "-copy_attn -reuse_copy_attn -global_attention {attention}"
)
SEARCH = (
    "-model none -src none -beam_size 5 -min_length {steps} -max_length {steps} "
    "-block_ngram_repeat 3 -stepwise_penalty -coverage_penalty summary -beta 5 "
    "-length_penalty wu -alpha 0.9"
)


def options(declare: Callable[[ArgumentParser], None], line: str) -> argparse.Namespace:
    parser = ArgumentParser()
    declare(parser)
    return parser.parse_args(line.split())


def main() -> None:
    task = json.load(sys.stdin)
    fields = inputters.get_fields("text", 0, 0, dynamic_dict=True)
    vocabulary = Vocab(Counter(task["words"]), specials=["<unk>", "<blank>", "<s>", "</s>"])
    fields["src"].base_field.vocab = fields["tgt"].base_field.vocab = vocabulary
    sizes = options(opts.model_opts, MODEL.format(**task))
    ArgumentParser.update_model_opts(sizes)
    sizes.dropout, sizes.param_init, sizes.param_init_glorot = [0.0], 0.1, False
    sizes.optim = sizes.pre_word_vecs_enc = sizes.pre_word_vecs_dec = None
    sizes.fix_word_vecs_enc = sizes.fix_word_vecs_dec = False
    torch.manual_seed(0)
    model = build_base_model(sizes, fields, gpu=False).eval()
    search = options(opts.translate_opts, SEARCH.format(**task))
    scorer = GNMTGlobalScorer.from_opt(search)
    translator = Translator.from_opt(
        model, fields, search, sizes, scorer, out_file=io.StringIO(), report_score=False
    )

    def translate(texts: list[str]) -> list[list[str]]:
        return translator.translate(texts, batch_size=task["batch_size"])[1]

    translate(task["texts"][:1])
    summaries, seconds = timed(translate, task["texts"])
    assert all(len(best.split()) == task["steps"] for (best,) in summaries)
    parameters = sum(parameter.numel() for parameter in model.parameters())
    print(json.dumps({"seconds": seconds, "parameters": parameters}))


if __name__ == "__main__":
    main()
