"""Prevents a live stream from sending frames that an overloaded server would receive and then drop.

The algorithm and its constants are those of the C++ library; client/cpp/remote/pacer.h and pacer.cc explain them.
"""

import itertools
import math
from collections import deque

import grpc

from stereobp.v1 import stereo_pb2

_DISPATCH_HISTORY_LENGTH = 9
_MAX_GAP_PER_DISPATCH_INTERVAL = 0.8
_MAX_GAP_PER_COMPUTE_TIME = 1.2
_EARLIEST_DISPATCH_FACTOR = 0.92
_LATEST_DISPATCH_FACTOR = 1.02
_DISPATCHES_PER_PROBE = 16


class Pacer:
    """All times are in seconds on one monotonic clock."""

    def __init__(self) -> None:
        self._last_submission_time = self._predicted_submission_time = self._last_send_time = -math.inf
        self._dispatch_times: deque[float] = deque(maxlen=_DISPATCH_HISTORY_LENGTH)
        self._last_compute_s = 0.0
        self._last_matched_sequence_number = self._matched_count = self._overload_end_count = 0

    def record_submission(self, now: float) -> None:
        self._predicted_submission_time = 2 * now - self._last_submission_time
        self._last_submission_time = now

    def record_send(self, now: float) -> None:
        self._last_send_time = now

    def record_response(self, sequence_number: int, send_time: float, response: stereo_pb2.MatchResponse) -> None:
        """`sequence_number` counts all submitted frames, including those never sent."""
        if response.status.code == grpc.StatusCode.ABORTED.value[0]:
            self._overload_end_count = self._matched_count + 2 * _DISPATCHES_PER_PROBE
        if response.status.code:
            return
        self._matched_count += 1
        if sequence_number == self._last_matched_sequence_number + 1:
            self._dispatch_times.clear()
        self._last_matched_sequence_number = sequence_number
        self._dispatch_times.append(send_time + response.timing.queue_us / 1e6)
        self._last_compute_s = response.timing.compute_us / 1e6

    def compute_send_time(self) -> float:
        """Returns when to send the newest frame, unless a newer one replaces it first."""
        if len(self._dispatch_times) < _DISPATCH_HISTORY_LENGTH or self._matched_count >= self._overload_end_count:
            return -math.inf
        intervals = [later - earlier for earlier, later in itertools.pairwise(self._dispatch_times)]
        min_interval, last_dispatch_time = min(intervals), self._dispatch_times[-1]
        has_unreported_dispatch = (
            self._last_submission_time > last_dispatch_time + _LATEST_DISPATCH_FACTOR * max(intervals)
            and self._last_send_time > last_dispatch_time + min_interval / 2
        )
        if has_unreported_dispatch and self._matched_count % _DISPATCHES_PER_PROBE:
            last_dispatch_time += min_interval
        gap = min(_MAX_GAP_PER_DISPATCH_INTERVAL * min_interval, _MAX_GAP_PER_COMPUTE_TIME * self._last_compute_s)
        send_time = max(last_dispatch_time + _EARLIEST_DISPATCH_FACTOR * min_interval, self._last_send_time + gap)
        return -math.inf if self._predicted_submission_time > send_time else send_time
