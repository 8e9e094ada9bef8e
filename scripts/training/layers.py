"""Convolution layers in floating point, and their quantization to the engine's weight file format."""

import struct
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

FORMAT_VERSION = 1
ACTIVATION_SCALE = 32  # Quantized activations from 0 to 127 represent 0 to 127 / 32.
INPUT_ZERO_POINT = 64  # A quantized input i represents (i - 64) / 32.


def activate(values: Tensor) -> Tensor:
    return functional.hardtanh(values, 0, 127 / ACTIVATION_SCALE)


class Layer(nn.Module):  # type: ignore[misc]
    """A convolution and a batch normalization, which to_bytes folds into the weights."""

    def __init__(self, kernel_size: int, input_count: int, output_count: int, padding: int = 0) -> None:
        super().__init__()
        self.shape, self.padding = (output_count, kernel_size, kernel_size, input_count), padding
        # The Muon optimizer requires 2D parameters.
        self.weights = nn.Linear(kernel_size * kernel_size * input_count, output_count, bias=False).weight
        self.norm = nn.BatchNorm2d(output_count)

    def forward(self, values: Tensor) -> Tensor:
        kernel = self.weights.view(self.shape).permute(0, 3, 1, 2)
        return self.norm(functional.conv2d(values, kernel, padding=self.padding))

    def to_bytes(self, input_zero_point: int = 0, rounding: float = 0.5) -> bytes:
        """With the default `rounding`, the engine's right shift rounds to nearest."""
        with torch.no_grad():
            scale = self.norm.weight / (self.norm.running_var + self.norm.eps).sqrt()
            bias = ((self.norm.bias - scale * self.norm.running_mean) * ACTIVATION_SCALE).cpu().numpy()
            weights = (self.weights * scale[:, None]).cpu().numpy()
        shifts = np.floor(np.log2(127 / np.abs(weights).max(axis=1))).clip(0, 15)
        quantized_weights = (weights * 2 ** shifts[:, None]).round().clip(-127, 127)
        biases = (bias + rounding) * 2**shifts - input_zero_point * quantized_weights.sum(axis=1)
        output_count, kernel_size, _, input_count = self.shape
        arrays = (biases.round().astype("<i4"), shifts.astype("<i4"), quantized_weights.astype("i1"))
        return struct.pack("<III", kernel_size, input_count, output_count) + b"".join(
            array.tobytes() for array in arrays
        )


def make_weight_file(layers: Sequence[bytes]) -> bytes:
    """Joins results of Layer.to_bytes; docs/learning.md specifies the format."""
    return b"SBPW" + struct.pack("<II", FORMAT_VERSION, len(layers)) + b"".join(layers)
