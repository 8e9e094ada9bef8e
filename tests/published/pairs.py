"""Runs the command on the published pairs, and scores it with each paper's error metric."""

import os
import subprocess
import tempfile
from pathlib import Path

import cv2
import numpy as np

TEST_DIRECTORY = Path(__file__).resolve().parent
BIN_DIRECTORY = Path(os.environ.get("STEREOBP_BIN_DIR", TEST_DIRECTORY.parents[1] / "build/bin"))
DATA_DIRECTORY = Path(os.environ.get("STEREOBP_DATA", TEST_DIRECTORY.parents[2] / "shared/data"))

# Guan, Klette and Woo's Table 1: bad-pixel percentages without and with Sobel.
TABLE_1 = {"tsukuba": (1.75, 1.81), "map": (0.31, 0.33), "sawtooth": (0.94, 0.95), "venus": (0.99, 1.02)}
CLASSIC_LABEL_COUNTS = {"tsukuba": 16, "cones": 64}


def read_image(path: Path) -> np.ndarray:
    image = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE | cv2.IMREAD_ANYDEPTH)
    if image is None:
        raise FileNotFoundError(path)
    return image


def find_views(scene: Path) -> list[Path]:
    return [next(scene.glob(f"{side}.p*")) for side in ("left", "right")]


def run_program(program: str, *arguments: object) -> str:
    result = subprocess.run(
        [BIN_DIRECTORY / program, *map(str, arguments)], capture_output=True, text=True, check=False
    )
    if result.returncode != 0:
        raise RuntimeError(f"{program} failed: {result.stderr}")
    return result.stdout


def match_pair(pair: list[Path], *flags: object) -> tuple[np.ndarray, str]:
    """Returns the disparity and the command's standard output."""
    with tempfile.TemporaryDirectory() as directory:
        output = Path(directory) / "disparity.pfm"
        output_text = run_program("stereobp", "match", *pair, "-o", output, *flags)
        return cv2.imread(str(output), cv2.IMREAD_UNCHANGED), output_text


def measure_table_1_error(name: str, *flags: object) -> float:
    """The percentage of non-occluded pixels with an error above 1 or no value, ignoring a border of 10 pixels."""
    scene = DATA_DIRECTORY / "middlebury2001" / name
    scale = 16 if name == "tsukuba" else 8
    ground_truth = read_image(scene / "gt.pgm") / scale
    if (scene / "nonocc.png").exists():
        visible = read_image(scene / "nonocc.png") == 255
    else:
        right_column = np.arange(ground_truth.shape[1]) - np.floor(ground_truth + 0.5).astype(int)
        right_ground_truth = np.take_along_axis(
            read_image(scene / "gt_right.pgm") / scale, right_column.clip(0), axis=1
        )
        visible = (right_column >= 0) & (abs(right_ground_truth - ground_truth) <= 1)
    is_correct = abs(match_pair(find_views(scene), *flags)[0] - ground_truth) <= 1
    inner = np.s_[10:-10, 10:-10]
    return 100 * (1 - is_correct[inner][(visible & (ground_truth > 0))[inner]].mean())


def measure_tutorial_error(*flags: object) -> tuple[float, str]:
    """Returns the bad-1 percentage of `crf` on Tsukuba, and the command's standard output."""
    scene = DATA_DIRECTORY / "middlebury2001/tsukuba"
    ground_truth = read_image(scene / "gt.pgm") / 16
    disparity, output_text = match_pair(find_views(scene), "--preset", "crf", "--num-disparities", 16, *flags)
    return 100 * (1 - (abs(disparity - ground_truth) <= 1)[ground_truth > 0].mean()), output_text


def measure_tuned_errors(name: str) -> list[float]:
    return [
        measure_table_1_error(name, "--params", TEST_DIRECTORY / f"{name}{suffix}.json") for suffix in ("", "-sobel")
    ]


def measure_classic_agreement(name: str) -> float:
    """The percentage of labels equal to those of Felzenszwalb and Huttenlocher's program, in its valid region."""
    scene = DATA_DIRECTORY / "classic_reference" / name
    label_count = CLASSIC_LABEL_COUNTS[name]
    disparity, _ = match_pair(find_views(scene), "--preset", "classic", "--num-disparities", label_count)
    return 100 * (disparity == read_image(scene / "labels.png"))[1:-1, label_count + 8 : -1].mean()
