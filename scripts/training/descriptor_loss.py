"""A differentiable single-level version of the engine's matcher, and the training loss.

The loss is computed on the beliefs. With a loss on the matching costs, the network would learn to smooth over a wide
window, which causes foreground fattening.
"""

from typing import Any

import torch
from descriptor import Network
from sweeps import LABEL_COUNT, compute_beliefs
from torch import Tensor, nn
from torch.nn import functional

GRADIENT_CAP, EDGE_CONTRAST, MAX_PENALTY = 12, 20, 120  # Approximately the values of the preset `accurate`.


class Binarize(torch.autograd.Function):  # type: ignore[misc]
    """A straight-through sign function: a ramp at hardness 0, nearly a step at 1, always with the ramp's gradient."""

    RAMP_HALF_WIDTH = 0.75

    @staticmethod
    def forward(context: Any, values: Tensor, hardness: float) -> Tensor:
        context.save_for_backward(values)
        half_width = (1.02 - hardness) * Binarize.RAMP_HALF_WIDTH
        return functional.hardtanh(values, -half_width, half_width).mul_(1 / half_width)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return torch.ops.aten.hardtanh_backward(
            gradient, *context.saved_tensors, -Binarize.RAMP_HALF_WIDTH, Binarize.RAMP_HALF_WIDTH
        ), None


def extract_band(similarities: Tensor) -> Tensor:
    """Returns [pair, row, left column, label] from [pair, row, left column, right column].

    Omits the left columns that have fewer than LABEL_COUNT corresponding right columns.
    """
    pair_count, row_count, column_count, _ = similarities.shape
    strides = (*similarities.stride()[:2], column_count + 1, 1)
    return similarities.as_strided(
        (pair_count, row_count, column_count - LABEL_COUNT + 1, LABEL_COUNT), strides, (LABEL_COUNT - 1) * column_count
    )


class Matcher(nn.Module):  # type: ignore[misc]
    """Cost volumes start at column LABEL_COUNT - 1, and label 0 is the disparity LABEL_COUNT - 1."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network
        self.log_penalties = nn.Parameter(torch.tensor([[23.0, 87], [8, 15]]).log())  # [uniform, edge][step, jump]
        self.log_sharpness = nn.Parameter(torch.tensor(-3.0))

    def to_bytes(self) -> bytes:
        return self.network.to_bytes()

    def compute_costs(self, views: Tensor, hardness: float) -> Tensor:
        left, right = Binarize.apply(self.network(views), hardness).chunk(2)
        similarity = functional.relu(extract_band(left @ right.transpose(2, 3)))
        border = self.network.radius - 1
        views = views[:, border:-border, border:-border]
        smoothed = views[:, :-2] + 2 * views[:, 1:-1] + views[:, 2:]
        left_gradient, right_gradient = (smoothed[..., 2:] - smoothed[..., :-2]).clamp(-128, 127).chunk(2)
        difference = left_gradient[..., LABEL_COUNT - 1 :, None] - right_gradient.unfold(2, LABEL_COUNT, 1).contiguous()
        return torch.sub(difference.abs_().clamp_(max=GRADIENT_CAP), similarity, alpha=0.5)

    def forward(self, views: Tensor, ground_truth: Tensor, hardness: float) -> Tensor:
        """Returns the negative log-likelihood of the labels near `ground_truth`.

        `views` contains all left images, followed by all right images.
        """
        border = self.network.radius

        def crop_to_volume(image: Tensor, dx: int = 0, dy: int = 0) -> Tensor:
            return image[: len(ground_truth), border + dy : dy - border, border + LABEL_COUNT - 1 + dx : dx - border]

        def compute_penalties(dx: int, dy: int) -> Tensor:
            edge_strength = ((crop_to_volume(views, dx, dy) - crop_to_volume(views)).abs() / EDGE_CONTRAST).clamp(max=1)
            uniform_penalties, edge_penalties = self.log_penalties.exp().clamp(max=MAX_PENALTY)
            return uniform_penalties + edge_strength[..., None] * (edge_penalties - uniform_penalties)

        beliefs = compute_beliefs(self.compute_costs(views, hardness), compute_penalties(1, 0), compute_penalties(0, 1))
        label = LABEL_COUNT - 1 - crop_to_volume(ground_truth)
        label_weights = (
            1.2 - (torch.arange(LABEL_COUNT, device=label.device) - label.nan_to_num(-2)[..., None]).abs()
        ).clamp(0, 1)
        likelihood = (torch.softmax(-self.log_sharpness.exp() * beliefs, -1) * label_weights).sum(-1)
        # The constant 0.01 bounds the gradient of pixels that cannot be matched.
        return -(likelihood[label.isfinite()] + 0.01).log().mean()
