"""The gRPC channel to an address, which may resolve to several servers."""

import contextlib
import threading
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

import grpc

HEALTH_CHECK_METHOD = "/grpc.health.v1.Health/Check"
# Equal to MakeChannelArguments in client/cpp/remote/connection.cc, which the conformance suite verifies.
CHANNEL_OPTIONS: dict[str, int | str] = {
    "grpc.keepalive_time_ms": 20_000,
    "grpc.keepalive_timeout_ms": 20_000,
    "grpc.keepalive_permit_without_calls": 1,
    "grpc.http2.max_pings_without_data": 0,
    "grpc.http2.max_ping_strikes": 0,
    "grpc.http2.max_frame_size": (16 << 20) - 1,
    "grpc.http2.write_buffer_size": 4 << 20,
    "grpc.http2.lookahead_bytes": 4 << 20,
    "grpc.max_receive_message_length": -1,
    "grpc.lb_policy_name": "round_robin",
    "grpc.enable_retries": 0,
    "grpc.enable_http_proxy": 0,
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": 1000,
    "grpc.min_reconnect_backoff_ms": 5000,
    "grpc.dns_min_time_between_resolutions_ms": 1000,
}
_RESOLVE_INTERVAL_S = 5


@dataclass(frozen=True)
class Tls:
    """Certificates and keys are the contents of PEM files."""

    trusted_certificates: bytes | None = None  # None: gRPC's default root certificates.
    certificate: bytes | None = None  # With `private_key`, for mutual TLS.
    private_key: bytes | None = field(default=None, repr=False)
    server_name: str | None = None  # The name in the server's certificate, if it differs from the host name.


class Connection:
    """Thread-safe.

    A gRPC channel resolves its address again only after it loses a connection, so it never discovers an added server.
    The channel is therefore replaced periodically. gRPC shares the open connections with the replacement.
    """

    def __init__(self, address: str, tls: Tls | None) -> None:
        self._address = address
        self._options = list(CHANNEL_OPTIONS.items())
        self._credentials = None
        if tls is not None:
            if (tls.certificate is None) != (tls.private_key is None):
                raise ValueError("only one of tls.certificate and tls.private_key is set, but mutual TLS requires both")
            if tls.server_name:
                self._options.append(("grpc.ssl_target_name_override", tls.server_name))
            self._credentials = grpc.ssl_channel_credentials(tls.trusted_certificates, tls.private_key, tls.certificate)
        # Reentrant, because the garbage collector may finalize an abandoned stream while the lock is held.
        self._lock = threading.RLock()
        self._reference_counts: Counter[grpc.Channel] = Counter()  # Of each open channel.
        self._channel = self._create_channel()
        self._replacement: tuple[grpc.Channel, grpc.Future] | None = None  # The future completes once it is connected.
        self._next_resolve_time = time.monotonic() + _RESOLVE_INTERVAL_S
        self._is_closed = False

    @contextlib.contextmanager
    def acquire_channel(self) -> Iterator[grpc.Channel]:
        """Provides the channel for one call, and keeps it open until the call ends."""
        with self._lock:
            if self._is_closed:
                raise ValueError("the client is closed")
            self._update_channel()
            channel = self._channel
            self._reference_counts[channel] += 1
        try:
            yield channel
        finally:
            self._release_channel(channel)

    def close(self) -> None:
        """Cancels all calls."""
        with self._lock:
            self._is_closed = True
            for channel in list(self._reference_counts):
                channel.close()

    def _create_channel(self) -> grpc.Channel:
        if self._credentials is None:
            channel = grpc.insecure_channel(self._address, self._options)
        else:
            channel = grpc.secure_channel(self._address, self._credentials, self._options)
        self._reference_counts[channel] = 1
        return channel

    def _release_channel(self, channel: grpc.Channel) -> None:
        with self._lock:
            self._reference_counts[channel] -= 1
            if self._reference_counts[channel] == 0:
                del self._reference_counts[channel]
                channel.close()

    def _update_channel(self) -> None:
        now = time.monotonic()
        if self._replacement is None:
            if now >= self._next_resolve_time:
                channel = self._create_channel()
                self._replacement = channel, channel.unary_unary(HEALTH_CHECK_METHOD).future(b"", wait_for_ready=True)
        elif self._replacement[1].done():
            self._release_channel(self._channel)
            self._channel, self._replacement = self._replacement[0], None
            self._next_resolve_time = now + _RESOLVE_INTERVAL_S
