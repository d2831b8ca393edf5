"""The training loop that the matte networks share."""

from collections.abc import Callable
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from tqdm import trange

CHECKPOINT_STEPS = 500


def save(network: nn.Module, path: Path) -> None:
    weights = network.state_dict().items()
    save_file(
        {k: (v.half() if v.is_floating_point() else v).contiguous() for k, v in weights}, path
    )


def train(
    network: nn.Module, loss: Callable[[], Tensor], steps: int, rate: float, out: Path
) -> None:
    """Descend on `loss`, which draws its own batch, and keep `out` up to date."""
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    average = 0.0
    for step in (bar := trange(1, steps + 1, mininterval=60)):
        optimizer.param_groups[0]["lr"] = rate * min(step / 100, 1.001 - step / steps)
        value = loss()
        optimizer.zero_grad()
        value.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        optimizer.step()
        average += (value.item() - average) / min(step, 200)
        bar.set_postfix(loss=average, refresh=False)
        if step % CHECKPOINT_STEPS == 0 or step == steps:
            save(network, out)
