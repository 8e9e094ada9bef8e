"""Trains the refinement network on the results of the engine's solver."""

from pathlib import Path

import numpy as np
import torch
from optimization import optimize_model
from pairs import Pair
from refinement import DISPARITY_SCALE, NODE_SIDE, Pixels, RefinementNetwork, score_candidates
from refinement_examples import WEIGHT_SCALE, Example, make_example
from torch import Tensor
from torch.nn import functional

BATCH_SIZE = 4
STEPS_PER_EXAMPLE = 4
SELECTION_SHARPNESS = 3  # The factor on the log-odds in the softmax that stands in for the maximum.


def predict_candidates(
    network: RefinementNetwork, examples: list[Example], offsets: list[tuple[int, int]], device: torch.device
) -> list[tuple[Tensor, Tensor]]:
    """Returns score_candidates for the pixels at each (y, x) offset within the nodes."""

    def stack_field(name: str, index: tuple[int, ...] = ()) -> Tensor:
        arrays = [np.asarray(getattr(example, name))[index] for example in examples]
        return torch.from_numpy(np.stack(arrays)).to(device).float()

    planes, controls = network(
        stack_field("features").permute(0, 3, 1, 2), stack_field("node_value"), stack_field("max_value")[:, None, None]
    )
    return [
        score_candidates(
            planes,
            controls,
            stack_field("node_intensity"),
            Pixels(x, y, *(stack_field(name, (y, x)) for name in ("value", "is_reliable", "margin", "intensity"))),
        )
        for y, x in offsets
    ]


def compute_pixel_losses(values: Tensor, log_odds: Tensor, true_value: Tensor) -> Tensor:
    """The expected error of the selected candidate, plus the cross-entropy of the scores."""
    # The tolerance grows slowly with the disparity, as the uncertainty of real surfaces and of their ground truth does.
    squared_errors = ((values - true_value) / (0.8 * DISPARITY_SCALE + 0.01 * true_value)).square()
    errors = squared_errors / (squared_errors + 1) + 0.06 * (squared_errors + 0.02).log()
    probabilities = torch.softmax(SELECTION_SHARPNESS * log_odds, 0)
    is_correct = 1 / (1 + (squared_errors.detach() / 1.5).square().square())
    cross_entropy = functional.binary_cross_entropy_with_logits(log_odds, is_correct, reduction="none")
    # The constant terms also train the candidates that are not selected.
    return ((probabilities + 0.03) * errors + 0.25 * (probabilities.detach() + 0.05) * cross_entropy).sum(0)


def train_refinement(real_pairs: list[Pair], step_count: int, checkpoint_path: Path, device: torch.device) -> bytes:
    """Returns the weight file."""
    examples = [make_example(seed, real_pairs) for seed in range(step_count // STEPS_PER_EXAMPLE + 1)]
    network = RefinementNetwork().to(device)

    def compute_loss(step: int) -> Tensor:
        random = np.random.default_rng(step)
        batch = [examples[i] for i in random.choice(len(examples), BATCH_SIZE)]
        y, x = (int(offset) for offset in random.integers(NODE_SIDE, size=2))
        [(values, log_odds)] = predict_candidates(network, batch, [(y, x)], device)
        true_value, weights = (
            torch.from_numpy(np.stack(arrays)).to(device).float()
            for arrays in zip(*((item.true_value[y, x], item.loss_weight[y, x]) for item in batch), strict=True)
        )
        return (compute_pixel_losses(values, log_odds, true_value) * weights).mean() / WEIGHT_SCALE

    optimize_model(network, compute_loss, step_count, checkpoint_path)
    return bytes(network.to_bytes())
