"""The descriptor network in floating point; see engine/networks/descriptor.h."""

import torch
from layers import ACTIVATION_SCALE, INPUT_ZERO_POINT, Layer, activate, make_weight_file
from torch import Tensor, nn

STEPS_PER_LEVEL = 32  # The resolution of the engine's ComputeSoftSign, per intensity level of an 8-bit image.

DIFFERENCES = torch.arange(-255 * STEPS_PER_LEVEL, 255 * STEPS_PER_LEVEL + 1) / STEPS_PER_LEVEL
SOFT_SIGN_TABLE = 8 * DIFFERENCES.clamp(-2.875, 2.875) + 2 * DIFFERENCES.clamp(-12, 12) + DIFFERENCES.clamp(-64, 64) / 4


def compute_soft_census(grayscale: Tensor) -> Tensor:
    """Returns the 24 differences from the center of each 5x5 window, compressed as by ComputeSoftSign."""
    quantized = (grayscale * STEPS_PER_LEVEL).int()
    row_count, column_count = grayscale.shape[-2] - 4, grayscale.shape[-1] - 4
    taps = [
        quantized[:, y : y + row_count, x : x + column_count] for y in range(5) for x in range(5) if (x, y) != (2, 2)
    ]
    table_indices = torch.stack(taps, -1).add_(255 * STEPS_PER_LEVEL - quantized[:, 2:-2, 2:-2, None])
    inputs = (SOFT_SIGN_TABLE.round() / ACTIVATION_SCALE).to(grayscale.device).index_select(0, table_indices.view(-1))
    return inputs.view(table_indices.shape).permute(0, 3, 1, 2)


class Network(nn.Module):  # type: ignore[misc]
    """Convolution layers, given as (kernel size, output channel count). The output's signs are the descriptor."""

    def __init__(self, layers: list[tuple[int, int]]) -> None:
        super().__init__()
        input_counts = [24] + [channel_count for _, channel_count in layers]
        self.layers = nn.ModuleList(
            Layer(kernel_size, input_count, output_count)
            for input_count, (kernel_size, output_count) in zip(input_counts, layers, strict=False)
        )
        self.radius = 2 + sum(kernel_size // 2 for kernel_size, _ in layers)

    def forward(self, grayscale: Tensor) -> Tensor:
        """Returns a tensor of shape [image, row, column, bit]."""
        values = self.layers[0](compute_soft_census(grayscale))
        for layer in self.layers[1:]:
            values = layer(activate(values))
        return values.permute(0, 2, 3, 1)

    def to_bytes(self) -> bytes:
        first, *hidden, last = self.layers
        # The last layer uses only the sign, so it is not rounded.
        return make_weight_file(
            [first.to_bytes(INPUT_ZERO_POINT), *(layer.to_bytes() for layer in hidden), last.to_bytes(rounding=0)]
        )
