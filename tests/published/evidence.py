"""Prints the tables of the docs and draws their plots. Usage: scripts/evidence [SECTION...]"""

import csv
import functools
import statistics
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
import pairs
from matplotlib.figure import Figure

FIGURE_DIRECTORY = pairs.TEST_DIRECTORY.parents[1] / "docs/figures"
KITTI_SCENES = sorted((pairs.DATA_DIRECTORY / "kitti2015").glob("0*"))
NIGHT_FLAGS = ("--preset", "night", "--num-disparities", 128, "--fill-holes")


def print_table(header: Iterable[object], rows: Iterable[Iterable[object]]) -> None:
    header = list(header)
    for cells in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def save_figure(figure: Figure, name: str) -> None:
    FIGURE_DIRECTORY.mkdir(exist_ok=True)
    figure.savefig(FIGURE_DIRECTORY / name, dpi=90)


def measure_kitti_error(scene: Path, pair: list[Path], *flags: object) -> float:
    """D1: the percentage of pixels with an error above both 3 pixels and 5%."""
    ground_truth = pairs.read_image(scene / "gt.png") / 256
    is_correct = abs(pairs.match_pair(pair, *flags)[0] - ground_truth) <= np.maximum(3, 0.05 * ground_truth)
    return 100 * (1 - is_correct[ground_truth > 0].mean())


def report_presets() -> None:
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    rows = []
    for axes, (name, column) in zip(
        figure.subplots(1, 2), [("kitti2015", "D1"), ("middlebury2014q", "bad-1")], strict=True
    ):
        points = {}
        for preset in ("fast", "balanced", "accurate"):
            flags = ("--preset", preset, *(["--sgbm"] if preset == "fast" else []))
            header, *lines = map(
                str.split, pairs.run_program("stereobp", "eval", pairs.DATA_DIRECTORY / name, *flags).splitlines()
            )
            for mean in (dict(zip(header, line, strict=True)) for line in lines if line[0] == "mean"):
                label = preset if mean["matcher"] == "stereobp" else "OpenCV SGBM"
                points[label] = float(mean["ms"]), float(mean[column])
                rows.append([name, label, mean["ms"], mean[column], mean["density"], mean["kept-bad"]])
        for label, point in points.items():
            axes.plot(*point, "s" if "SGBM" in label else "o", color="gray" if "SGBM" in label else "C0")
            axes.annotate(label, point, xytext=(6, 4), textcoords="offset points")
        axes.set(title=name, xlabel="milliseconds per pair", ylabel="Bad pixels, %", xscale="log", xlim=(0.7, 300))
        axes.set_ylim(0, 1.15 * points["OpenCV SGBM"][1])
        axes.grid(alpha=0.3)
    save_figure(figure, "error-against-time.png")
    print_table(["Scenes", "Matcher", "ms", "Bad pixels, %", "Density, %", "Bad among valid, %"], rows)


def report_classic() -> None:
    print_table(
        ["Pair", "% equal to the original program"],
        [[name, f"{pairs.measure_classic_agreement(name):.1f}"] for name in pairs.CLASSIC_LABEL_COUNTS],
    )


def report_speed() -> None:
    scene = pairs.DATA_DIRECTORY / "middlebury2003/cones_half"
    flags = ("--truth-scale", 2, "--num-disparities", 128, "--sgbm", "--preset")
    rows = []
    for preset in ("classic", "night"):
        runs = [pairs.run_program("stereobp", "eval", scene, *flags, preset).splitlines() for _ in range(5)]
        measured, sgbm = (statistics.median(float(lines[row].split()[3]) for lines in runs) for row in (1, 2))
        rows.append([preset, f"{measured:.0f}", f"{sgbm:.0f}", f"{measured / sgbm:.2f}"])
    print_table(["Preset", "ms", "SGBM 3WAY, ms", "Ratio"], rows)


def report_table_1() -> None:
    rows = []
    for name, (plain, sobel) in pairs.TABLE_1.items():
        measured = pairs.measure_tuned_errors(name)
        rows.append([name, plain, f"{measured[0]:.2f}", sobel, f"{measured[1]:.2f}"])
    print_table(["Pair", "Paper", "stereobp", "Paper, Sobel", "stereobp, Sobel"], rows)


def report_levels() -> None:
    """The iteration count, doubling from 2, that comes within two percentage points of the preset's error."""
    scenes = KITTI_SCENES[::7]
    max_iterations = 256

    @functools.cache
    def measure_error(scene: Path, *flags: object) -> float:
        return measure_kitti_error(scene, pairs.find_views(scene), *NIGHT_FLAGS, *flags)

    def find_required_iterations(scene: Path, level_count: int) -> int:
        iterations = 2
        while (
            iterations <= max_iterations
            and measure_error(scene, "--levels", level_count, "--iterations", iterations) > measure_error(scene) + 2
        ):
            iterations *= 2
        return iterations

    level_counts = range(1, 7)
    table = {scene.name: [find_required_iterations(scene, count) for count in level_counts] for scene in scenes}
    print_table(
        ["Levels", *level_counts],
        [[name, *(f"over {max_iterations}" if n > max_iterations else n for n in row)] for name, row in table.items()],
    )
    figure = Figure(figsize=(6, 3.4), layout="constrained")
    axes = figure.subplots()
    for (name, row), marker in zip(table.items(), "os^", strict=False):
        axes.plot(
            level_counts, [n if n <= max_iterations else np.nan for n in row], marker=marker, label=f"KITTI {name}"
        )
    axes.set(xlabel="pyramid levels", ylabel="iterations needed", yscale="log", xticks=level_counts, xlim=(0.8, 6.2))
    ticks = [2**power for power in range(1, max(map(max, table.values())).bit_length())]
    axes.set_yticks(ticks, ticks)
    axes.minorticks_off()
    axes.legend()
    save_figure(figure, "levels.png")


def report_edges() -> None:
    operators = ("none", "sobel", "canny", "phase-congruency")
    errors = np.zeros((len(operators), 3))
    with tempfile.TemporaryDirectory() as directory:
        for scene in KITTI_SCENES:
            left, right = pairs.find_views(scene)
            dark = Path(directory) / "dark.pgm"
            cv2.imwrite(str(dark), np.round(0.6 * pairs.read_image(right)).astype(np.uint8))
            for row, operator in enumerate(operators):
                for column, (view, *flags) in enumerate([(right,), (dark,), (dark, "--compensate-brightness")]):
                    errors[row, column] += measure_kitti_error(
                        scene, [left, view], *NIGHT_FLAGS, "--edge-filter", operator, *flags
                    )
    print_table(
        ["Edge filter", "As recorded", "Right view × 0.6", "The same, compensated"],  # noqa: RUF001
        [
            [operator, *(f"{e:.1f}" for e in row)]
            for operator, row in zip(operators, errors / len(KITTI_SCENES), strict=True)
        ],
    )


def report_low_light() -> None:
    """Without ground truth: the percentage of pixels whose left-to-right and right-to-left disparities agree."""

    def measure_consistency(left: np.ndarray, right: np.ndarray, *flags: object) -> float:
        with tempfile.TemporaryDirectory() as directory:
            paths = [Path(directory) / f"{index}.pgm" for index in range(4)]
            for path, image in zip(paths, (left, right, right[:, ::-1], left[:, ::-1]), strict=True):
                cv2.imwrite(str(path), image)
            forward, backward = (
                pairs.match_pair(pair, "--num-disparities", 128, "--fill-holes", *flags)[0]
                for pair in (paths[:2], paths[2:])
            )
        right_column = np.arange(forward.shape[1]) - forward.astype(int)
        right_disparity = np.take_along_axis(backward[:, ::-1], right_column.clip(0), 1)
        return 100 * ((right_column >= 0) & (abs(right_disparity - forward) <= 1)).mean()

    rows = []
    for scene in sorted((pairs.DATA_DIRECTORY / "night").iterdir()):
        left, right = map(pairs.read_image, pairs.find_views(scene))
        rows.append(
            [scene.name, *(f"{measure_consistency(left, right, '--preset', p):.0f}" for p in ("classic", "night"))]
        )
    print_table(["Pair", "classic", "night"], rows)


def report_depth() -> None:
    """The Middlebury pairs at 1/16 of their brightness, with one saturated pixel, in 12 bits and truncated to 8."""
    rows = []
    for name in ("teddy", "cones"):
        scene = pairs.DATA_DIRECTORY / "middlebury2003" / name
        ground_truth = pairs.read_image(scene / "gt.png") / 4
        scored = (pairs.read_image(scene / "nonocc.png") == 255) & (ground_truth > 0)
        rows.append([name])
        for bit_depth, convert in ((12, lambda image: image), (8, lambda image: (image >> 4).astype(np.uint8))):
            with tempfile.TemporaryDirectory() as directory:
                paths = [Path(directory) / f"{side}.png" for side in ("left", "right")]
                for path, view in zip(paths, pairs.find_views(scene), strict=True):
                    image = pairs.read_image(view).astype(np.uint16)
                    image[0, 0] = 4095
                    cv2.imwrite(str(path), convert(image))
                disparity, _ = pairs.match_pair(
                    paths, *NIGHT_FLAGS, "--bit-depth", bit_depth, "--data-weight", 0.1 * 16, "--data-cap", 30 / 16
                )
            rows[-1].append(f"{100 * (abs(disparity - ground_truth) > 1)[scored].mean():.1f}")
    print_table(["Pair", "12 bits", "Upper 8 bits"], rows)


def report_speed_ups() -> None:
    pair = pairs.find_views(pairs.DATA_DIRECTORY / "classic_reference/tsukuba")
    names = ("naive", "+ linear-time messages", "+ checkerboard", "+ pyramid")
    iteration_counts = (100, 100, 100, 10)
    output_text = {
        name: pairs.run_program("stereobp-naive-benchmark", *pair, 16, count, step)
        for step, (name, count) in enumerate(zip(names, iteration_counts, strict=True))
    }
    flags = ("--preset", "classic", "--num-disparities", 16, "--report-iterations", "--iterations", 10)
    output_text["engine, checkerboard and pyramid"] = pairs.match_pair(pair, *flags)[1]
    output_text["engine, sweeps"] = pairs.match_pair(pair, *flags, "--schedule", "sweeps", "--levels", 1)[1]
    curves = {
        name: np.array([[row["energy"], row["elapsed_ms"]] for row in csv.DictReader(text.splitlines())], float).T
        for name, text in output_text.items()
    }
    for slow, fast in (names[:2], (names[3], "engine, checkerboard and pyramid")):
        if not np.array_equal(curves[slow][0], curves[fast][0]):
            raise RuntimeError(f"the energies of '{slow}' and '{fast}' differ")

    figure = Figure(figsize=(11, 3.8), layout="constrained")
    by_iteration, by_time = figure.subplots(1, 2, sharey=True)
    energy_offset = 0.99 * min(energy.min() for energy, _ in curves.values())
    for name, (energy, elapsed_ms) in curves.items():
        style = "--" if name in (names[1], "engine, checkerboard and pyramid") else "-"
        by_iteration.plot(np.arange(len(energy)) + 1, energy - energy_offset, style, label=name)
        by_time.plot(elapsed_ms, energy - energy_offset, style)
    by_iteration.set(
        xlabel="iterations at full size", ylabel=f"energy above {energy_offset:.0f}", xscale="log", yscale="log"
    )
    by_time.set(xlabel="milliseconds", xscale="log")
    by_time.legend(*by_iteration.get_legend_handles_labels(), loc="upper left", bbox_to_anchor=(1, 1))
    save_figure(figure, "speed-ups.png")
    print_table(
        ["Method", "Iterations", "Energy", "ms"],
        [[name, len(energy), f"{energy[-1]:.0f}", f"{ms[-1]:.0f}"] for name, (energy, ms) in curves.items()],
    )


def report_inference() -> None:
    """`crf`'s energy on Tsukuba. Times exclude process startup and file I/O, and are the minimum of five runs."""
    methods = {
        "TRW-S (`crf`)": (),
        "TRW-S, converged": ("--iterations", 100),
        "Min-sum, sweeps": ("--inference", "min-sum"),
        "Sum-product, sweeps": ("--inference", "sum-product"),
        "Mean field": ("--inference", "mean-field", "--schedule", "synchronous"),
    }
    rows = []
    for name, flags in methods.items():
        runs = [pairs.measure_tutorial_error(*flags, "--report-iterations") for _ in range(5)]
        reports = [list(csv.DictReader(output_text.splitlines())) for _, output_text in runs]
        last = min((report[-1] for report in reports), key=lambda row: float(row["elapsed_ms"]))
        energies = (f"{float(last[key]):.1f}" if last[key] else "" for key in ("energy", "lower_bound"))
        rows.append([name, len(reports[0]), f"{runs[0][0]:.2f}", *energies, f"{float(last['elapsed_ms']):.0f}"])
    print_table(["Inference", "Iterations", "Bad pixels, %", "Energy", "Lower bound", "ms"], rows)


def report_video() -> None:
    print(pairs.run_program("stereobp-video-benchmark"))


SECTIONS = {
    function.__name__.removeprefix("report_"): function
    for function in (
        report_presets,
        report_classic,
        report_speed,
        report_table_1,
        report_levels,
        report_edges,
        report_low_light,
        report_depth,
        report_speed_ups,
        report_inference,
        report_video,
    )
}

if __name__ == "__main__":
    if not pairs.DATA_DIRECTORY.is_dir():
        sys.exit(f"{pairs.DATA_DIRECTORY} is not a directory. Set STEREOBP_DATA to the dataset directory.")
    if unknown := set(sys.argv[1:]) - set(SECTIONS):
        sys.exit(f"Unknown section: {unknown.pop()}. The sections are: {' '.join(SECTIONS)}")
    for section in sys.argv[1:] or SECTIONS:
        print(f"\n## {section}\n")
        SECTIONS[section]()
