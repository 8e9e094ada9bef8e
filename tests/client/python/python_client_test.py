import itertools
import json
import os
import pickle
import queue
import re
import sys
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import cv2
import grpc
import harness
import numpy as np
from harness import Server, get_median_disparity, make_wall_pair

stereobp = harness.import_python_package()
messages = stereobp.v1.stereo_pb2


class ServerTestCase(unittest.TestCase):
    def connect(self, *flags):
        self.server = Server(self, *flags)
        return self.enterContext(stereobp.Client(self.server.address))


class Match(ServerTestCase):
    def test_returns_the_same_disparity_as_the_command_in_a_writable_array(self):
        directory = harness.make_temporary_directory()
        left, right = make_wall_pair(9, 1100, 2000)  # Both messages are over gRPC's default limit.
        harness.write_pgm(directory / "l.pgm", left)
        harness.write_pgm(directory / "r.pgm", right)
        harness.run_command(
            harness.COMMAND, *["match", "l.pgm", "r.pgm", "-o", "d.pfm", "--num-disparities", "32"], cwd=directory
        )
        client = self.connect()
        for wire_format in (None, "float32"):
            result = client.match(left, right, num_disparities=32, disparity_format=wire_format)
            np.testing.assert_array_equal(result.disparity, harness.read_pfm(directory / "d.pfm"), strict=True)
            self.assertTrue(np.isnan(result.disparity).any())
            result.disparity[:] = 0
            self.assertFalse(result.disparity.any())

    def test_accepts_common_array_layouts_and_formats(self):
        client = self.connect()
        conversions = {
            "16 bits": (lambda view: view.astype(np.uint16) * 257, {}),
            "big-endian": (lambda view: (view.astype(np.uint16) * 16).astype(">u2"), {"bit_depth": 12}),
            "one channel": (lambda view: view[..., None], {}),
            "column-major": (np.asfortranarray, {}),
            "every other column": (lambda view: view.repeat(2, axis=1)[:, ::2], {}),
            "BGR": (lambda view: np.dstack([view] * 3), {}),
            "RGBA": (lambda view: np.dstack([view] * 4), {"pixel_format": "RGBA8"}),
            "YUYV": (lambda view: np.dstack([view, np.full_like(view, 128)]), {"pixel_format": "yuyv"}),
            "NV12": (lambda view: np.vstack([view, np.full_like(view[::2], 128)]), {"pixel_format": "nv12"}),
            "PNG": (lambda view: cv2.imencode(".png", view)[1].tobytes(), {}),
            "JPEG": (lambda view: cv2.imencode(".jpg", view)[1].tobytes(), {}),
        }
        for name, (convert, options) in conversions.items():
            with self.subTest(name):
                disparity = client.match(*map(convert, make_wall_pair(6)), num_disparities=16, **options).disparity
                self.assertEqual((disparity.shape, get_median_disparity(disparity)), ((48, 160), 6))
        self.assertEqual(
            get_median_disparity(client.match(np.hstack(make_wall_pair(6)), layout="side-by-side").disparity), 6
        )

    def test_returns_each_output_as_an_array(self):
        mask = np.zeros((48, 160), bool)
        mask[:10] = True
        outputs = dict.fromkeys(["confidence", "depth_m", "depth_mm", "point_cloud", "rectified_left"], True)
        rig = {"rectified": {"focal_px": np.float64(100), "baseline_m": 0.24}}
        left, right = (np.dstack([view, view, view // 2]) for view in make_wall_pair(8))
        result = self.connect().match(left, right, calibration=rig, ignore_mask=mask, **outputs)
        self.assertTrue(np.isnan(result.disparity[:10]).all())
        self.assertAlmostEqual(np.nanmedian(result.depth_m), 3, delta=0.05)
        self.assertAlmostEqual(np.median(result.depth_mm[10:]), 3000, delta=50)
        np.testing.assert_array_equal(result.point_cloud["xyz"][:, 2], result.depth_m[~np.isnan(result.depth_m)])
        np.testing.assert_array_equal(result.rectified_left, left[..., ::-1])
        self.assertGreater(np.median(result.confidence[10:]), 0)

    def test_accepts_the_commands_calibration_json_and_an_object_mask(self):
        path = harness.make_temporary_directory() / "calib.txt"
        camera = "[100 0 80; 0 100 24; 0 0 1]"
        path.write_text(f"cam0={camera}\ncam1={camera}\ndoffs=0\nbaseline=240\nwidth=160\nheight=48\n")
        calibration = json.loads(harness.run_command(harness.COMMAND, "calibration", path))
        objects = {"image": np.zeros((48, 160), np.uint16), "classes": [26]}
        options = {"preset": "accurate", "calibration": calibration, "objects": objects, "normals": True}
        normals = self.connect().match(*make_wall_pair(8), **options).normals
        np.testing.assert_allclose(abs(np.nanmedian(normals, axis=(0, 1))), [0, 0, 1], atol=0.1)
        detected = self.connect().match(*make_wall_pair(8), **(options | {"objects": "auto"}))
        np.testing.assert_array_equal(detected.normals, normals)
        with self.assertRaisesRegex(ValueError, "objects is 'mask.png'"):
            self.connect().match(*make_wall_pair(8), objects="mask.png")

    def test_a_single_field_overrides_a_whole_message(self):
        params = stereobp.v1.params_pb2.Params(min_disparity=2, num_disparities=64)
        result = self.connect().match(*make_wall_pair(6), num_disparities=np.int64(20), params=params)
        self.assertEqual((result.range.min_disparity, result.range.num_disparities), (2, 20))

    def test_error_messages_name_the_invalid_argument(self):
        client = self.connect()
        left, right = make_wall_pair(6)
        for error, text, views, options in [
            (TypeError, "did you mean 'num_disparities'", (left, right), {"num_disparity": 16}),
            (TypeError, "num_disparities: ", (left, right), {"num_disparities": "16"}),
            (ValueError, "one of: separate, side_by_side", (left, right), {"layout": "sideways"}),
            (TypeError, "left is NoneType", (None, right), {}),
            (ValueError, "right is float64", (left, right / 255), {}),
            (ValueError, "3 channel", (left, right), {"pixel_format": "rgb8"}),
            (ValueError, "PNG or JPEG", (b"GIF89a", right), {}),
            (stereobp.FrameError, "INVALID_ARGUMENT.*num_disparities", (left, right), {"num_disparities": 0}),
        ]:
            with self.subTest(text), self.assertRaisesRegex(error, text) as raised:
                client.match(*views, **options)
            self.assertEqual(str(pickle.loads(pickle.dumps(raised.exception))), str(raised.exception))
        with self.assertRaisesRegex(AttributeError, "confidence was not requested"):
            _ = client.match(left, right).confidence

    def test_logs_a_diagnostic_once(self):
        client = self.connect()
        left = make_wall_pair(6, 120, 320)[0]
        with self.assertLogs("stereobp") as logs:
            results = [client.match(left, left) for _ in range(2)]
        self.assertEqual(len(logs.output), 1)
        self.assertEqual(results[1].diagnostics[0].code, messages.DIAGNOSTIC_CODE_IDENTICAL_VIEWS)

    def test_result_shows_an_invalidation(self):
        client = self.connect()
        left, right = make_wall_pair(6, 120, 320)
        with self.assertLogs("stereobp") as logs:
            reported, invalidated = (client.match(left, left, checks=checks) for checks in ("report", "enforce"))
        self.assertIn("frame 0 is invalidated", logs.output[1])
        self.assertEqual((reported.invalidated, invalidated.invalidated), (False, True))
        self.assertEqual(invalidated.invalidation_cause.code, messages.DIAGNOSTIC_CODE_IDENTICAL_VIEWS)
        self.assertIn("invalidated by identical_views: both views", repr(invalidated))
        self.assertEqual(repr(reported), "<Result of frame 0: ok with identical_views>")
        [failed] = client.stream([(left, right[1:])])
        self.assertFalse(failed.invalidated)
        self.assertIn("failed with INVALID_ARGUMENT", repr(failed))

    def test_result_has_the_drift_estimate_or_none(self):
        client = self.connect()
        left, right = make_wall_pair(6, 243, 320)
        self.assertAlmostEqual(client.match(left[2:], right[:-2]).drift.row_offset_px, 2, delta=0.2)
        self.assertIsNone(client.match(left, right, checks="off").drift)

    def test_no_two_options_share_a_name(self):
        request = messages.MatchRequest()
        parts = (request, request.params, request.outputs, request.stream_options)
        names = [field.name for part in parts for field in part.DESCRIPTOR.fields] + [
            "pixel_format",
            "bit_depth",
            "window",
        ]
        self.assertEqual(len(names), len(set(names)))

    def test_new_fields_need_only_the_proto(self):
        def add_fields(checkout):
            for name, fields in [
                ("params", {"Params": "optional double haze = 900;"}),
                ("stereo", {"Outputs": "bool slope = 900;", "MatchResponse": "Image slope = 900;"}),
            ]:
                path = checkout / f"proto/stereobp/v1/{name}.proto"
                for message, field in fields.items():
                    path.write_text(re.sub(f"message {message} {{", rf"\g<0> {field}", path.read_text()))

        program = """if True:
            import stereobp
            request = stereobp._requests.make_template({"haze": 0.5, "slope": True})
            image = {"width": 2, "height": 1, "format": "PIXEL_FORMAT_MONO8", "data": b"AB"}
            result = stereobp.Result(stereobp.v1.stereo_pb2.MatchResponse(slope=image))
            print(request.params.haze, request.outputs.slope, result.slope)"""
        environment = {**os.environ, "PYTHONPATH": str(harness.install_python_package(add_fields))}
        self.assertEqual(harness.run_command(sys.executable, "-c", program, env=environment), "0.5 True [[65 66]]\n")


class Connection(unittest.TestCase):
    def test_requires_the_token_and_certificates(self):
        directory = harness.make_temporary_directory()
        harness.make_certificate(directory)
        tls_flags = [
            "--tls-cert",
            directory / "tls.crt",
            "--tls-key",
            directory / "tls.key",
            "--tls-client-ca",
            directory / "ca.crt",
        ]
        server = Server(self, *tls_flags, env={"STEREOBP_TOKEN": "open-sesame"})
        certificate, key = (directory / "tls.crt").read_bytes(), (directory / "tls.key").read_bytes()
        mutual_tls = stereobp.Tls(certificate, certificate, key, server_name="localhost")
        with stereobp.Client(server.address, token="open-sesame\r\n", tls=mutual_tls) as client:
            self.assertIn("balanced", client.info(harness.TIMEOUT_S).presets)
            self.assertEqual(
                [get_median_disparity(result.disparity) for result in client.stream([make_wall_pair(5)])], [5]
            )
        for token, tls, code in [
            ("wrong", mutual_tls, grpc.StatusCode.UNAUTHENTICATED),
            ("open-sesame", stereobp.Tls(certificate, server_name="localhost"), grpc.StatusCode.UNAVAILABLE),
        ]:
            with stereobp.Client(server.address, token=token, tls=tls) as client:
                for call in (lambda c: c.match(*make_wall_pair(5)), lambda c: next(c.stream([make_wall_pair(5)]))):
                    with self.assertRaises(stereobp.ServiceError) as raised:
                        call(client)
                    self.assertEqual(raised.exception.code, code)

    def test_replaces_its_channel_without_ending_open_calls(self):
        camera = queue.Queue()
        with mock.patch("stereobp._connection._RESOLVE_INTERVAL_S", 0), stereobp.Client(Server(self).address) as client:
            results = client.stream(iter(camera.get, None))
            camera.put(make_wall_pair(4))
            next(results)
            first_channel = client._connection._channel
            harness.wait_until(lambda: client.info() and client._connection._channel is not first_channel, "a channel")
            camera.put(make_wall_pair(5))
            camera.put(None)
            self.assertEqual([get_median_disparity(result.disparity) for result in results], [5])
            with self.assertRaisesRegex(ValueError, "closed channel"):
                first_channel.unary_unary("/grpc.health.v1.Health/Check")(b"")


class Stream(ServerTestCase):
    def test_a_rejected_frame_or_a_failing_source_loses_no_other_result(self):
        def generate_frames():
            yield from [make_wall_pair(4), (make_wall_pair(4)[0], make_wall_pair(4, width=80)[1]), make_wall_pair(5)]
            raise OSError("unplugged")

        results = self.connect().stream(generate_frames())
        first, rejected, last = itertools.islice(results, 3)
        self.assertEqual([get_median_disparity(result.disparity) for result in (first, last)], [4, 5])
        self.assertEqual((first.error, rejected.error.code), (None, grpc.StatusCode.INVALID_ARGUMENT))
        self.assertRaises(stereobp.FrameError, getattr, rejected, "disparity")
        self.assertRaisesRegex(OSError, "unplugged", next, results)

    def test_reads_only_a_window_ahead_and_releases_the_call_and_thread(self):
        read_counter = itertools.count()
        for _ in self.connect().stream((make_wall_pair(4) for _ in read_counter), window=3):
            harness.wait_until(lambda: self.server.get_matched_count() >= 4, "the window to fill")
            break
        harness.wait_until(lambda: self.server.scrape_metrics()["stereobp_open_streams"] == 0, "the call to end")
        harness.wait_until(lambda: "stereobp-source" not in str(threading.enumerate()), "the thread to end")
        self.assertEqual(next(read_counter), 4)

    def test_a_full_window_does_not_stall_a_live_camera(self):
        pair, consumer_is_paused, camera_is_done = make_wall_pair(4), threading.Event(), threading.Event()

        def generate_frames():
            yield pair
            consumer_is_paused.wait()
            yield from [pair] * 20
            camera_is_done.set()

        stream = self.connect().stream(generate_frames(), mode="live", window=1)
        results = [next(stream)]
        consumer_is_paused.set()
        harness.wait_until(camera_is_done.is_set, "the source to be exhausted")
        results += stream
        self.assertEqual([result.frame_id for result in results], list(range(21)))
        self.assertGreaterEqual(sum(result.error is not None for result in results), 18)
        self.assertIsNone(results[-1].error)

    def test_pacing_delays_frames_only_while_the_server_drops_them(self):
        pacer = stereobp._pacer.Pacer()
        result = messages.MatchResponse(timing={"queue_us": 100_000, "compute_us": 1_000_000})
        for index in range(9):
            pacer.record_response(4 * index, index - 4.1, result)
        pacer.record_send(5)
        for now in (5, 5.25):
            pacer.record_submission(now)
        self.assertLess(pacer.compute_send_time(), 5.25)
        pacer.record_response(33, 4.2, messages.MatchResponse(status={"code": 10}))
        self.assertAlmostEqual(pacer.compute_send_time(), 5.92)
        for now in (5.5, 5.75):
            pacer.record_submission(now)
        self.assertLess(pacer.compute_send_time(), 5.75)

    def test_many_lossless_streams_lose_no_frame_with_little_server_memory(self):
        client = self.connect("--max-memory", "32MiB")
        pairs = [make_wall_pair(0, 300, 600)] * 4
        with ThreadPoolExecutor(30) as pool:
            streams = pool.map(list, [client.stream(pairs, num_disparities=1, checks="off") for _ in range(30)])
            self.assertEqual([result.error for stream in streams for result in stream], [None] * 120)
