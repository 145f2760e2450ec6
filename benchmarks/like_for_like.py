"""Free decoding against OpenNMT-py 1.2.0, the Bottom-Up paper's toolkit, at the paper's size.

    python benchmarks/like_for_like.py CORPUS [--rows N] [--peer-rows N] [--work FOLDER]

Both have random weights and 50,000 words, read 400 tokens and write exactly 60, with a beam of 5,
length and coverage penalties and trigram blocking. The first run installs OpenNMT-py in FOLDER.

The networks have the same widths but are not the same. OpenNMT-py's has one BiLSTM over the text,
feeds its last output back in, and runs in float32. Ours has a BiLSTM over words and one over
sentences, the selector and its mask, one embedding table for both sides, and a second pass over the
source in each step to read the word just copied; its attention is a dot product.
"""

import json
import site
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

import numpy as np
import results
import torch
from harness import SPEED, WORK, Corpus, figure, timed, use_one_core

import ray_summ
from ray_summ.decoding.copy_mask import MaskedGenerator
from ray_summ.decoding.generation import generate
from ray_summ.methods import with_model
from ray_summ.methods.bottom_up.network import BottomUpModel
from ray_summ.nn.vocabulary import END, SPECIAL, Vocabulary, document_frequencies
from ray_summ.text import parse

WORDS, TOKENS_IN, TOKENS_OUT = 50_000, 400, 60
SIZES = {
    "vocabulary": WORDS,
    "generated": WORDS,
    "embedding": 128,
    "encoder": 256,
    "width": 512,
    "decoder": 512,
}
SEARCH = {"grounded": False, "beam": 5, "max_words": TOKENS_OUT * 4 // 5}
PEER = ["OpenNMT-py==1.2.0", "torchtext==0.4.0", "configargparse"]
ATTENTIONS = {"dot": "dot-product attention", "mlp": "the paper's additive attention"}


def inputs(corpus: Corpus, rows: int) -> tuple[list[str], list[str]]:
    """Texts of exactly TOKENS_IN tokens, and their corpus's words, filled up to WORDS."""
    documents = parse(corpus.texts[: 8 * rows])
    starts = documents.text_tokens[:-1][np.diff(documents.text_tokens) >= TOKENS_IN]
    texts = [" ".join(documents.forms_between(at, at + TOKENS_IN)) for at in starts[:rows]]
    words = [word for word, count in document_frequencies(documents).most_common() if count > 1]
    return texts, [*words, *(f"word{n}" for n in range(WORDS))][: WORDS - len(SPECIAL)]


def at_the_papers_size(words: list[str], precision: str) -> Any:
    torch.manual_seed(0)
    model: Any = BottomUpModel.build(SIZES, Vocabulary([*SPECIAL, *words]))
    model.decoder.output.bias.data[END] = -1000  # It ends only when the search makes it.
    return with_model("bottom-up", SEARCH | {"precision": precision}, model)


@torch.inference_mode()
def tokens(summarizer: Any, texts: list[str], batch: int = 25) -> list[list[int]]:
    generator = MaskedGenerator(summarizer.model.generator(), summarizer.settings, None)
    return [
        result.actions
        for at in range(0, len(texts), batch)
        for result in generate(generator, parse(texts[at : at + batch]), summarizer.settings)
    ]


def agreement(ours: list[list[int]], exact: list[list[int]]) -> str:
    return f"{sum(a == b for a, b in zip(ours, exact, strict=True))} of {len(ours)}"


def run_peer(folder: Path, task: dict[str, Any]) -> dict[str, Any]:
    python = folder / "bin" / "python"
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
    if not (packages / "onmt").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", "--no-deps", *PEER], check=True)
    # It borrows this environment's packages, so both sides run on the same torch.
    borrowed = [f"import site; site.addsitedir({path!r})\n" for path in site.getsitepackages()]
    (packages / "parent.pth").write_text("".join(borrowed))
    command = [python, "-W", "ignore", Path(__file__).with_name("opennmt_peer.py")]
    return json.loads(subprocess.check_output(command, input=json.dumps(task), text=True))


def peer_rates(folder: Path, task: dict[str, Any]) -> dict[str, float]:
    rates = {}
    for attention, description in ATTENTIONS.items():
        name = f"OpenNMT-py 1.2.0, {description}"
        peer = run_peer(folder, task | {"attention": attention, "steps": TOKENS_OUT})
        print(f"{name} has {peer['parameters']:,} parameters.")
        rates[name] = len(task["texts"]) / peer["seconds"]
    return rates


def main() -> None:
    parser = results.parser(__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--rows", type=int, default=100)
    parser.add_argument("--peer-rows", type=int, default=16)
    parser.add_argument("--peer-batch", type=int, default=8)
    parser.add_argument("--work", type=Path, default=WORK)
    options = parser.parse_args()
    use_one_core()
    corpus = Corpus.read(options.corpus)
    texts, words = inputs(corpus, options.rows)
    task = {"words": words, "texts": texts[: options.peer_rows], "batch_size": options.peer_batch}
    peers = peer_rates(options.work / "opennmt", task)

    ours, sample = at_the_papers_size(words, "auto"), texts[: 3 * options.peer_rows]
    print(f"Ours has {sum(weights.numel() for weights in ours.model.parameters()):,} parameters.")
    written = tokens(ours, texts)
    assert {len(row) for row in written} == {TOKENS_OUT}
    rate = len(sample) / timed(ours.summarize, sample)[1]
    same = agreement(written, tokens(at_the_papers_size(words, "float32"), texts))

    # Random weights spread the vocabulary's share so thinly that nearly every word is copied.
    shipped = [ray_summ.load(grounded=False, beam=5, precision=p) for p in ("auto", "float32")]
    trained = [tokens(summarizer, corpus.texts[: options.rows]) for summarizer in shipped]
    print(f"The shipped model writes the same tokens as in float32 for {agreement(*trained)}.")

    rows = [["`bottom-up`, `grounded=false`", figure(rate), "", same]]
    rows += [[name, figure(own), f"{rate / own:.1f} times", ""] for name, own in peers.items()]
    header = ["at the paper's size", SPEED, "ours is faster by", "same tokens as in float32"]
    results.record(options, "like-for-like", [results.Table(header, rows)])


if __name__ == "__main__":
    main()
