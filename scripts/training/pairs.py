"""Training pairs: crops of Middlebury scenes with pasted synthetic objects and simulated camera imperfections."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.float32]


@dataclass
class Pair:
    left: Image  # Grayscale, from 0 to 255.
    right: Image
    disparity: Image  # NaN where unknown or occluded in the right view.


def invalidate_occluded(disparity: Image) -> Image:
    """Returns `disparity` with NaN at the pixels that a nearer surface occludes in the right view."""
    right_x = np.arange(disparity.shape[1]) - np.nan_to_num(disparity, nan=-1e4)
    suffix_min_right_x = np.minimum.accumulate(right_x[:, ::-1], axis=1)[:, ::-1]
    return np.where(right_x > suffix_min_right_x + 0.7, np.nan, disparity).astype(np.float32)


def load_scene(directory: Path, ground_truth_scale: float) -> list[Pair]:
    """Returns the scene's pair and, if the right view has ground truth, also the mirrored pair."""

    def read_image(name: str) -> Image:
        return np.asarray(cv2.imread(str(next(directory.glob(f"{name}.*"))), cv2.IMREAD_GRAYSCALE), np.float32)

    def read_ground_truth(name: str) -> Image:
        values = read_image(name)
        return np.where(values > 0, values / ground_truth_scale, np.nan).astype(np.float32)

    pairs = [Pair(read_image("left"), read_image("right"), read_ground_truth("gt"))]
    if any(directory.glob("gt_right.*")):
        swapped = (read_image("right"), read_image("left"), read_ground_truth("gt_right"))
        pairs.append(Pair(*(np.fliplr(image).copy() for image in swapped)))
    return pairs


class Sampler:
    """Draws random crops of one size. Their valid disparities are from 0 to `label_count` - 1."""

    def __init__(self, scenes: list[Pair], width: int, height: int, label_count: int, seed: int) -> None:
        self.scenes, self.size, self.label_count = scenes, (width, height), label_count
        self.random = np.random.default_rng(seed)
        self.x, self.y = np.meshgrid(np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32))

    def draw_pair(self) -> Pair:
        pair = self.crop_scene()
        self.augment_contrast(pair.left, pair.right)
        if self.random.random() < 0.15:
            self.add_reflection(pair)
        for _ in range(self.random.choice([0, 0, 1, 2, 3])):
            self.paste_object(pair)
        in_range = (pair.disparity >= 0) & (pair.disparity <= self.label_count - 1)
        disparity = np.where(in_range, invalidate_occluded(pair.disparity), np.nan).astype(np.float32)
        return Pair(*self.simulate_cameras(pair.left, pair.right), disparity)

    def crop_scene(self) -> Pair:
        """Scales, flips and shears a scene. Shearing only the right view slants every surface, like a road."""
        random = self.random
        scene = self.scenes[random.integers(len(self.scenes))]
        row_count, column_count = scene.left.shape
        scale = min(
            random.uniform(1, 1.5) if random.random() < 0.7 else random.uniform(1.5, 2.5), column_count / self.size[0]
        )
        x = random.uniform(0, max(column_count - scale * self.size[0], 0)) + scale * self.x
        y = random.uniform(0, row_count - scale * self.size[1]) + scale * self.y[:: random.choice([1, -1])]
        disparity = cv2.remap(scene.disparity, x, y, cv2.INTER_NEAREST, borderValue=np.nan) / scale
        valid_disparities = disparity[np.isfinite(disparity)]
        median_disparity = float(np.median(valid_disparities)) if valid_disparities.size else 0.0
        slant = random.uniform(-0.15, 0.45) if random.random() < 0.4 else 0.0
        shift = self.label_count * random.uniform(0.25, 0.5) - median_disparity + slant * (self.y - self.size[1] / 2)
        vertical_offset = random.normal(0, 0.12) * scale

        def resample(image: Image, map_x: Image, map_y: Image) -> Image:
            blurred = cv2.GaussianBlur(image, (0, 0), 0.35 * scale) if scale > 1.5 else image
            return np.asarray(cv2.remap(blurred, map_x, map_y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT))

        return Pair(
            resample(scene.left, x, y), resample(scene.right, x + scale * shift, y + vertical_offset), disparity + shift
        )

    def augment_contrast(self, *views: Image) -> None:
        """With probability 0.3, reduces the contrast of `views` by up to 20 times and changes their brightness."""
        if self.random.random() < 0.3:
            mean = views[0].mean()
            brightness, contrast = self.random.uniform(20, 230), np.exp(self.random.uniform(-3, 0))
            for view in views:
                view[:] = brightness + contrast * (view - mean)

    def make_frontal_layer(self, disparity: float) -> tuple[Image, Image]:
        """Returns the left and right views of a fronto-parallel surface at `disparity`, textured with a scene crop."""
        scene = self.scenes[self.random.integers(len(self.scenes))].left
        x, y = (
            self.random.integers(scene_extent - crop_extent)
            for scene_extent, crop_extent in zip(scene.shape[::-1], self.size, strict=True)
        )
        texture = scene[y : y + self.size[1], x : x + self.size[0]].copy()
        self.augment_contrast(texture)
        return texture, self.warp_to_right_view(texture, disparity)

    def warp_to_right_view(self, image: Image, disparity: float) -> Image:
        return np.asarray(cv2.remap(image, self.x + disparity, self.y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT))

    def paste_object(self, pair: Pair) -> None:
        """Pastes a textured ellipse, often a thin one, in front of the scene."""
        random = self.random
        center = (int(random.uniform(0.3, 1) * self.size[0]), int(random.uniform(0, 1) * self.size[1]))
        axes = (int(random.uniform(1, 4.2) ** 2), int(random.uniform(12, 90)))
        mask = np.zeros(self.x.shape, np.uint8)
        cv2.ellipse(mask, center, axes, random.normal(0, 40), 0, 360, (255,), -1, cv2.LINE_AA)
        alpha = mask.astype(np.float32) / 255
        disparity = self.label_count * random.uniform(0.6, 0.95)
        left, right = self.make_frontal_layer(disparity)
        pair.left += alpha * (left - pair.left)
        pair.right += self.warp_to_right_view(alpha, disparity).clip(0, 1) * (right - pair.right)
        pair.disparity[alpha > 0.5] = disparity

    def add_reflection(self, pair: Pair) -> None:
        """Blends in a blurred image with a different disparity, like a reflection on paint."""
        opacity, blur_sigma = self.random.uniform(0.1, 0.5), self.random.uniform(0.8, 3)
        for view, layer in zip(
            (pair.left, pair.right), self.make_frontal_layer(self.random.uniform(0, self.label_count / 3)), strict=True
        ):
            view += opacity * (cv2.GaussianBlur(layer, (0, 0), blur_sigma) - view)

    def simulate_cameras(self, left: Image, right: Image) -> tuple[Image, Image]:
        """Applies exposure, lighting, blur and noise, each with a common and a per-camera component."""
        random = self.random
        gain, gamma = np.exp(random.uniform(-1.1, 0.6)), np.exp(random.normal(0, 0.3))
        noise_stddev, blur_sigma = 0.2 + 2.3 * random.random() ** 2, 0.8 * random.random() ** 2
        steps_per_level = random.choice([1, 1, 4])  # Coarser pyramid levels have fractional intensities.
        lighting_stddev = 0.08 * random.random() ** 2

        def simulate_camera(image: Image) -> Image:
            lighting = cv2.resize(random.normal(0, lighting_stddev, (3, 8)), self.size, interpolation=cv2.INTER_CUBIC)
            image = 255 * gain * np.exp(random.normal(0, 0.15) + lighting) * (image.clip(0, 255) / 255) ** gamma
            image = cv2.GaussianBlur(image, (0, 0), max(blur_sigma + random.normal(0, 0.12), 0.01))
            sensor_noise = cv2.GaussianBlur(
                random.normal(0, noise_stddev, image.shape), (0, 0), random.uniform(0.1, 0.7)
            )
            return np.asarray(
                (steps_per_level * image + steps_per_level**0.5 * sensor_noise).round().clip(0, 255 * steps_per_level)
                / steps_per_level,
                np.float32,
            )

        return simulate_camera(left), simulate_camera(right)
