"""The client: single frames and streams, which it resends after failures."""

import contextlib
import logging
import os
import time
from collections.abc import Generator, Iterable, Iterator
from typing import Any

import grpc

from stereobp._connection import HEALTH_CHECK_METHOD, Connection, Tls
from stereobp._errors import ServiceError
from stereobp._images import View
from stereobp._pending_request import PendingRequest
from stereobp._request_queue import RequestQueue
from stereobp._requests import encode_request, make_template
from stereobp._result import Result
from stereobp._retry import Backoff, get_server_id, is_message_too_large, is_server_loss, is_transient
from stereobp.v1 import stereo_pb2

_SERVICE = "/stereobp.v1.StereoService/"
_parse_response = stereo_pb2.MatchResponse.FromString


class Client:
    """A connection to a server, or to the servers behind one name. Thread-safe.

    `address` is HOST:PORT, unix:PATH or another gRPC target. `token` defaults to $STEREOBP_TOKEN. Connecting is retried
    for `wait_s` seconds before the first response, and for `reconnect_s` after it; then ServiceError is raised.

    The options of `match` and `stream` are the fields of Params, Outputs, StreamOptions and MatchRequest, and
    `pixel_format` and `bit_depth` for the views. An enum is a short name ("side_by_side") and a message may be a dict.
    Problems that the server detects in the views are in each result's `diagnostics`; each kind is also logged once.
    """

    def __init__(
        self,
        address: str = "127.0.0.1:50051",
        *,
        token: str | None = None,
        tls: Tls | None = None,
        wait_s: float = 0,
        reconnect_s: float = 60,
    ) -> None:
        token = (os.environ.get("STEREOBP_TOKEN", "") if token is None else token).strip()
        if not all("!" <= character <= "~" for character in token):
            raise ValueError("token has an invalid character, but must be printable ASCII without whitespace")
        self._metadata = [("authorization", f"Bearer {token}")] if token else []
        self._address = address
        self._retry_timeout_s = wait_s
        self._reconnect_s = reconnect_s
        self._logged_diagnostic_kinds: set[tuple[int, bool]] = set()
        # The last server that a rejected frame was lost with. Calls that it accepts while stopping do not count.
        self._stopped_server_id = ""
        self._connection = Connection(address, tls)

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def info(self, timeout_s: float = 5) -> stereo_pb2.GetServerInfoResponse:
        """Returns the server's back end, workers, presets and limits."""
        backoff = None
        while True:
            try:
                with self._connection.acquire_channel() as channel:
                    encoded = channel.unary_unary(_SERVICE + "GetServerInfo")(b"", timeout_s, self._metadata)
            except grpc.RpcError as error:
                backoff = self._wait_for_retry(self._convert_error(error), backoff)
            else:
                self._mark_server_reached()
                info: stereo_pb2.GetServerInfoResponse = stereo_pb2.GetServerInfoResponse.FromString(encoded)
                return info

    def match(self, left: View, right: View | None = None, **options: Any) -> Result:
        """Matches one pair. Omit `right` if `layout` places both views in `left`. Raises FrameError."""
        template = make_template(options)
        request = PendingRequest(encode_request(template, left, right), template.deadline_ms)
        result = self._make_result(self._match_with_retry(request))
        if error := result.error:
            raise error
        return result

    def stream(
        self, pairs: Iterable[tuple[View, View | None]], *, window: int = 8, **options: Any
    ) -> Generator[Result, None, None]:
        """Yields one result for each pair, in order, reconnecting if a server is lost.

        `pairs` is read on another thread, and may reuse its arrays. It is read at most `window` frames ahead or, in
        live mode, as fast as it yields. An exception from `pairs` is re-raised after the results of the preceding
        frames. A rejected or dropped frame yields a result whose `error` is set.
        """
        if window < 1:
            raise ValueError(f"window is {window}, but must be at least 1")
        template = make_template(options)
        requests = (
            PendingRequest(encode_request(template, left, right, index), template.deadline_ms, index)
            for index, (left, right) in enumerate(pairs)
        )
        is_live = template.stream_options.mode == stereo_pb2.STREAM_MODE_LIVE
        return self._generate_results(requests, window, is_live, template.frame_id)

    def _generate_results(
        self, requests: Iterable[PendingRequest], window: int, is_live: bool, first_frame_id: int
    ) -> Generator[Result, None, None]:
        queue = RequestQueue(requests, window, is_live)
        next_frame_id = first_frame_id
        with contextlib.closing(queue), contextlib.closing(self._generate_responses(queue)) as responses:
            for request, response in responses:
                response.frame_id = first_frame_id + request.sequence_number
                yield from map(_make_dropped_result, range(next_frame_id, response.frame_id))
                next_frame_id = response.frame_id + 1
                yield self._make_result(response)

    def _generate_responses(
        self, queue: RequestQueue
    ) -> Generator[tuple[PendingRequest, stereo_pb2.MatchResponse], None, None]:
        """Runs MatchStream calls until each request of `queue` has a response or is rejected."""
        backoff = None
        has_completed_frame = False
        while queue.wait_for_request():
            for request in queue.list_unresolved_requests():
                request.reject_if_expired()
            yield from _generate_rejections(queue)
            if not queue.list_unresolved_requests():
                continue
            with self._connection.acquire_channel() as channel:
                match_stream = channel.stream_stream(_SERVICE + "MatchStream", response_deserializer=_parse_response)
                call = match_stream(queue.start_call(), metadata=self._metadata)
                response = failure = None
                is_draining = False
                try:
                    for response in call:
                        if failure := _get_unavailable_error(response):
                            is_draining = False
                            break
                        if response.draining:
                            is_draining = True
                            queue.stop_sending()
                        self._mark_server_reached()
                        backoff, has_completed_frame = None, True
                        yield queue.complete_oldest_request(response), response
                        yield from _generate_rejections(queue)
                    if response is None:
                        failure = ServiceError(grpc.StatusCode.UNAVAILABLE, "the call ended without a response")
                except grpc.RpcError as error:
                    failure = self._convert_error(error)
                finally:
                    queue.stop_sending()
                    call.cancel()
            # A draining server has responded to every frame that it read, so it has lost none.
            if failure and self._record_failure(
                failure, None if is_draining else call, queue.list_in_flight_requests()
            ):
                backoff = None
            if failure and not is_message_too_large(failure) and queue.list_unresolved_requests():
                backoff = self._wait_for_retry(failure, backoff, has_completed_frame)

    def _match_with_retry(self, request: PendingRequest) -> stereo_pb2.MatchResponse:
        backoff = None
        while request.rejection is None:
            try:
                with self._connection.acquire_channel() as channel:
                    match = channel.unary_unary(_SERVICE + "Match", response_deserializer=_parse_response)
                    response: stereo_pb2.MatchResponse
                    response, call = match.with_call(request.prepare_send(), metadata=self._metadata)
            except grpc.RpcError as error:
                failure, call = self._convert_error(error), error
            else:
                self._mark_server_reached()
                if (unavailable_error := _get_unavailable_error(response)) is None:
                    return response
                failure = unavailable_error
            if self._record_failure(failure, call, [request]):
                backoff = None
            if request.rejection is None:
                backoff = self._wait_for_retry(failure, backoff)
                request.reject_if_expired()
        return stereo_pb2.MatchResponse(status=request.rejection)

    def _record_failure(self, error: ServiceError, call: grpc.Call | None, in_flight: list[PendingRequest]) -> bool:
        """Rejects the requests that must not be resent.

        Returns whether another server was lost. Such a server ended any earlier outage, so the retry timeout restarts.
        """
        server_id = None if call is None else get_server_id(call)
        if server_id or error.code == grpc.StatusCode.RESOURCE_EXHAUSTED:
            self._mark_server_reached()
        if is_message_too_large(error) and in_flight:
            # gRPC does not identify the message, but the largest one must exceed the limit.
            max(in_flight, key=lambda request: len(request.serialized)).reject(error.code, error.message)
        if not server_id or server_id == self._stopped_server_id or not is_server_loss(error):
            return False
        new_loss_count = sum(request.record_lost_server(server_id) for request in in_flight)
        if any(request.rejection for request in in_flight):
            self._stopped_server_id = server_id
        return new_loss_count > 0

    def _convert_error(self, error: grpc.RpcError) -> ServiceError:
        return ServiceError(error.code(), f"the server at {self._address}: {error.details() or error.code().name}")

    def _mark_server_reached(self) -> None:
        self._retry_timeout_s = self._reconnect_s

    def _wait_for_retry(
        self, error: ServiceError, backoff: Backoff | None, has_completed_frame: bool = False
    ) -> Backoff:
        """Returns when the call should be retried. Raises `error` if it is permanent, or after the retry timeout."""
        backoff = backoff or Backoff(self._retry_timeout_s)
        if not is_transient(error, has_completed_frame) or time.monotonic() >= backoff.deadline:
            raise error from None
        backoff.sleep()
        # gRPC makes progress on a connection only while a call is waiting, and a fail-fast call never waits.
        with self._connection.acquire_channel() as channel, contextlib.suppress(grpc.RpcError):
            timeout_s = min(backoff.deadline - time.monotonic(), 1)
            channel.unary_unary(HEALTH_CHECK_METHOD)(b"", wait_for_ready=True, timeout=timeout_s)
        return backoff

    def _make_result(self, response: stereo_pb2.MatchResponse) -> Result:
        for diagnostic in response.diagnostics:
            kind = (diagnostic.code, diagnostic.result_withheld)
            if kind not in self._logged_diagnostic_kinds:
                self._logged_diagnostic_kinds.add(kind)
                effect = " is invalidated" if diagnostic.result_withheld and not response.status.code else ""
                logging.getLogger("stereobp").warning("frame %d%s: %s", response.frame_id, effect, diagnostic.message)
        return Result(response)


def _make_dropped_result(frame_id: int) -> Result:
    status = stereo_pb2.Status(code=grpc.StatusCode.ABORTED.value[0], message="dropped in favor of a newer frame")
    return Result(stereo_pb2.MatchResponse(frame_id=frame_id, status=status))


def _generate_rejections(queue: RequestQueue) -> Iterator[tuple[PendingRequest, stereo_pb2.MatchResponse]]:
    while request := queue.pop_rejected_request():
        yield request, stereo_pb2.MatchResponse(status=request.rejection)


def _get_unavailable_error(response: stereo_pb2.MatchResponse) -> ServiceError | None:
    """Returns an error if the server is stopping or its GPU has failed, so that another server may match the frame."""
    is_unavailable = response.status.code == grpc.StatusCode.UNAVAILABLE.value[0]
    return ServiceError(grpc.StatusCode.UNAVAILABLE, response.status.message) if is_unavailable else None
