"""The engine's sweep belief propagation as a differentiable layer. sweeps.cc implements both passes."""

import ctypes
from typing import Any

import torch
from native import LIBRARY
from torch import Tensor

LABEL_COUNT = 32  # Must equal kLabelCount in sweeps.cc.
ROW_MESSAGE_WEIGHT = 0.25  # The weight with which the engine adds horizontal messages to the costs.


def get_data_pointer(tensor: Tensor) -> ctypes.c_void_p:
    return ctypes.c_void_p(tensor.data_ptr())


class Messages(torch.autograd.Function):  # type: ignore[misc]
    """The sum of each pixel's two incoming messages along one axis of [pair, row, column, label] costs."""

    @staticmethod
    def forward(context: Any, costs: Tensor, penalties: Tensor, axis: int) -> Tensor:
        costs, penalties = costs.contiguous(), penalties.contiguous()
        context.scanline_shape = (costs.shape[:axis].numel(), costs.shape[axis], costs.shape[axis + 1 : -1].numel())
        context.sources = torch.empty((2, *costs.shape), dtype=torch.uint8)
        messages = torch.zeros_like(costs)
        LIBRARY.ComputeMessages(
            *context.scanline_shape, *map(get_data_pointer, (context.sources, costs, penalties, messages))
        )
        return messages

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        gradient = gradient.contiguous()
        cost_gradient, penalty_gradient = torch.zeros_like(gradient), torch.zeros((*gradient.shape[:-1], 2))
        LIBRARY.ComputeGradients(
            *context.scanline_shape,
            *map(get_data_pointer, (context.sources, gradient, cost_gradient, penalty_gradient)),
        )
        return cost_gradient, penalty_gradient, None


def compute_beliefs(costs: Tensor, horizontal_penalties: Tensor, vertical_penalties: Tensor) -> Tensor:
    """Runs the row sweeps and then the column sweeps, on the CPU.

    The penalties are [pair, row, column, (step, jump)], for the edges to the right and lower neighbors.
    """
    beliefs = costs.cpu()
    beliefs = torch.add(beliefs, Messages.apply(beliefs, horizontal_penalties.cpu(), 2), alpha=ROW_MESSAGE_WEIGHT)
    return (beliefs + Messages.apply(beliefs, vertical_penalties.cpu(), 1)).to(costs.device)
