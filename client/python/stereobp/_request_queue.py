"""The pending requests of a stream: those without a response, retained so that a new call can resend them."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator

from stereobp._pacer import Pacer
from stereobp._pending_request import PendingRequest
from stereobp.v1 import stereo_pb2


class RequestQueue:
    """Moves requests from a source to the current gRPC call, with at most `window` pending.

    A dedicated thread reads the source, so that a result is never delayed by the camera's next frame. gRPC's thread
    iterates over `start_call()`. The other methods are for the one thread that reads responses.

    A live source is never blocked. Its newest request is delayed while the window is full or the server would drop it,
    and is discarded if a newer one arrives first.
    """

    def __init__(self, source: Iterable[PendingRequest], window: int, is_live: bool) -> None:
        self._condition = threading.Condition()
        self._window = window
        self._requests: deque[PendingRequest] = deque()
        self._delayed_request: PendingRequest | None = None
        self._pacer = Pacer()
        self._last_sent_sequence_number = -1  # On the latest call.
        self._current_call_id = 0  # Only this call may send.
        self._is_closed = False
        self._source_error: BaseException | None = None
        threading.Thread(target=self._read_source, args=(source, is_live), name="stereobp-source", daemon=True).start()

    def _read_source(self, source: Iterable[PendingRequest], is_live: bool) -> None:
        try:
            for request in source:
                with self._condition:
                    self._delayed_request = request
                    self._pacer.record_submission(time.monotonic())
                    self._condition.notify_all()
                    self._wait_until(lambda: is_live or self._has_capacity() or self._is_closed)
                    if self._is_closed:
                        return
        except BaseException as error:
            self._source_error = error
        finally:
            self.close()

    def _has_capacity(self) -> bool:
        return len(self._requests) < self._window

    def _wait_until(self, predicate: Callable[[], object]) -> None:
        """Requires the lock. Any waiting thread enqueues the delayed request at its send time."""
        while True:
            now = time.monotonic()
            if self._delayed_request and (
                self._is_closed or (self._has_capacity() and now >= self._pacer.compute_send_time())
            ):
                self._requests.append(self._delayed_request)
                self._delayed_request = None
                self._pacer.record_send(now)
                self._condition.notify_all()
            if predicate():
                return
            is_pacing = self._delayed_request and self._has_capacity()
            self._condition.wait(self._pacer.compute_send_time() - now if is_pacing else None)

    def close(self) -> None:
        """Stops reading the source."""
        with self._condition:
            self._is_closed = True
            self._condition.notify_all()

    def wait_for_request(self) -> bool:
        """Returns False once the source has ended and no request is pending, or raises the source's exception."""
        with self._condition:
            self._wait_until(lambda: self._requests or self._is_closed)
            if not self._requests and self._source_error:
                raise self._source_error
            return bool(self._requests)

    def list_unresolved_requests(self) -> list[PendingRequest]:
        """Returns the pending requests that are not rejected, oldest first."""
        with self._condition:
            return [request for request in self._requests if request.rejection is None]

    def list_in_flight_requests(self) -> list[PendingRequest]:
        """Returns the unresolved requests that the latest call has sent."""
        last_sent = self._last_sent_sequence_number
        return [request for request in self.list_unresolved_requests() if request.sequence_number <= last_sent]

    def start_call(self) -> Iterator[bytes]:
        """Yields every unresolved request, and then each new one until `stop_sending`."""
        self._last_sent_sequence_number = -1
        return self._generate_requests(self._current_call_id)

    def _generate_requests(self, call_id: int) -> Iterator[bytes]:
        def list_unsent_requests() -> list[PendingRequest]:
            last_sent = self._last_sent_sequence_number
            return [request for request in self.list_unresolved_requests() if request.sequence_number > last_sent]

        def can_proceed() -> bool:
            if not (unsent := list_unsent_requests()):
                return self._is_closed
            in_flight = self.list_in_flight_requests()
            return not (in_flight and (in_flight[0].requires_isolation() or unsent[0].requires_isolation()))

        while True:
            with self._condition:
                self._wait_until(lambda: call_id != self._current_call_id or can_proceed())
                if call_id != self._current_call_id or not (unsent := list_unsent_requests()):
                    return
                self._last_sent_sequence_number = unsent[0].sequence_number
                serialized = unsent[0].prepare_send()
            yield serialized

    def stop_sending(self) -> None:
        with self._condition:
            self._current_call_id += 1
            self._condition.notify_all()

    def complete_oldest_request(self, response: stereo_pb2.MatchResponse) -> PendingRequest:
        """Removes and returns the oldest request. Skipped sequence numbers were discarded unsent."""
        with self._condition:
            request = self._requests.popleft()
            self._pacer.record_response(request.sequence_number, request.send_time, response)
            self._condition.notify_all()
            return request

    def pop_rejected_request(self) -> PendingRequest | None:
        """Removes and returns the oldest request if it is rejected."""
        with self._condition:
            if not self._requests or self._requests[0].rejection is None:
                return None
            self._condition.notify_all()
            return self._requests.popleft()
