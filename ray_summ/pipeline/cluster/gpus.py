"""The GPUs of a Ray cluster that torch can use.

Ray also counts Apple's, and NVIDIA's where torch is a CPU build or the driver is too old for it.
"""

from collections.abc import Callable

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

_ANSWER_SECONDS = 120
# Older Rays hide every GPU from a task that asks for none.
_SHOW_GPUS = {
    "RAY_EXPERIMENTAL_NOSET_CUDA_VISIBLE_DEVICES": "1",
    "RAY_EXPERIMENTAL_NOSET_HIP_VISIBLE_DEVICES": "1",
}

_answers: dict[str, bool] = {}
"""Whether torch sees a GPU, by node id. Ids are unique across clusters."""


def usable_gpus() -> int:
    """Asks each node that has any, once, since the driver's own machine may differ from them."""
    counts = {
        node["NodeID"]: int(node["Resources"]["GPU"])
        for node in ray.nodes()
        if node["Alive"] and node["Resources"].get("GPU")
    }
    if unasked := [node for node in counts if node not in _answers]:
        _answers.update(zip(unasked, _ask(unasked), strict=True))
    return sum(count for node, count in counts.items() if _answers[node])


def _ask(nodes: list[str]) -> list[bool]:
    # The task reserves nothing, so it runs however busy the node is. Its process ends with it.
    probe = ray.remote(num_cpus=0, max_calls=1, runtime_env={"env_vars": _SHOW_GPUS})(_probe())
    places = [NodeAffinitySchedulingStrategy(node, soft=False) for node in nodes]
    answers = [probe.options(scheduling_strategy=place).remote() for place in places]
    ray.wait(answers, num_returns=len(answers), timeout=_ANSWER_SECONDS)
    return [_read(answer) for answer in answers]


def _probe() -> Callable[[], bool]:
    """A nested function is sent as code, so the node need not have this package."""

    def torch_has_gpu() -> bool:
        import torch

        return torch.cuda.is_available()

    return torch_has_gpu


def _read(answer: "ray.ObjectRef[bool]") -> bool:
    try:
        return ray.get(answer, timeout=1)
    except ray.exceptions.GetTimeoutError:
        # A node that is still installing packages is slow, not unfit: Ray's count stands.
        ray.cancel(answer)
        return True
    except ray.exceptions.RayError:
        return False
