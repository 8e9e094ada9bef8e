"""Decides whether and when a failed call is retried, by the rules of client/cpp/remote/remote_stream.cc."""

import random
import time

import grpc

from stereobp._errors import ServiceError

_SERVER_ID_HEADER = "stereobp-server-id"
# The status codes of a call that a stopping server or a proxy has terminated.
_SERVER_LOSS_CODES = {
    grpc.StatusCode.UNAVAILABLE,
    grpc.StatusCode.CANCELLED,
    grpc.StatusCode.INTERNAL,
    grpc.StatusCode.UNKNOWN,
}


def get_server_id(call: grpc.Call) -> str | None:
    """Returns the ID of the server process that accepted a finished call, or None if none did."""
    return dict(call.initial_metadata() or ()).get(_SERVER_ID_HEADER)


def is_server_loss(error: ServiceError) -> bool:
    return error.code in _SERVER_LOSS_CODES


def is_message_too_large(error: ServiceError) -> bool:
    return error.code == grpc.StatusCode.RESOURCE_EXHAUSTED and "larger than max" in error.message


def is_transient(error: ServiceError, has_completed_frame: bool) -> bool:
    """At the server's call limit, a new stream fails, but one that the server has admitted before retries."""
    if error.code == grpc.StatusCode.RESOURCE_EXHAUSTED:
        # gRPC resets calls when the server's network buffers are full.
        return has_completed_frame or "RST_STREAM" in error.message
    return is_server_loss(error)


class Backoff:
    """Exponential backoff with jitter for the retries after a failure."""

    def __init__(self, timeout_s: float) -> None:
        self.deadline = time.monotonic() + timeout_s
        self._delay_s = 0.0

    def sleep(self) -> None:
        time.sleep(self._delay_s * random.uniform(0.75, 1.25))
        self._delay_s = min(max(2 * self._delay_s, 0.01), 0.5)
