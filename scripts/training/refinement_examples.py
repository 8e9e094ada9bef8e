"""Training examples for the refinement network: the engine's results on synthetic and augmented real scenes."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from native import Scene, get_snapshot, render_scene, run_solver, select_params
from numpy.typing import NDArray
from pairs import Pair, Sampler
from refinement import DISPARITY_SCALE, NODE_SIDE

WIDTH, HEIGHT = 384, 256
REAL_FRACTION = 0.2
FEATURE_COUNT, WEIGHT_SCALE = 16, 16
UNRELIABLE = 0x8000


@dataclass
class Example:
    """The pixel arrays are [offset_y, offset_x, row, column] of the node grid."""

    features: NDArray[np.uint8]  # [row, column, channel]
    node_value: NDArray[np.int16]
    node_intensity: NDArray[np.uint8]
    max_value: int
    value: NDArray[np.int16]
    is_reliable: NDArray[np.bool_]
    margin: NDArray[np.uint8]
    intensity: NDArray[np.uint8]
    true_value: NDArray[np.int16]
    loss_weight: NDArray[np.uint8]  # In units of 1 / WEIGHT_SCALE.


def split_by_offset(image: NDArray[Any]) -> NDArray[Any]:
    return image.reshape(len(image) // NODE_SIDE, NODE_SIDE, -1, NODE_SIDE).transpose(1, 3, 0, 2).copy()


def compute_loss_weights(scene: Scene, disparity_count: int) -> NDArray[np.uint8]:
    """Emphasizes the near side of depth edges. With uniform weights, the network erodes thin and near objects."""
    is_known = scene.disparity <= disparity_count - 1
    window = np.ones((7, 7), np.uint8)
    is_near_side = scene.disparity > cv2.erode(np.nan_to_num(scene.disparity, nan=1e4), window) + 4
    is_far_side = scene.disparity < cv2.dilate(np.nan_to_num(scene.disparity), window) - 4
    weights = np.select([~is_known, ~scene.is_visible, is_near_side, is_far_side], [0, 0.25, 3, 0.5], 1)
    return np.asarray(weights * WEIGHT_SCALE, np.uint8)


def solve_scene(scene: Scene, disparity_count: int) -> Example:
    """Runs the solver with the parameters of select_params."""
    run_solver(scene.left, scene.right, disparity_count, is_traced=True)
    cells, margins = get_snapshot("level 0 validate").reshape(2, *scene.left.shape)
    grid_shape = [extent // NODE_SIDE for extent in scene.left.shape]
    nodes = get_snapshot("level 0 node features").reshape(FEATURE_COUNT + 2, *grid_shape)
    return Example(
        features=nodes[:FEATURE_COUNT].transpose(1, 2, 0).astype(np.uint8, order="C"),
        node_value=nodes[FEATURE_COUNT].astype(np.int16),
        node_intensity=((nodes[FEATURE_COUNT + 1] + 8) // 16).astype(np.uint8),
        max_value=(disparity_count - 1) * DISPARITY_SCALE,
        value=split_by_offset((cells % UNRELIABLE).astype(np.int16)),
        is_reliable=split_by_offset(cells < UNRELIABLE),
        margin=split_by_offset(margins.astype(np.uint8)),
        intensity=split_by_offset(scene.left),
        true_value=split_by_offset((np.nan_to_num(scene.disparity) * DISPARITY_SCALE).round().astype(np.int16)),
        loss_weight=split_by_offset(compute_loss_weights(scene, disparity_count)),
    )


def make_example(seed: int, real_pairs: list[Pair]) -> Example:
    random = np.random.default_rng(seed)
    if random.random() < REAL_FRACTION:
        scene_span = int(random.integers(56, 100))
        pair = Sampler(real_pairs, WIDTH, HEIGHT, scene_span, seed).draw_pair()
        left, right = (view.round().astype(np.uint8) for view in (pair.left, pair.right))
        scene = Scene(left, right, pair.disparity, np.isfinite(pair.disparity))
    else:
        scene_span = int(np.exp(random.uniform(np.log(10), np.log(110))))
        scene = render_scene(seed, WIDTH, HEIGHT, scene_span)
    # One network serves every preset, and the parameters that users may change.
    overrides: dict[str, float] = {"refinement_network": True}
    if random.random() < 0.5:
        overrides |= {
            "band_labels": random.choice([8, 16, 32]),
            "coarse_band_labels": random.choice([16, 32, 64]),
            "guided_medians": random.integers(4),
            "speckle_area_px": random.choice([0, 160]),
        }
    select_params(random.choice(["fast", "balanced", "accurate"], p=[0.15, 0.55, 0.3]), **overrides)
    return solve_scene(scene, int(random.integers(max(scene_span, 40), 160)))
