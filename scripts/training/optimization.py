"""The training loop that both networks share."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from layers import Layer
from torch import Tensor, nn

CHECKPOINT_INTERVAL = 250


def optimize_model(
    model: nn.Module, compute_loss: Callable[[int], Tensor], step_count: int, checkpoint_path: Path
) -> None:
    """Continues from `checkpoint_path` if it exists. The batch of compute_loss(step) must depend only on `step`."""
    weights = [module.weights for module in model.modules() if isinstance(module, Layer)]
    other_parameters = [
        parameter for parameter in model.parameters() if all(parameter is not matrix for matrix in weights)
    ]
    optimizers = [
        torch.optim.Muon(weights, weight_decay=0.05, momentum=0.9),
        torch.optim.Adam(other_parameters, betas=(0.9, 0.99)),
    ]
    stateful_objects, first_step = [model, *optimizers], 0
    if checkpoint_path.exists():
        first_step, *states = torch.load(checkpoint_path, map_location="cpu")
        for stateful_object, state in zip(stateful_objects, states, strict=True):
            stateful_object.load_state_dict(state)
    losses = []
    for step in range(first_step, step_count):
        for optimizer, peak_rate in zip(optimizers, (0.01, 0.006), strict=True):
            optimizer.param_groups[0]["lr"] = peak_rate * min((step + 1) / 30, 1, (1 - step / step_count) / 0.8)
        loss = compute_loss(step)
        model.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 2)
        for optimizer in optimizers:
            optimizer.step()
        losses.append(loss.item())
        if (step + 1) % CHECKPOINT_INTERVAL == 0 or step + 1 == step_count:
            print(f"step {step + 1} of {step_count}: loss {np.mean(losses):.4f}", flush=True)
            losses.clear()
            temporary_path = checkpoint_path.with_suffix(".tmp")
            torch.save([step + 1, *(item.state_dict() for item in stateful_objects)], temporary_path)
            temporary_path.replace(checkpoint_path)
            checkpoint_path.with_suffix(f".{step + 1}").write_bytes(model.to_bytes())
