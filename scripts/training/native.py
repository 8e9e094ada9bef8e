"""The engine's scene generator and solver, called through engine.cc."""

import ctypes
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

LIBRARY = ctypes.CDLL(str(Path(__file__).resolve().parents[2] / "build/scripts/training/libstereobp_training.so"))
LIBRARY.SetParam.restype = ctypes.c_bool


@dataclass
class Scene:
    left: NDArray[np.uint8]
    right: NDArray[np.uint8]
    disparity: NDArray[np.float32]  # NaN where unknown.
    is_visible: NDArray[np.bool_]  # In the right view.


def get_pointers(*arrays: NDArray[Any]) -> list[ctypes.c_void_p]:
    return [ctypes.c_void_p(array.ctypes.data) for array in arrays]


def render_scene(seed: int, width: int, height: int, disparity_count: int) -> Scene:
    left, right, visible = np.empty((3, height, width), np.uint8)
    disparity = np.empty((height, width), np.float32)
    LIBRARY.RenderScene(seed, width, height, disparity_count, *get_pointers(left, right, disparity, visible))
    return Scene(left, right, disparity, visible != 0)


def select_params(preset: str, **overrides: float) -> None:
    LIBRARY.SelectPreset(preset.encode())
    for name, value in overrides.items():
        if not LIBRARY.SetParam(name.encode(), ctypes.c_double(value)):
            raise KeyError(f"{name} is not a parameter")


def run_solver(
    left: NDArray[np.uint8], right: NDArray[np.uint8], disparity_count: int, is_traced: bool = False
) -> tuple[NDArray[np.float32], NDArray[np.uint8]]:
    """Returns the disparity and the confidence for the parameters of select_params."""
    views = np.stack([left, right])
    disparity, confidence = np.empty(left.shape, np.float32), np.empty(left.shape, np.uint8)
    LIBRARY.RunSolver(
        *get_pointers(*views),
        *left.shape[::-1],
        disparity_count,
        is_traced,
        *get_pointers(disparity, confidence),
    )
    return disparity, confidence


def get_snapshot(step_name: str) -> NDArray[np.uint16]:
    """Returns a step's result in the last traced run. engine/plan/steps.h defines the layout."""
    values = ctypes.POINTER(ctypes.c_uint16)()
    count = LIBRARY.GetSnapshot(step_name.encode(), ctypes.byref(values))
    if count == 0:
        raise KeyError(f"the last run has no snapshot of {step_name}")
    return np.ctypeslib.as_array(values, (count,)).copy()
