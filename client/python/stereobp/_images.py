"""Conversion between NumPy arrays and the service's Image messages."""

import re
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from stereobp.v1 import stereo_pb2

# Pixels, or the bytes of a PNG or JPEG file.
View: TypeAlias = NDArray[Any] | bytes

_FORMAT_BY_SIGNATURE = {b"\x89PNG": stereo_pb2.PIXEL_FORMAT_PNG, b"\xff\xd8": stereo_pb2.PIXEL_FORMAT_JPEG}
# Keyed by (bytes per sample, channel count).
_FORMAT_BY_PIXEL_LAYOUT = {
    (1, 1): stereo_pb2.PIXEL_FORMAT_MONO8,
    (2, 1): stereo_pb2.PIXEL_FORMAT_MONO16,
    (1, 3): stereo_pb2.PIXEL_FORMAT_BGR8,
    (1, 4): stereo_pb2.PIXEL_FORMAT_BGRA8,
}
_UNKNOWN_FIXED16 = -32768


def _get_pixel_layout(pixel_format: int) -> tuple[np.dtype[Any], int]:
    """Returns the sample type and the channel count, derived from the format's name."""
    name = stereo_pb2.PixelFormat.Name(pixel_format).removeprefix("PIXEL_FORMAT_")
    if float_match := re.fullmatch(r"FLOAT32(?:X(\d+))?", name):
        return np.dtype("<f4"), int(float_match[1] or 1)
    sample = "<i2" if name == "FIXED16" else "<u2" if name.endswith("16") else "u1"
    return np.dtype(sample), {"BGR8": 3, "RGB8": 3, "BGRA8": 4, "RGBA8": 4, "YUYV": 2, "UYVY": 2}.get(name, 1)


def fill_image(image: stereo_pb2.Image, view: View, name: str) -> None:
    """Copies a view into a message, keeping the message's format if it is set. `name` appears in errors."""
    if isinstance(view, bytes):
        formats = [value for signature, value in _FORMAT_BY_SIGNATURE.items() if view.startswith(signature)]
        if not formats:
            raise ValueError(f"{name} is bytes that start with {view[:4]!r}, but must be a PNG or JPEG file")
        image.format, image.data = formats[0], view
        return
    if not isinstance(view, np.ndarray):
        raise TypeError(f"{name} is {type(view).__name__}, but must be an array or the bytes of a PNG or JPEG file")
    description = f"{name} is {view.dtype} of shape {view.shape}"
    if view.dtype.kind != "u" or view.itemsize > 2 or view.ndim not in (2, 3):
        raise ValueError(f"{description}, but must be uint8 or uint16, of shape (rows, columns[, channels])")
    pixel_layout = (view.itemsize, view.shape[2] if view.ndim == 3 else 1)
    if not image.format:
        if pixel_layout not in _FORMAT_BY_PIXEL_LAYOUT:
            raise ValueError(f"{description}; without pixel_format it must be grayscale, or 8-bit BGR or BGRA")
        image.format = _FORMAT_BY_PIXEL_LAYOUT[pixel_layout]
    sample_type, channel_count = _get_pixel_layout(image.format)
    if pixel_layout != (sample_type.itemsize, channel_count):
        raise ValueError(f"{description}, but its pixel_format has {channel_count} channel(s) of {sample_type}")
    image.height, image.width = view.shape[:2]
    if image.format == stereo_pb2.PIXEL_FORMAT_NV12:
        image.height = image.height * 2 // 3
    image.data = view.astype(sample_type, copy=False).tobytes()


def convert_to_array(image: stereo_pb2.Image) -> NDArray[Any]:
    """Returns a new, writable array. Fixed point is converted to float32, with NaN where unknown."""
    sample_type, channel_count = _get_pixel_layout(image.format)
    pixel_type = np.dtype((sample_type, channel_count)) if channel_count > 1 else sample_type
    strides = (image.stride or image.width * pixel_type.itemsize, pixel_type.itemsize)
    stored: NDArray[Any] = np.ndarray((image.height, image.width), pixel_type, image.data, strides=strides)
    if image.format != stereo_pb2.PIXEL_FORMAT_FIXED16:
        return stored.copy()
    values: NDArray[np.float32] = np.multiply(stored, np.float32(1 / image.scale), dtype=np.float32)
    np.copyto(values, np.float32("nan"), where=stored == _UNKNOWN_FIXED16)
    return values
