"""Which optimizer moves which of a model's parameters."""

from typing import Any

import torch
from torch import nn

from ray_summ.errors import UserError
from ray_summ.nn.model import Model
from ray_summ.training.settings import TrainingSettings

# Muon levels a matrix's directions. A head of a few outputs has too few for that to help.
_NARROWEST = 48

Optimizers = dict[str, torch.optim.Optimizer]
"""By the names that a checkpoint keeps their states under."""


def build_optimizers(model: Model, settings: TrainingSettings, auxiliary: nn.Module) -> Optimizers:
    """`auxiliary` is the objective's own. Each optimizer's peak rate is its `defaults["lr"]`."""
    if settings.muon_rate and not hasattr(torch.optim, "Muon"):
        raise UserError(
            f"muon_rate needs torch 2.9 or later, and this is {torch.__version__}. "
            "Upgrade torch, or set muon_rate to 0 to train with AdamW alone."
        )
    whole = nn.ModuleList([model, auxiliary])
    trained = [parameter for parameter in whole.parameters() if parameter.requires_grad]
    hidden = _hidden_matrices(model) if settings.muon_rate else set()
    rest = [parameter for parameter in trained if parameter not in hidden]
    groups: list[dict[str, Any]] = [
        {"params": [matrix for matrix in rest if matrix.dim() > 1]},
        {"params": [bias for bias in rest if bias.dim() <= 1], "weight_decay": 0.0},
    ]
    optimizers: Optimizers = {
        "optimizer": torch.optim.AdamW(
            groups,
            settings.learning_rate,
            betas=(0.9, 0.98),
            weight_decay=settings.weight_decay,
            fused=torch.__version__ >= "2.4",  # Before that, a CPU has no fused step.
        )
    }
    if matrices := [parameter for parameter in trained if parameter in hidden]:
        optimizers["muon"] = torch.optim.Muon(
            matrices, settings.muon_rate, settings.weight_decay, adjust_lr_fn="match_rms_adamw"
        )
    return optimizers


def _hidden_matrices(model: Model) -> set[nn.Parameter]:
    """Not those with a row for each word or place, most of which a batch does not use."""
    return {
        matrix
        for module in model.modules()
        if isinstance(module, nn.Linear | nn.RNNBase | nn.RNNCellBase)
        and getattr(module, "out_features", None) != model.generated
        for matrix in module.parameters(recurse=False)
        if matrix.dim() == 2 and min(matrix.shape) >= _NARROWEST
    }
