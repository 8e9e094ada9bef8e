"""The behavior that the C++ and the Python client must share. Each test runs with both, against server processes."""

import itertools
import queue
import re
import signal
import threading
import time
import unittest
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import harness
import numpy as np
from clients import DRIVER, CppClient, connect_python, stereobp
from grpc import StatusCode
from harness import Server, get_median_disparity, make_wall_pair

FAKE_SERVER = harness.BUILD / "test-bin/fake_server"
FAKE_MATCHER_HEADER = (harness.ROOT / "tests/server/scheduling/fake_matcher.h").read_text()
FAKE_ACTIONS = re.findall(r"^  (k\w+),", FAKE_MATCHER_HEADER, re.MULTILINE)  # The enumerators of FakeAction.
FAKE_MATCH, FAKE_BLOCK, FAKE_DEVICE_ERROR = map(FAKE_ACTIONS.index, ("kMatch", "kBlock", "kDeviceError"))
FAKE_OPTIONS = {"checks": "off", "num_disparities": 4}


def make_socket_address() -> str:
    return f"unix:{harness.make_temporary_directory()}/socket"


def make_fake_pair(action: int, delay_ms: int = 0) -> tuple[Any, Any]:
    view = np.zeros((8, 16), np.uint8)
    view[0, :2] = action, delay_ms
    return view, view


def list_status_codes(results: Iterable[Any]) -> list[StatusCode]:
    return [result.error.code if result.error else StatusCode.OK for result in results]


class Conformance:
    make_client: Callable[..., Any]

    def connect(self, address: str, **options: Any) -> Any:
        return self.enterContext(self.make_client(address, **options))

    def restart_fake_servers_during(self, address: str, function: Callable[[], Any], kill_if_busy: bool = False) -> Any:
        """Returns the result of `function`, and the number of servers that were started, one after another."""
        servers = [Server(self, "--listen", address, program=FAKE_SERVER)]
        with ThreadPoolExecutor() as pool:
            future = pool.submit(function)
            while not future.done():
                if kill_if_busy and servers[-1].scrape_metrics()["stereobp_busy_workers"]:
                    servers[-1].kill()
                    servers[-1].wait()
                if servers[-1].poll() is not None:
                    self.assertLess(len(servers), 6)
                    servers.append(Server(self, "--listen", address, program=FAKE_SERVER))
                time.sleep(0.02)
        return future.result(), len(servers)

    def test_receives_a_kitti_point_cloud(self) -> None:
        client = self.connect(Server(self).address)
        pair = make_wall_pair(9, 375, 1242)
        options = {"calibration": {"rectified": {"focal_px": 721, "baseline_m": 0.54}}, "point_cloud": True}
        for result in (client.match(*pair, **options), *client.stream([pair], **options)):
            self.assertGreater(result.response.ByteSize(), 7_500_000)
            self.assertAlmostEqual(np.median(result.point_cloud["xyz"][:, 2]), 721 * 0.54 / 9, delta=0.5)

    def test_an_oversized_request_fails_only_its_own_frame(self) -> None:
        client = self.connect(Server(self, "--max-message-bytes", 100_000).address)
        oversized = make_wall_pair(4, 300, 400)
        pairs = [*map(make_wall_pair, (3, 4, 5)), oversized, make_wall_pair(6), oversized]
        for window in (1, 8):
            results = list(client.stream(pairs, window=window))
            self.assertEqual([result.frame_id for result in results], list(range(6)))
            self.assertEqual(list_status_codes(results[3::2]), [StatusCode.RESOURCE_EXHAUSTED] * 2)
            self.assertEqual([get_median_disparity(results[i].disparity) for i in (0, 1, 2, 4)], [3, 4, 5, 6])
        self.assertRaisesRegex(stereobp.FrameError, "RESOURCE_EXHAUSTED.*100000", client.match, *oversized)

    def test_invalid_params_fail_every_frame(self) -> None:
        results = self.connect(Server(self).address).stream([make_wall_pair(4)] * 3, num_disparities=0)
        self.assertEqual(list_status_codes(results), [StatusCode.INVALID_ARGUMENT] * 3)

    def test_a_frame_that_stops_servers_fails_alone_after_the_third(self) -> None:
        address = make_socket_address()
        # The frames before it are still running when it stops the server.
        pairs = [make_fake_pair(FAKE_MATCH, 50), make_fake_pair(FAKE_DEVICE_ERROR), *[make_fake_pair(FAKE_MATCH)] * 12]
        results = self.connect(address).stream(pairs, **FAKE_OPTIONS)
        codes, server_count = self.restart_fake_servers_during(address, lambda: list_status_codes(results))
        self.assertEqual(codes, [StatusCode.OK, StatusCode.INTERNAL, *[StatusCode.OK] * 12])
        self.assertEqual(server_count, 4)

    def test_match_fails_after_three_servers_are_killed_with_its_frame(self) -> None:
        address = make_socket_address()

        def match_frame() -> None:
            with self.assertRaisesRegex(stereobp.FrameError, "INTERNAL: 3 servers were lost"):
                self.connect(address).match(*make_fake_pair(FAKE_BLOCK), **FAKE_OPTIONS)

        self.assertEqual(self.restart_fake_servers_during(address, match_frame, kill_if_busy=True)[1], 4)

    def test_yields_each_frame_once_across_reconnects_a_kill_and_a_drain(self) -> None:
        address = make_socket_address()
        flags = ["--listen", address, "--max-stream-age", "0.05"]
        server = Server(self, *flags)

        def generate_frames() -> Iterator[Any]:
            buffers = make_wall_pair(0)
            for index in range(300):
                buffers[0][:], buffers[1][:] = make_wall_pair(3 + index % 7)
                yield buffers

        received = []
        for result in self.connect(address).stream(generate_frames(), num_disparities=16):
            received.append((result.frame_id, get_median_disparity(result.disparity), result.range.num_disparities))
            if len(received) in (100, 200):
                server.send_signal(signal.SIGKILL if len(received) == 100 else signal.SIGTERM)
                server.wait()
                server = Server(self, *flags)
        self.assertEqual(received, [(index, 3 + index % 7, 16) for index in range(300)])

    def test_yields_without_waiting_for_the_next_frame_and_reconnects_after_an_idle_call_ends(self) -> None:
        server = Server(self, "--max-stream-age", "0.05")
        camera = queue.Queue()
        results = self.connect(server.address).stream(iter(camera.get, None))
        camera.put(make_wall_pair(4))
        self.assertEqual(get_median_disparity(next(results).disparity), 4)
        harness.wait_until(lambda: server.scrape_metrics()["stereobp_open_streams"] == 0, "the call to end")
        camera.put(make_wall_pair(5))
        self.assertEqual(get_median_disparity(next(results).disparity), 5)
        camera.put(None)
        self.assertEqual(list(results), [])

    def test_the_maximum_stream_age_ends_only_a_stream_without_state(self) -> None:
        server = Server(self, "--max-stream-age", 1)
        client, (left, right) = self.connect(server.address), make_wall_pair(6, 243, 320)
        cameras, streams = [], []
        for pair, options in [
            ((left, right), {"temporal": True}),
            ((left[:48], right[:48]), {"preset": "classic", "num_disparities": 16, "self_tuning_iterations": 1}),
            ((left[2:], right[:-2]), {}),
            ((left, right), {}),
        ]:
            cameras.append(queue.Queue())
            self.addCleanup(cameras[-1].put, None)
            streams.append(client.stream(iter(cameras[-1].get, None), **options))
            cameras[-1].put(pair)
            self.assertIsNone(next(streams[-1]).error)
        # The stateless stream is the youngest, so the others are past the maximum age when it ends.
        harness.wait_until(lambda: server.scrape_metrics()["stereobp_open_streams"] < 4, "a call to end")
        cameras[0].put((left, right))
        self.assertEqual(next(streams[0]).history_kept, 1)
        self.assertEqual(server.scrape_metrics()["stereobp_open_streams"], 3)

    def test_a_deadline_includes_an_outage(self) -> None:
        client = self.connect(make_socket_address(), wait_s=harness.TIMEOUT_S)
        self.assertEqual(
            list_status_codes(client.stream([make_wall_pair(4)], deadline_ms=20)), [StatusCode.DEADLINE_EXCEEDED]
        )
        self.assertRaisesRegex(
            stereobp.FrameError, "deadline_ms is 20", client.match, *make_wall_pair(4), deadline_ms=20
        )

    def test_an_overloaded_live_stream_yields_each_frame_and_matches_the_last(self) -> None:
        pair, paused = make_wall_pair(4, 100, 200), threading.Event()
        self.addCleanup(paused.set)

        def generate_frames() -> Iterator[Any]:
            for _ in range(400):
                yield pair
                time.sleep(0.0005)
            paused.wait()

        client = self.connect(Server(self, "--cores", 1).address)
        stream = client.stream(generate_frames(), mode="live", preset="classic", frame_id=7, window=64)
        results = list(itertools.islice(stream, 400))
        self.assertEqual([result.frame_id for result in results], list(range(7, 407)))
        self.assertLessEqual(set(list_status_codes(results)), {StatusCode.OK, StatusCode.ABORTED})
        self.assertIsNone(results[-1].error)

    def test_waits_for_the_first_server_only_on_request(self) -> None:
        address = make_socket_address()
        self.assertRaisesRegex(stereobp.ServiceError, address, self.connect(address).match, *make_wall_pair(5))
        with ThreadPoolExecutor() as pool:
            result = pool.submit(self.connect(address, wait_s=harness.TIMEOUT_S).match, *make_wall_pair(5))
            Server(self, "--listen", address)
            self.assertEqual(get_median_disparity(result.result().disparity), 5)

    def test_a_stream_fails_after_the_reconnect_timeout(self) -> None:
        server = Server(self, "--listen", make_socket_address())
        with self.assertRaisesRegex(stereobp.ServiceError, "UNAVAILABLE"):
            for _ in self.connect(server.address, reconnect_s=0.1).stream(itertools.repeat(make_wall_pair(4))):
                server.kill()

    def test_sends_the_token_over_tls(self) -> None:
        directory = harness.make_temporary_directory()
        harness.make_certificate(directory)
        flags = ["--tls-cert", directory / "tls.crt", "--tls-key", directory / "tls.key"]
        address = Server(self, *flags, env={"STEREOBP_TOKEN": "valid"}).address
        ca, pair = (directory / "ca.crt").read_bytes(), make_wall_pair(5)
        self.assertEqual(get_median_disparity(self.connect(address, ca=ca, token="valid").match(*pair).disparity), 5)
        results = self.connect(address, ca=ca, token="wrong").stream([pair])
        self.assertRaisesRegex(stereobp.ServiceError, "UNAUTHENTICATED", next, results)


class Cpp(Conformance, unittest.TestCase):
    make_client = CppClient


class Python(Conformance, unittest.TestCase):
    make_client = staticmethod(connect_python)

    def test_channel_settings_equal_those_of_the_cpp_client(self) -> None:
        settings = dict(line.split("=", 1) for line in harness.run_command(DRIVER, "settings").splitlines())
        del settings["grpc.primary_user_agent"]
        self.assertEqual({name: str(value) for name, value in stereobp._connection.CHANNEL_OPTIONS.items()}, settings)
