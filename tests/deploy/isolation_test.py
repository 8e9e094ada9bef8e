"""Tests that clients which hold resources cannot stop a real server from serving a camera.

MIXED_RUN_SEED and MIXED_RUN_SECONDS select another or a longer run of the test that mixes all of them.
"""

import contextlib
import itertools
import os
import queue
import random
import re
import resource
import signal
import socket
import subprocess
import sys
import threading
import time
import unittest
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import grpc
import harness
import numpy as np

messages = harness.import_python_package().v1.stereo_pb2
SERVER = harness.BUILD / "bin/stereobp-server"
CAMERA_DISPARITY = 5
# Takes about a minute, although its estimated work is small.
SLOW_PARAMS = {
    "preset": "crf",
    "num_disparities": 1,
    "iterations": 10_000,
    "report_iterations": True,
    "gaussian_sigma_px": 1,
    "bilateral_sigma_px": 3,
    "bilateral_sigma_grey": 4,
}


def make_request(width: int = 160, height: int = 48, **fields: Any) -> Any:
    shape = {"width": width, "height": height, "format": "PIXEL_FORMAT_MONO8"}
    views = harness.make_wall_pair(CAMERA_DISPARITY if width > CAMERA_DISPARITY else 0, height, width)
    left, right = ({**shape, "data": view.tobytes()} for view in views)
    return messages.MatchRequest(left=left, right=right, **fields)


def make_slow_request(**fields: Any) -> Any:
    return make_request(1, 16384, params=SLOW_PARAMS, **fields)


class Connection(contextlib.ExitStack):
    """One TCP connection. Closing it cancels its calls."""

    def __init__(self, address: str) -> None:
        super().__init__()
        options = {
            "grpc.use_local_subchannel_pool": 1,
            "grpc.max_receive_message_length": -1,
            "grpc.http2.bdp_probe": 0,
        }
        self._channel = self.enter_context(grpc.insecure_channel(address, list(options.items())))
        serializers = messages.MatchRequest.SerializeToString, messages.MatchResponse.FromString
        self.match = self._channel.unary_unary("/stereobp.v1.StereoService/Match", *serializers)
        self.match_stream = self._channel.stream_stream("/stereobp.v1.StereoService/MatchStream", *serializers)

    def open_stream(self, requests: Iterable[Any] = ()) -> Any:
        """Sends `requests`, and then keeps the stream open."""
        is_closed = threading.Event()
        self.callback(is_closed.set)
        call = self.match_stream(itertools.chain(requests, iter(is_closed.wait, True)))
        self.callback(call.cancel)
        return call

    def watch_health(self) -> Any:
        return self._channel.unary_stream("/grpc.health.v1.Health/Watch")(b"")


def open_sockets(stack: contextlib.ExitStack, address: str, count: int) -> None:
    host, _, port = address.rpartition(":")
    for _ in range(count):
        stack.enter_context(socket.create_connection((host.strip("[]"), int(port)), harness.TIMEOUT_S))


def start_server_with_descriptor_limit(test: unittest.TestCase, limit: int, *flags: str) -> Any:
    return harness.Server(test, f"--nofile={limit}", SERVER, *flags, program="prlimit")


def has_ipv6_loopback() -> bool:
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


class Isolation(unittest.TestCase):
    def assert_frame_is_matched(self, response: Any) -> None:
        self.assertEqual(response.status.code, 0, response.status.message)
        disparity = np.frombuffer(response.disparity.data, "<f4")
        self.assertEqual(harness.get_median_disparity(disparity), CAMERA_DISPARITY)

    def assert_new_client_is_served(self, address: str) -> None:
        with Connection(address) as connection:
            self.assert_frame_is_matched(
                connection.match(make_request(), timeout=harness.TIMEOUT_S, wait_for_ready=True)
            )

    def test_a_slow_frame_is_not_a_hang_and_stops_at_its_deadline(self) -> None:
        server = harness.Server(self, "--workers", "1", "--hang-timeout", "1")
        with Connection(server.address) as connection:
            status = connection.match(make_slow_request(deadline_ms=1500)).status
        self.assertEqual(status.message, "deadline_ms is 1500, and the frame was stopped after running for that long")
        self.assert_new_client_is_served(server.address)
        self.assertLess(server.scrape_metrics()['stereobp_frame_seconds_sum{stage="compute"}'], 10)

    def test_idle_sockets_beyond_the_descriptor_limit_block_no_client_or_scrape(self) -> None:
        server = start_server_with_descriptor_limit(self, 256)
        requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self.addCleanup(requests.put, None)
        paused_camera = self.enterContext(Connection(server.address)).open_stream(iter(requests.get, None))
        paused_camera.initial_metadata()
        for address in (server.address, server.metrics_address):
            with contextlib.ExitStack() as sockets:
                open_sockets(sockets, address, 300)
                self.assert_new_client_is_served(server.address)
                self.assertGreater(server.scrape_metrics()['stereobp_dropped_connections_total{cause="evicted"}'], 0)
        requests.put(make_request())
        self.assert_frame_is_matched(next(paused_camera))

    def test_the_server_accepts_again_after_accept_fails(self) -> None:
        server = harness.Server(self)
        limits = resource.prlimit(server.pid, resource.RLIMIT_NOFILE)
        resource.prlimit(server.pid, resource.RLIMIT_NOFILE, (3, limits[1]))
        with contextlib.ExitStack() as sockets:
            open_sockets(sockets, server.address, 5)
            time.sleep(0.2)
        resource.prlimit(server.pid, resource.RLIMIT_NOFILE, limits)
        self.assert_new_client_is_served(server.address)

    @unittest.skipUnless(has_ipv6_loopback(), "this machine has no IPv6 loopback address")
    def test_frames_and_metrics_are_served_over_ipv6(self) -> None:
        server = harness.Server(self, "--listen", "[::1]:0", "--metrics-listen", "[::1]:0")
        with Connection(server.address) as connection:
            connection.match(messages.MatchRequest())
        server.wait_for_log(r'peer="ipv6:\[::1\]:\d+"')
        self.assertEqual(server.scrape_metrics()['stereobp_frames_total{outcome="invalid"}'], 1)

    def test_a_blocked_standard_error_drops_lines_and_blocks_neither_frames_nor_sigterm(self) -> None:
        # These make gRPC log dozens of lines for each call.
        environment = {**os.environ, "GRPC_VERBOSITY": "debug", "GRPC_TRACE": "api,op_failure"}
        flags = ["--listen", "127.0.0.1:0", "--metrics-listen", "127.0.0.1:0", "--log-level", "debug"]
        server = self.enterContext(
            subprocess.Popen([SERVER, *flags], stderr=subprocess.PIPE, env=environment, text=True)
        )
        self.addCleanup(server.kill)
        line = next(line for line in server.stderr or () if " serving " in line)
        addresses = dict(re.findall(r'(\w+)="([^"]*)"', line))

        def has_dropped_lines() -> bool:
            for _ in range(20):
                self.assert_new_client_is_served(addresses["listen"])
            return "dropped_log_lines_total 0" not in harness.fetch_url(f"http://{addresses['metrics']}/metrics")

        harness.wait_until(has_dropped_lines, "the log queue to overflow")
        server.send_signal(signal.SIGTERM)
        self.assertEqual(server.wait(harness.TIMEOUT_S), 0)

    def test_a_camera_loses_no_frame_among_all_misbehaving_clients(self) -> None:
        seed, duration_s = int(os.environ.get("MIXED_RUN_SEED", "1")), float(os.environ.get("MIXED_RUN_SECONDS", "6"))
        server = start_server_with_descriptor_limit(self, 256, "--max-memory", "1GiB", "--max-streams", "64")
        camera = self.enterContext(Connection(server.address))
        is_finished = threading.Event()
        send_times: list[float] = []

        def capture_frames() -> Iterator[Any]:
            request = make_request(1242, 375)
            while not is_finished.wait(0.1):
                request.frame_id = len(send_times)
                send_times.append(time.monotonic())
                yield request

        def run_behavior(behavior: Behavior, rng: random.Random) -> None:
            while not is_finished.wait(rng.uniform(0, 1)):
                with Connection(server.address) as connection, contextlib.suppress(grpc.RpcError):
                    behavior(connection, server, rng)
                    is_finished.wait(rng.uniform(0.5, 5))

        latencies_s = []
        responses = camera.match_stream(capture_frames(), timeout=duration_s + harness.TIMEOUT_S)
        responses.initial_metadata()
        with ThreadPoolExecutor(len(BEHAVIORS)) as clients, contextlib.ExitStack() as cleanup:
            cleanup.callback(is_finished.set)
            runs = [clients.submit(run_behavior, item, random.Random(f"{seed} {item.__name__}")) for item in BEHAVIORS]
            for frame_id, response in enumerate(responses):
                latencies_s.append(time.monotonic() - send_times[frame_id])
                self.assertEqual(response.frame_id, frame_id)
                self.assert_frame_is_matched(response)
                if time.monotonic() > send_times[0] + duration_s:
                    is_finished.set()
        for run in runs:
            run.result()
        self.assertEqual(len(latencies_s), len(send_times))

        gauges = ["open_streams", "queued_frames", "busy_workers", "frame_memory_bytes"]
        harness.wait_until(
            lambda: not any(server.scrape_metrics()[f"stereobp_{name}"] for name in gauges), "all resources to be freed"
        )
        counters = {name: value for name, value in server.scrape_metrics().items() if "_total{" in name and value}
        peak_memory = re.findall(r"VmHWM:\s*(.*)", Path(f"/proc/{server.pid}/status").read_text())[0]
        percentiles_ms = np.percentile(latencies_s, [50, 99, 100]).round(3) * 1000
        print(f"\n{len(latencies_s)} frames; p50, p99, max: {percentiles_ms} ms; peak {peak_memory}", file=sys.stderr)
        print(counters, file=sys.stderr)
        server.send_signal(signal.SIGTERM)
        self.assertEqual(server.wait(harness.TIMEOUT_S), 0)


# Acquires resources of the server, which it holds until the connection is closed.
Behavior = Callable[[Connection, Any, random.Random], None]


def abandon_slow_frames(connection: Connection, _server: Any, rng: random.Random) -> None:
    for _ in range(2):
        connection.open_stream([make_slow_request(deadline_ms=rng.choice([0, 300]))])


def send_large_frames(connection: Connection, _server: Any, rng: random.Random) -> None:
    for preset in rng.sample(["crf", "classic"], 2):
        connection.open_stream([make_request(1280, 720, params={"preset": preset, "num_disparities": 96})])


def send_without_reading(connection: Connection, _server: Any, _rng: random.Random) -> None:
    request = make_request(2560, 1440, params={"preset": "fast", "num_disparities": 16})
    for _ in range(10):
        connection.open_stream([request] * 2)


def hold_idle_streams(connection: Connection, _server: Any, _rng: random.Random) -> None:
    for _ in range(70):
        connection.open_stream()


def hold_health_watches(connection: Connection, _server: Any, _rng: random.Random) -> None:
    for _ in range(400):
        connection.callback(connection.watch_health().cancel)


def hold_idle_sockets(connection: Connection, server: Any, rng: random.Random) -> None:
    open_sockets(connection, rng.choice([server.address, server.metrics_address]), 300)


def send_invalid_frames(connection: Connection, _server: Any, _rng: random.Random) -> None:
    requests = [make_request(params={"preset": "unknown"}), make_request(), messages.MatchRequest()] * 10
    codes = {response.status.code for response in connection.match_stream(iter(requests))}
    assert codes == {grpc.StatusCode.INVALID_ARGUMENT.value[0]}, codes


BEHAVIORS: list[Behavior] = [
    abandon_slow_frames,
    send_large_frames,
    send_without_reading,
    hold_idle_streams,
    hold_health_watches,
    hold_idle_sockets,
    send_invalid_frames,
]
