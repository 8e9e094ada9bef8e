"""Trains the learned matching cost on crops of synthetic and real scenes."""

from pathlib import Path

import numpy as np
import torch
from descriptor import Network
from descriptor_loss import Matcher
from native import Scene, render_scene
from optimization import optimize_model
from pairs import Pair, Sampler
from sweeps import LABEL_COUNT
from torch import Tensor

WIDTH, HEIGHT = 136, 44
REAL_CROP_COUNT, SYNTHETIC_CROP_COUNT = 3, 3  # Per batch.
STEPS_PER_SYNTHETIC_SCENE = 10
LAYERS = [(1, 16), (3, 16), (3, 16), (1, 64)]


def crop_scene(scene: Scene, random: np.random.Generator) -> Pair:
    top, left = (random.integers(extent - size) for extent, size in zip(scene.left.shape, (HEIGHT, WIDTH), strict=True))
    crop = np.s_[top : top + HEIGHT, left : left + WIDTH]
    is_scored = scene.is_visible[crop] & (scene.disparity[crop] <= LABEL_COUNT - 1)
    disparity = np.where(is_scored, scene.disparity[crop], np.float32(np.nan))
    return Pair(scene.left[crop].astype(np.float32), scene.right[crop].astype(np.float32), disparity)


def train_descriptor(real_pairs: list[Pair], step_count: int, checkpoint_path: Path, device: torch.device) -> bytes:
    """Returns the weight file."""
    scenes = [render_scene(seed, 320, 200, LABEL_COUNT) for seed in range(step_count // STEPS_PER_SYNTHETIC_SCENE + 1)]
    matcher = Matcher(Network(LAYERS)).to(device)

    def compute_loss(step: int) -> Tensor:
        sampler = Sampler(real_pairs, WIDTH, HEIGHT, LABEL_COUNT, seed=step)
        pairs = [sampler.draw_pair() for _ in range(REAL_CROP_COUNT)]
        pairs += [
            crop_scene(scenes[i], sampler.random) for i in sampler.random.choice(len(scenes), SYNTHETIC_CROP_COUNT)
        ]
        views = torch.from_numpy(np.stack([pair.left for pair in pairs] + [pair.right for pair in pairs]))
        ground_truth = torch.from_numpy(np.stack([pair.disparity for pair in pairs]))
        return matcher(views.to(device), ground_truth.to(device), min(1.2 * step / step_count, 1))

    optimize_model(matcher, compute_loss, step_count, checkpoint_path)
    return bytes(matcher.to_bytes())
