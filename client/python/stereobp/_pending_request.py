"""A frame from its submission until its result: the serialized request, its deadline and its failed attempts."""

import math
import time
from dataclasses import dataclass, field

import grpc

from stereobp.v1 import stereo_pb2

# A frame is rejected once this many servers have been lost with it in flight, because it may be what stops them.
_MAX_LOST_SERVERS = 3


@dataclass
class PendingRequest:
    serialized: bytes
    deadline_ms: int = 0  # From `submission_time`; 0 means none.
    sequence_number: int = 0  # The index in the source.
    submission_time: float = field(default_factory=time.monotonic)
    send_time: float = 0
    lost_server_ids: set[str] = field(default_factory=set)
    rejection: stereo_pb2.Status | None = None  # If set, this is the frame's result, and the request is not sent.

    def prepare_send(self) -> bytes:
        """Returns the request with the remainder of its deadline."""
        self.send_time = time.monotonic()
        if not self.deadline_ms:
            return self.serialized
        # A protobuf parser merges concatenated messages.
        deadline: bytes = stereo_pb2.MatchRequest(deadline_ms=max(1, self._get_remaining_ms())).SerializeToString()
        return self.serialized + deadline

    def requires_isolation(self) -> bool:
        """The last attempt has no other frame in flight, so that only the frame that stops servers is rejected."""
        return len(self.lost_server_ids) + 1 == _MAX_LOST_SERVERS

    def record_lost_server(self, server_id: str) -> bool:
        """Returns whether the loss is new."""
        is_new = server_id not in self.lost_server_ids
        self.lost_server_ids.add(server_id)
        if len(self.lost_server_ids) == _MAX_LOST_SERVERS:
            message = f"{_MAX_LOST_SERVERS} servers were lost with this frame in flight"
            self.reject(grpc.StatusCode.INTERNAL, f"{message}; it may be the cause, so it is not resent")
        return is_new

    def reject_if_expired(self) -> None:
        if self.deadline_ms and self._get_remaining_ms() <= 0:
            message = f"deadline_ms is {self.deadline_ms}, and it expired before the frame was sent"
            self.reject(grpc.StatusCode.DEADLINE_EXCEEDED, message)

    def reject(self, code: grpc.StatusCode, message: str) -> None:
        if self.rejection is None:
            self.rejection = stereo_pb2.Status(code=code.value[0], message=message)

    def _get_remaining_ms(self) -> int:
        return math.ceil(self.deadline_ms - 1000 * (time.monotonic() - self.submission_time))
