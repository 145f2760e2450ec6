"""Every network trains and summarizes with its tensors kept apart as CUDA keeps them.

This finds mixed devices and NumPy on a device's memory. It runs no CUDA kernel: for those there is
test_on_a_gpu.py.
"""

from pathlib import Path

import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map_only

import ray_summ
from ray_summ import methods
from ray_summ.arrays import bounds_of
from ray_summ.nn import layers
from ray_summ.text import parse
from ray_summ.training.examples import parse_references
from tests import tiny
from tests.tiny import NETWORKS

GPU = torch.device("cuda", 0)
PACKING = ("_pack_padded_sequence", "_pad_packed_sequence", "lstm", "gru")

pytestmark = pytest.mark.filterwarnings("ignore:PyTorch was compiled without cuDNN")


def on_gpu(tensor):
    return hasattr(tensor.untyped_storage(), "on_gpu")


def mark(tensor):
    tensor.untyped_storage().on_gpu = True
    return tensor


class PretendGpu(TorchFunctionMode):
    """The arithmetic is the CPU's; a mark on a tensor's storage says where it would lie."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), function.__name__
        name = function.__self__.__name__ if name == "__get__" else name
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if torch.is_tensor(leaf)]
        there = any(map(on_gpu, tensors))
        if there and name in ("device", "is_cuda"):
            return GPU if name == "device" else True
        if name in ("to", "cpu"):
            return self.move(args[0], *(args[1:] if name == "to" else ["cpu"]), **kwargs)
        if kwargs.get("device") is not None:
            if there := torch.device(kwargs["device"]).type == "cuda":
                kwargs["device"] = "cpu"
        elif there:
            self.check(name, args, tensors)
        result = function(*args, **kwargs)
        if there and name in PACKING[:2]:
            return mark(result[0]), result[1]
        return tree_map_only(torch.Tensor, mark, result) if there and name != "copy_" else result

    def move(self, tensor, *args, **kwargs):
        if args and torch.is_tensor(args[0]):
            args = (GPU if on_gpu(args[0]) else "cpu", args[0].dtype)
        device, dtype, *_ = torch._C._nn._parse_to(*args, **kwargs)
        there = on_gpu(tensor) if device is None else device.type == "cuda"
        moved = tensor.to(dtype or tensor.dtype, copy=there != on_gpu(tensor))
        return mark(moved) if there else moved

    def check(self, name, args, tensors):
        assert name not in ("numpy", "__array__"), "NumPy cannot read a GPU's memory"
        if name in ("__getitem__", "__setitem__"):
            assert on_gpu(args[0]), "a GPU's tensor cannot index the host's"
        elif name in PACKING and getattr(args[1], "dtype", None) == torch.int64:
            assert not on_gpu(args[1]), "the lengths of packed sequences stay on the host"
        elif name not in ("copy_", "__set__", "_has_compatible_shallow_copy_type"):
            assert all(on_gpu(t) or not t.dim() for t in tensors), f"{name} mixes devices"


@pytest.fixture(autouse=True)
def pretend_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: True)
    with PretendGpu():
        yield


def test_the_pretence_refuses_what_cuda_refuses():
    there = torch.ones(2, device="cuda") * 2
    assert there.cpu().numpy().tolist() == [2, 2]
    for mistake in (
        there.numpy,
        lambda: there + torch.ones(2),
        lambda: torch.ones(3)[there.long()],
    ):
        with pytest.raises(AssertionError):
            mistake()


@pytest.mark.parametrize("lengths", [[65_540, 3], [1] * 65_540], ids=["long", "many"])
def test_no_call_is_too_large_for_cudnn(lengths):
    torch.manual_seed(0)
    lstm, rows, sizes = layers.RaggedBiLSTM(2, 2), torch.randn(sum(lengths), 2), []
    bounds = bounds_of(lengths)
    with torch.no_grad():
        expected = lstm(rows, bounds)
        for direction in (lstm.rightward, lstm.leftward):
            direction.register_forward_pre_hook(lambda _, inputs: sizes.extend(inputs[0].shape))
        there = lstm.to(GPU)(rows.to(GPU), bounds)
    assert max(sizes) == 65_535
    torch.testing.assert_close([states.cpu() for states in there], list(expected))


@pytest.mark.parametrize("network", NETWORKS)
def test_a_network_learns_and_summarizes(network, tmp_path):
    changes = {}
    if network == "bertsum":
        pytest.importorskip("transformers")
        changes = {"encoder": tiny.save_bert(tmp_path)}
    model = tiny.untrained(network, **changes).to(GPU).train()
    texts, references, *_ = zip(*tiny.warnings(4), strict=True)
    losses = model(parse(texts), parse_references([first for first, *_ in references]))
    assert all(loss.is_cuda and loss.isfinite() for loss in losses.values())
    settings = {"device": "cuda", "max_words": 10}
    summaries = methods.with_model(network, settings, model).summarize(texts)
    assert all(summary.text or "no whole sentence" in summary.error for summary in summaries)


@pytest.mark.parametrize(
    ("method", "settings"),
    [
        ("bottom-up", {}),
        ("bottom-up", {"max_words": 10}),
        ("bottom-up", {"grounded": False}),
        ("selector", {"unit": "phrases"}),
    ],
)
def test_the_shipped_model_writes_what_it_writes_on_the_cpu(method, settings):
    texts = [Path(f"examples/{name}.txt").read_text() for name in ("flood-barrier", "seed-vault")]
    there, here = (
        ray_summ.load(method, device=device, precision="float32", **{"max_words": 30} | settings)
        for device in ("cuda", "cpu")
    )
    assert there.model.like.is_cuda
    for ours, theirs in zip(there.summarize(texts), here.summarize(texts), strict=True):
        assert (ours.text, ours.source_spans) == (theirs.text, theirs.source_spans)
        assert (ours.confidence or 0) == pytest.approx(theirs.confidence or 0, abs=1e-4)
    assert there.explain(texts[0]) is not None or settings


@pytest.mark.parametrize(
    ("texts", "sizes"),
    [
        (["It is so."] * 600, [512, 88]),
        (["It is so."] * 9 + ["It is so. " * 30_000], [9, 1]),
    ],
    ids=["many", "unequal"],
)
def test_a_batch_is_small_even_once_it_is_padded(texts, sizes, monkeypatch):
    def count(documents, queries):
        seen.append(len(documents.texts))
        return [summarizer.failure("unread")] * seen[-1]

    model, seen = tiny.untrained("bottom-up"), []
    summarizer = methods.with_model("bottom-up", {"device": "cuda"}, model)
    monkeypatch.setattr(summarizer, "summarize_batch", count)
    summarizer.summarize(texts)
    assert seen == sizes
