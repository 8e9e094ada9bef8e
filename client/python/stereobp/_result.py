"""The result of one frame."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from stereobp._errors import STATUS_CODES, FrameError
from stereobp._images import convert_to_array
from stereobp.v1 import stereo_pb2

_POINT_DTYPE = np.dtype([("xyz", "<f4", 3), ("rgb", "u1", 3)])


def _get_diagnostic_name(code: int) -> str:
    """Returns "swapped_views" for DIAGNOSTIC_CODE_SWAPPED_VIEWS, or the number of a code from a newer server."""
    value = stereo_pb2.DiagnosticCode.DESCRIPTOR.values_by_number.get(code)
    return str(value.name.removeprefix("DIAGNOSTIC_CODE_").lower() if value else code)


class Result:
    """The response to one frame. Each field of MatchResponse is an attribute, with images and points as arrays.

    Reading an array raises `error` if there is one, and AttributeError if that output was not requested. The arrays
    of an `invalidated` frame can be read, but all their pixels are unknown.
    """

    frame_id: int
    disparity: NDArray[np.float32]  # In pixels; NaN where unknown.
    confidence: NDArray[np.uint8]
    depth_m: NDArray[np.float32]  # NaN where unknown.
    depth_mm: NDArray[np.uint16]  # 0 where unknown.
    normals: NDArray[np.float32]  # x, y and z for each pixel.
    rectified_left: NDArray[np.uint8]  # Grayscale or RGB.
    point_cloud: NDArray[np.void]  # Records of "xyz" in meters and "rgb".

    def __init__(self, response: stereo_pb2.MatchResponse) -> None:
        self.response = response

    @property
    def error(self) -> FrameError | None:
        """The reason why the frame failed, or None if it succeeded."""
        status = self.response.status
        return FrameError(STATUS_CODES[status.code], status.message) if status.code else None

    @property
    def invalidation_cause(self) -> stereo_pb2.Diagnostic | None:
        """The input fault because of which all pixels are marked unknown, or None. A failed frame has none."""
        if self.response.status.code:
            return None
        return next((diagnostic for diagnostic in self.response.diagnostics if diagnostic.result_withheld), None)

    @property
    def invalidated(self) -> bool:
        """Whether the frame has an `invalidation_cause`."""
        return self.invalidation_cause is not None

    @property
    def drift(self) -> stereo_pb2.Drift | None:
        """The estimated misalignment of the views. None, and not a message of zeros, if there is no estimate."""
        return self.response.drift if self.response.HasField("drift") else None

    def __repr__(self) -> str:
        if error := self.error:
            outcome = f"failed with {error.code.name}: {error.message}"
        elif cause := self.invalidation_cause:
            outcome = f"invalidated by {_get_diagnostic_name(cause.code)}: {cause.message}"
        else:
            names = ", ".join(_get_diagnostic_name(diagnostic.code) for diagnostic in self.response.diagnostics)
            outcome = f"ok with {names}" if names else "ok"
        return f"<Result of frame {self.response.frame_id}: {outcome}>"

    def __getattr__(self, name: str) -> Any:
        if name not in stereo_pb2.MatchResponse.DESCRIPTOR.fields_by_name:
            raise AttributeError(f"Result has no attribute {name!r}")
        value = getattr(self.response, name)
        if not isinstance(value, stereo_pb2.Image | stereo_pb2.PointCloud):
            return value
        if error := self.error:
            raise error
        if not self.response.HasField(name):
            raise AttributeError(f"{name} was not requested")
        is_image = isinstance(value, stereo_pb2.Image)
        array = convert_to_array(value) if is_image else np.frombuffer(value.data, _POINT_DTYPE).copy()
        setattr(self, name, array)
        return array
