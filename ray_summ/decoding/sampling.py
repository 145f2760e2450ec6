"""Draws summaries from a generator, and scores given ones, as policy gradients and ranking need.

Candidates are (B, K, T) actions, for B documents and K candidates each. A row is filled with -1
after its end; one that has no -1 was cut off.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves, tree_map_only
from torch.utils.checkpoint import checkpoint

from ray_summ.arrays import Ints
from ray_summ.decoding.beam import Beam, Rule, Stepper, with_attention
from ray_summ.decoding.generation import Generator, max_steps, spell, word_rules
from ray_summ.decoding.settings import SearchSettings
from ray_summ.nn.copying import Target
from ray_summ.nn.vocabulary import END
from ray_summ.text import Documents


@torch.no_grad()
def sample(
    stepper: Stepper,
    memory: Any,
    state: Any,
    rules: Sequence[Rule],
    count: int,
    steps: int,
    temperature: float = 1.0,
) -> Ints:
    """`count` independent candidates for each document. It takes what `beam.search` takes.

    A rule's masks and rewards for single actions apply. What it adds to a whole hypothesis favours
    no action, and is dropped. The draws come from torch's random state.
    """
    state = _repeated(state, count)
    like = next(leaf for leaf in tree_leaves(state) if torch.is_tensor(leaf))
    beam = Beam(torch.zeros(len(like), count, 0, dtype=torch.long, device=like.device), None)
    ended = torch.zeros(len(like), count, dtype=torch.bool, device=like.device)
    while beam.history.shape[2] < steps and not ended.all():
        step = stepper(memory, state, beam.history)
        for rule in rules:
            rule.apply(step, beam)
        ended |= step.scores.amax(2) == -torch.inf
        chances = (step.scores / temperature).softmax(2).where(~ended[..., None], 1)
        actions = chances.flatten(0, 1).multinomial(1).view_as(ended).masked_fill(ended, END)
        ended |= actions == END
        history = torch.cat([beam.history, actions[..., None]], 2)
        state, beam = step.state, with_attention(beam, step)._replace(history=history)
    drawn = beam.history.masked_fill(beam.history == END, -1)
    return torch.nn.functional.pad(drawn, (0, steps - drawn.shape[2]), value=-1).cpu().numpy()


@torch.no_grad()
def sample_words(
    generator: Generator,
    documents: Documents,
    settings: SearchSettings,
    count: int,
    temperature: float = 1.0,
) -> Ints:
    """Candidates under the rules that `generate` applies."""
    memory, state = generator.encode(documents)
    rules, steps = word_rules(settings), max_steps(settings)
    return sample(generator.step, memory, state, rules, count, steps, temperature)


def log_probabilities(
    generator: Generator, documents: Documents, candidates: Ints, like: Tensor
) -> tuple[Tensor, Tensor]:
    """(B, K) each candidate's log-probability, which has a gradient, and its length.

    One that fills its row was cut off. Scoring an END there would teach stopping mid-sentence.
    """
    shape, rows = candidates.shape[:2], candidates.reshape(-1, candidates.shape[2])
    target = Target.of(rows, like, ended=rows[:, -1] < 0)
    actions, real = target.actions.view(*shape, -1), target.real.view(*shape, -1)
    memory, state = generator.encode(documents)
    state = _repeated(state, shape[1])

    def advance(state: Any, length: int) -> tuple[Tensor, Any]:
        step = generator.step(memory, state, actions[..., :length])
        return step.scores.gather(2, actions[..., length, None]), step.state

    scores = []
    for length in range(actions.shape[2]):
        # Kept for the backward pass, every step's attention would take tens of gigabytes.
        score, state = checkpoint(advance, state, length, use_reentrant=False)
        scores.append(score)
    return torch.cat(scores, 2).where(real, 0).sum(2), real.sum(2)


def texts_of(generator: Generator, documents: Documents, candidates: Ints) -> list[list[str]]:
    """Each candidate's words with spaces between them, which is enough for scoring."""
    return [
        [" ".join(spell(generator, documents, row, each[each >= 0].tolist())) for each in own]
        for row, own in enumerate(candidates)
    ]


def _repeated(state: Any, count: int) -> Any:
    return tree_map_only(Tensor, lambda part: part.repeat_interleave(count, 1), state)
