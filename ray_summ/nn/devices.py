"""Where a model runs, and in which precision."""

import torch

from ray_summ.errors import UserError


def choose_device(name: str) -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError) as error:
        raise UserError(f"Cannot use the device {name!r}: {error}") from None


def choose_dtype(precision: str, device: torch.device) -> torch.dtype:
    """auto is bfloat16 only where there are instructions for it: emulated, it is slower."""
    if precision != "auto":
        return getattr(torch, precision)
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        has_bf16 = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)  # Since 2.5.
        native = device.type == "cpu" and has_bf16()
        # oneDNN can be built or told not to use them.
        native = native and torch.backends.mkldnn.is_available()
        native = native and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    return torch.bfloat16 if native else torch.float32
