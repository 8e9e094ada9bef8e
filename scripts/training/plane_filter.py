"""The plane filter of engine/networks/refinement/plane_filter.h as differentiable operations."""

from typing import Any

import torch
from torch import Tensor


def accumulate_both_ways(values: Tensor, affinities: Tensor) -> tuple[Tensor, Tensor]:
    """Returns the running sums along the first axis from its start and from its end, each including the own element."""
    forward, backward = (values.clone(memory_format=torch.contiguous_format) for _ in range(2))
    factors, forward_slices, backward_slices = affinities.unbind(), forward.unbind(), backward.unbind()
    for i in range(1, len(values)):
        forward_slices[i].addcmul_(factors[i], forward_slices[i - 1])
        backward_slices[-1 - i].addcmul_(factors[-i], backward_slices[-i])
    return forward, backward


class RecursiveFilter(torch.autograd.Function):  # type: ignore[misc]
    """Filters [position, moment, ...] along the first axis. The operator is symmetric, so it is its own adjoint."""

    @staticmethod
    def forward(context: Any, values: Tensor, affinities: Tensor) -> Tensor:
        affinities = affinities.contiguous()
        forward, backward = accumulate_both_ways(values, affinities)
        context.save_for_backward(forward, backward, affinities)
        return (forward + backward).sub_(values)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        forward, backward, affinities = context.saved_tensors
        gradient_forward, gradient_backward = accumulate_both_ways(gradient, affinities)
        affinity_gradient = torch.zeros_like(affinities)
        products = (forward[:-1] * gradient_backward[1:]).addcmul_(backward[1:], gradient_forward[:-1])
        affinity_gradient[1:] = products.sum(1, keepdim=True)
        return gradient_forward.add_(gradient_backward).sub_(gradient), affinity_gradient


def compute_log(values: Tensor) -> Tensor:
    """The mean behavior of the engine's ComputeLog, which is piecewise linear and rounds down."""
    return 8 * values.log2() - 0.96


def compute_exp(exponents: Tensor) -> Tensor:
    """The mean behavior of the engine's ComputeExp."""
    return torch.exp2(exponents / 16 + 0.057)


def fit_planes(controls: Tensor, values: Tensor, max_value: Tensor) -> tuple[Tensor, Tensor]:
    """Returns [image, (value, x slope, y slope), row, column] and the plane features, in the engine's units.

    `controls` is [image, channel, row, column], and `values` is the nodes' mean cell values. Coordinates are absolute
    here, which requires double precision.
    """
    weight_control, row_control, column_control, penalty_control = controls.unbind(1)
    row_odds, column_odds = compute_exp(3 * (row_control - 80)), compute_exp(3 * (column_control - 80))
    row_count, column_count = values.shape[1:]
    node_x = torch.arange(column_count, device=values.device).double().expand_as(values)
    node_y = torch.arange(row_count, device=values.device).double().view(-1, 1, 1, 1)
    d = values.double()
    monomials = torch.stack([torch.ones_like(d), node_x, d, node_x * node_x, node_x * d, d * d]).permute(3, 0, 1, 2)
    samples = monomials.contiguous() * compute_exp(2 * (weight_control - 127)).double().permute(2, 0, 1)[:, None]
    rows = RecursiveFilter.apply(samples, (row_odds / (row_odds + 1)).double().permute(2, 0, 1)[:, None])
    rows = rows.permute(3, 1, 2, 0).contiguous()
    columns = torch.cat([rows, rows[:, :3] * node_y, rows[:, :1] * node_y**2], 1)
    totals = RecursiveFilter.apply(columns, (column_odds / (column_odds + 1)).double().transpose(0, 1)[:, None])
    total_weight, *moments = totals.permute(1, 2, 0, 3).contiguous().unbind()
    scale = total_weight.reciprocal()
    x, d, xx, xd, dd, y, xy, yd, yy = (moment * scale for moment in moments)
    penalty = compute_exp(2 * (penalty_control - 64))
    xx, yy = (xx - x * x).float() + penalty, (yy - y * y).float() + penalty
    xy, xd, yd, dd = (xy - x * y).float(), (xd - x * d).float(), (yd - y * d).float(), (dd - d * d).float()
    x, y, d = (x - node_x).float(), (y - node_y[:, 0, 0]).float(), d.float()

    inverse_determinant = torch.maximum(xx * yy - xy * xy, penalty * penalty).reciprocal()
    slope_x, slope_y = (yy * xd - xy * yd) * inverse_determinant, (xx * yd - xy * xd) * inverse_determinant
    plane_values = torch.minimum((d - slope_x * x - slope_y * y).clamp(min=0), max_value)
    with torch.no_grad():
        leverage = (x * (yy * x - xy * y) + y * (xx * y - xy * x)) * inverse_determinant
        change = plane_values - values
        features = [
            compute_log(total_weight.float()) / 2 + 71.75,
            compute_log((dd - slope_x * xd - slope_y * yd).clamp(min=0) + 4) - 16,
            compute_log(leverage.clamp(min=0) + 0.0625) + 32,
            64 + change.sign() * (compute_log(change.abs() + 2) - 8).clamp(min=0),
            compute_log(xx) + 32,
            compute_log(yy) + 32,
            2 * compute_log(change.abs() + 4) - 32,
            compute_log(x * x + y * y + 0.25) + 16,
        ]
    planes = torch.stack([plane_values, slope_x.clamp(-63, 63), slope_y.clamp(-63, 63)], 1)
    return planes, torch.stack(features, 1).clamp(0, 127)
