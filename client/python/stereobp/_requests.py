"""Builds requests from keyword options. The options come from the message descriptors, so no field is listed here."""

import difflib
import os
from collections.abc import Mapping
from typing import Any

from stereobp._images import View, fill_image
from stereobp.v1 import stereo_pb2


def _parse_enum(field: Any, text: str) -> int:
    """Accepts a value's name in any case, with or without the prefix that all of the enum's names share."""
    values = field.enum_type.values
    prefix = os.path.commonprefix([value.name for value in values]).rpartition("_")[0].lower() + "_"
    numbers: dict[str, int] = {value.name.lower().removeprefix(prefix): value.number for value in values}
    name = text.strip().lower().replace("-", "_").removeprefix(prefix)
    if name not in numbers:
        choices = ", ".join(choice for choice in numbers if choice != "unspecified")
        raise ValueError(f"{field.name} is {text!r}, but must be one of: {choices}")
    return numbers[name]


def _set_fields(messages: list[Any], options: Mapping[str, Any]) -> None:
    """Sets each option that is not None in the first of the messages that has a field of its name."""
    fields_by_name = {
        field.name: (message, field) for message in reversed(messages) for field in message.DESCRIPTOR.fields
    }
    for name, value in options.items():
        if name not in fields_by_name:
            hints = "".join(
                f"; did you mean {match!r}?" for match in difflib.get_close_matches(name, fields_by_name, n=1)
            )
            raise TypeError(f"there is no option {name!r}{hints}")
        if value is not None:
            _set_field(*fields_by_name[name], value)


def _set_field(message: Any, field: Any, value: Any) -> None:
    target = getattr(message, field.name)
    if isinstance(target, stereo_pb2.Image) and not isinstance(value, stereo_pb2.Image):
        fill_image(target, value.view("u1") if getattr(value, "dtype", None) == "bool" else value, field.name)
    elif field.message_type is not None and isinstance(value, Mapping):
        target.SetInParent()
        _set_fields([target], value)
    elif field.enum_type is not None and isinstance(value, str):
        setattr(message, field.name, _parse_enum(field, value))
    else:
        try:
            if hasattr(target, "extend"):
                target.extend(getattr(value, "flat", value))
            elif field.message_type is not None:
                target.MergeFrom(value)
            else:
                setattr(message, field.name, value)
        except (TypeError, ValueError) as error:
            raise type(error)(f"{field.name}: {error}") from None


def make_template(options: Mapping[str, Any]) -> stereo_pb2.MatchRequest:
    """Returns a request with everything except the pixels."""
    request = stereo_pb2.MatchRequest()
    # Fixed point is as exact as float, and half the size.
    request.outputs.disparity_format = stereo_pb2.PIXEL_FORMAT_FIXED16
    remaining = dict(options)
    if isinstance(objects := remaining.get("objects"), str):
        if objects != "auto":
            raise ValueError(f"objects is {objects!r}, but must be 'auto', a mapping or an ObjectMask")
        remaining["objects"] = {"detect": True}
    image = {"format": remaining.pop("pixel_format", None), "bit_depth": remaining.pop("bit_depth", None)}
    _set_fields([request.left], image)
    # Whole messages are set first, so that a single field overrides them regardless of argument order.
    messages = {name: remaining.pop(name) for name in ("params", "outputs", "stream_options") if name in remaining}
    _set_fields([request], messages)
    _set_fields([request, request.params, request.outputs, request.stream_options], remaining)
    return request


def encode_request(template: stereo_pb2.MatchRequest, left: View, right: View | None, index: int = 0) -> bytes:
    """Serializes the request for frame `index` of a stream. Keeps no reference to the views."""
    request = stereo_pb2.MatchRequest()
    request.CopyFrom(template)
    request.frame_id += index
    fill_image(request.left, left, "left")
    if right is not None:
        request.right.CopyFrom(template.left)
        fill_image(request.right, right, "right")
    encoded: bytes = request.SerializeToString()
    return encoded
