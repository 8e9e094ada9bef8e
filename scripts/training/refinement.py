"""The refinement network in floating point. engine/networks/refinement/ describes it and defines the units."""

from dataclasses import dataclass

import torch
from layers import ACTIVATION_SCALE, Layer, activate, make_weight_file
from plane_filter import fit_planes
from torch import Tensor, nn
from torch.nn import functional

NODE_SIDE, DISPARITY_SCALE, SCORE_SCALE = 4, 16, 512

# As kTensors: the scale, the channel count, the kernel size and the sources.
TENSORS: dict[str, tuple[int, int, int, list[str]]] = {
    "node_features": (0, 16, 0, []),
    "plane_features": (0, 8, 0, []),
    "encoded0": (0, 16, 3, ["node_features"]),
    "reduced1": (1, 24, 1, ["encoded0"]),
    "encoded1": (1, 24, 3, ["reduced1"]),
    "reduced2": (2, 32, 1, ["encoded1"]),
    "encoded2": (2, 32, 3, ["reduced2"]),
    "reduced3": (3, 32, 1, ["encoded2"]),
    "encoded3": (3, 32, 3, ["reduced3"]),
    "decoded3": (3, 32, 3, ["encoded3"]),
    "decoded2": (2, 24, 3, ["encoded2", "decoded3"]),
    "decoded1": (1, 16, 3, ["encoded1", "decoded2"]),
    "decoded0": (0, 16, 1, ["node_features", "encoded0", "decoded1"]),
    "filter_controls": (0, 16, 3, ["decoded0"]),
    "score_hidden": (0, 16, 1, ["filter_controls", "plane_features"]),
    "score_controls": (0, 8, 1, ["score_hidden"]),
}


@dataclass
class Pixels:
    """One pixel of every node, at the same position in each. The tensors are [image, row, column]."""

    offset_x: int
    offset_y: int
    value: Tensor
    is_reliable: Tensor
    margin: Tensor
    intensity: Tensor


def resample_source(source: Tensor, scale_change: int) -> Tensor:
    if scale_change < 0:
        return functional.interpolate(source, scale_factor=2)
    if scale_change == 0:
        return source
    image_count, channel_count, row_count, column_count = source.shape
    blocks = source.permute(0, 2, 3, 1).reshape(image_count, row_count // 2, 2, column_count // 2, 2 * channel_count)
    return blocks.transpose(2, 3).flatten(3).permute(0, 3, 1, 2)


class RefinementNetwork(nn.Module):  # type: ignore[misc]
    """The grid's sides must be multiples of 8."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.ModuleDict()
        for name, (scale, channel_count, kernel_size, sources) in TENSORS.items():
            input_count = sum(TENSORS[source][1] * (4 if TENSORS[source][0] < scale else 1) for source in sources)
            if sources:
                self.layers[name] = Layer(kernel_size, input_count, channel_count, kernel_size // 2)
        # Controls start inside the range of an activation, where they have a gradient.
        initial_controls = {
            "filter_controls": [2.8, 2.5, 2.5, 1.8],
            "score_controls": [2.4, 0.5, 1, 0.7, 2.4, 0.5, 1, 1],
        }
        with torch.no_grad():
            for name, biases in initial_controls.items():
                self.layers[name].norm.bias[: len(biases)] = torch.tensor(biases)
                self.layers[name].norm.weight[: len(biases)] = 0.3

    def forward(self, features: Tensor, node_values: Tensor, max_value: Tensor) -> tuple[Tensor, Tensor]:
        """Returns the planes and the score controls, each as [image, channel, row, column]."""
        tensors = {"node_features": features / ACTIVATION_SCALE}
        for name, layer in self.layers.items():
            scale, _, _, sources = TENSORS[name]
            if "plane_features" in sources:
                controls = tensors["filter_controls"][:, :4].contiguous() * ACTIVATION_SCALE
                planes, plane_features = fit_planes(controls, node_values, max_value)
                tensors["plane_features"] = (
                    plane_features.contiguous(memory_format=torch.channels_last) / ACTIVATION_SCALE
                )
            inputs = [resample_source(tensors[source], scale - TENSORS[source][0]) for source in sources]
            tensors[name] = activate(layer(torch.cat(inputs, 1) if len(inputs) > 1 else inputs[0]))
        return planes, tensors["score_controls"].contiguous() * ACTIVATION_SCALE

    def to_bytes(self) -> bytes:
        return make_weight_file([layer.to_bytes() for layer in self.layers.values()])


def score_candidates(planes: Tensor, controls: Tensor, node_intensity: Tensor, pixels: Pixels) -> tuple[Tensor, Tensor]:
    """Returns the values and log-odds of the five candidates as [candidate, image, row, column]; see Selection."""
    nodes = functional.pad(torch.cat([planes, node_intensity[:, None], controls[:, :4]], 1), (1, 1, 1, 1), "replicate")
    first_x, first_y = (int(offset >= NODE_SIDE // 2) for offset in (pixels.offset_x, pixels.offset_y))
    row_count, column_count = planes.shape[2:]
    corners = [(first_x + i % 2, first_y + i // 2) for i in range(4)]
    value, slope_x, slope_y, intensity, bias, contrast_factor, agreement_factor, distance_factor = torch.stack(
        [nodes[:, :, y : y + row_count, x : x + column_count].transpose(0, 1) for x, y in corners], 1
    ).unbind()
    offsets = torch.tensor([pixels.offset_x, pixels.offset_y]) - NODE_SIDE * torch.tensor(corners) + 2.5
    dx, dy = offsets.to(planes.device).T[..., None, None, None]
    values = value + slope_x * (dx / NODE_SIDE) + slope_y * (dy / NODE_SIDE)
    agreement = (2 * DISPARITY_SCALE - (values.detach() - pixels.value).abs()).clamp(min=0)
    contrast = (pixels.intensity - intensity.detach()).abs().clamp(max=32)
    scores = agreement_factor * agreement - contrast_factor * contrast - distance_factor * (2 * (dx.abs() + dy.abs()))
    solver_bias, margin_factor, solver_agreement_factor, reliability_factor = controls[:, 4:].unbind(1)
    solver_score = (
        margin_factor * pixels.margin.clamp(max=32)
        + solver_agreement_factor * agreement.amax(0)
        + reliability_factor * (16 * pixels.is_reliable)
    )
    log_odds = torch.cat([scores, solver_score[None]]) / SCORE_SCALE + (torch.cat([bias, solver_bias[None]]) - 80) / 8
    return torch.cat([values, pixels.value[None]]), log_odds
