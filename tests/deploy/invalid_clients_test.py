"""Tests a real server with invalid frames, and with a client whose connection stalls and then closes."""

import contextlib
import re
import resource
import socket
import struct
import threading
import unittest
import zlib
from pathlib import Path

import cv2
import harness
from harness import Server, get_median_disparity, make_wall_pair

stereobp = harness.import_python_package()
Image = stereobp.v1.stereo_pb2.Image
NAN = float("nan")


def encode_view(extension):
    return cv2.imencode(extension, make_wall_pair(5)[0])[1].tobytes()


def make_png_with_declared_size(side_px):
    encoded = encode_view(".png")
    header = b"IHDR" + struct.pack(">II", side_px, side_px) + encoded[24:29]
    return encoded[:12] + header + struct.pack(">I", zlib.crc32(header)) + encoded[33:]


def make_jpeg_with_declared_size(side_px):
    encoded = encode_view(".jpg")
    size_offset = encoded.index(b"\xff\xc0") + 5
    return encoded[:size_offset] + struct.pack(">HH", side_px, side_px) + encoded[size_offset + 4 :]


def get_peak_memory_bytes(process):
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1])


class InvalidClients(unittest.TestCase):
    def setUp(self):
        self.server = Server(self, "--workers", "1")
        resource.prlimit(self.server.pid, resource.RLIMIT_CPU, (10, 10))
        self.client = self.enterContext(stereobp.Client(self.server.address, reconnect_s=0))

    def assert_server_still_works(self):
        self.assertEqual(get_median_disparity(self.client.match(*make_wall_pair(5)).disparity), 5)
        self.assertEqual(self.server.get_matched_count(), 1)

    def test_invalid_frames_are_rejected_with_the_cause_and_little_memory(self):
        initial_peak_bytes = get_peak_memory_bytes(self.server)
        camera = {"intrinsics": {"fx_px": 100, "fy_px": 100, "cx_px": 80, "cy_px": 24}}

        def make_calibration(rotation, translation_m):
            pose = {"rotation": rotation, "translation_m": translation_m}
            return {"width_px": 160, "height_px": 48, "left": camera, "right": camera, "right_from_left": pose}

        cases = [
            ("max-pixels", [make_png_with_declared_size(16000) + bytes(1 << 20)] * 2, {}),
            ("max-pixels", [make_jpeg_with_declared_size(16000) + bytes(1 << 20)] * 2, {}),
            ("2147483647", [make_png_with_declared_size(2**31 - 1)] * 2, {}),
            ("PNG.*too short", [make_png_with_declared_size(5900)] * 2, {}),
            ("JPEG.*too short", [make_jpeg_with_declared_size(5900)] * 2, {}),
            ("PNG", [encode_view(".png")[:-500]] * 2, {}),
            ("JPEG", [encode_view(".jpg")[:-500]] * 2, {}),
            (
                "ignore_mask.*PNG",
                make_wall_pair(5),
                {"ignore_mask": Image(format="PIXEL_FORMAT_PNG", data=encode_view(".pgm"))},
            ),
            ("smoothness_weight", make_wall_pair(5), {"smoothness_weight": NAN}),
            ("iterations", make_wall_pair(5), {"iterations": 2**31 - 1}),
            ("min_disparity", make_wall_pair(5), {"min_disparity": -(2**31)}),
            ("layout", make_wall_pair(5), {"layout": 77}),
            ("focal_px", make_wall_pair(5), {"calibration": {"rectified": {"focal_px": NAN, "baseline_m": 0.1}}}),
            ("rotation", make_wall_pair(5), {"calibration": make_calibration([0] * 9, [-0.1, 0, 0])}),
            (
                "translation_m",
                make_wall_pair(5),
                {"calibration": make_calibration([1, 0, 0, 0, 1, 0, 0, 0, 1], [0, 0, 0])},
            ),
        ]
        for index, (cause, views, options) in enumerate(cases):
            with self.subTest(index):
                with self.assertRaisesRegex(stereobp.FrameError, f"^(INVALID_ARGUMENT|RESOURCE_EXHAUSTED).*{cause}"):
                    self.client.match(*views, **options)
                self.assertLess(get_peak_memory_bytes(self.server) - initial_peak_bytes, 30 << 20)
        self.assert_server_still_works()

    def test_a_partly_sent_frame_blocks_no_worker_and_is_freed_on_disconnect(self):
        host, port = self.server.address.split(":")
        listener = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        listener.settimeout(harness.TIMEOUT_S)
        stalled_client = self.enterContext(stereobp.Client(f"127.0.0.1:{listener.getsockname()[1]}", reconnect_s=0))

        def send_frame():
            with contextlib.suppress(stereobp.ServiceError):
                list(stalled_client.stream([make_wall_pair(5, 500, 1000)]))

        def relay_responses():
            with contextlib.suppress(OSError):
                while data := upstream.recv(4096):
                    downstream.sendall(data)

        threading.Thread(target=send_frame, daemon=True).start()
        with listener.accept()[0] as downstream, socket.create_connection((host, int(port))) as upstream:
            threading.Thread(target=relay_responses, daemon=True).start()
            relayed_bytes = 0
            while relayed_bytes < 500_000:
                data = downstream.recv(4096)
                self.assertTrue(data)
                upstream.sendall(data)
                relayed_bytes += len(data)
            harness.wait_until(lambda: self.server.scrape_metrics()["stereobp_open_streams"] == 1, "the call to open")
            self.assert_server_still_works()
            upstream.shutdown(socket.SHUT_RDWR)
        harness.wait_until(lambda: self.server.scrape_metrics()["stereobp_open_streams"] == 0, "the call to end")
        self.assertEqual(self.server.scrape_metrics()["stereobp_frame_memory_bytes"], 0)
