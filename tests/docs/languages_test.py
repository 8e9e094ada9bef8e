"""Runs the examples of docs/languages.md as they are written, except for the server's address."""

import base64
import json
import os
import sys
import unittest

import cv2
import harness
import numpy as np

KITTI_SIZE = 375, 1242


class Examples(unittest.TestCase):
    def setUp(self):
        self.server = harness.Server(self)
        self.directory = harness.make_temporary_directory()
        self.write_pair()

    def write_pair(self, *size):
        for name, view in zip(("left.png", "right.png"), harness.make_wall_pair(7, *size), strict=True):
            cv2.imwrite(str(self.directory / name), view)

    def read_example(self, language, keyword):
        block = next(block for block in harness.read_code_blocks("languages.md", language) if keyword in block)
        return block.replace("127.0.0.1:50051", self.server.address)

    def test_python(self):
        program = self.read_example("python", "import stereobp") + "numpy.save('disparity', disparity)"
        environment = {**os.environ, "PYTHONPATH": str(harness.install_python_package())}
        harness.run_command(sys.executable, "-c", "import numpy\n" + program, cwd=self.directory, env=environment)
        self.assertEqual(harness.get_median_disparity(np.load(self.directory / "disparity.npy")), 7)

    @harness.require_programs("node")
    @unittest.skipUnless((harness.ROOT / "client/node/node_modules").exists(), "no Node packages; see scripts/setup")
    def test_node(self):
        example = ["node", harness.ROOT / "client/node/match.js"]
        output_text = harness.run_command(*example, "left.png", "right.png", self.server.address, cwd=self.directory)
        self.assertRegex(output_text, r"^160x48: [67]\d\d\d pixels known, median disparity (7|7\.0\d*|6\.9\d*) px")
        with self.assertRaisesRegex(AssertionError, "Error: .*right"):
            harness.run_command(*example, "left.png", __file__, self.server.address, cwd=self.directory)

        self.write_pair(*KITTI_SIZE)
        rig = harness.run_command(harness.COMMAND, "calibration", "--focal-length", 721, "--baseline", "0.54m")
        (self.directory / "rig.json").write_text(rig)
        server = harness.start_entry_point(self, env={"STEREOBP_TLS_DIRECTORY": str(self.directory)})
        address = server.address.replace("127.0.0.1", "localhost")
        arguments = ["left.png", "right.png", address, "--calibration", "rig.json", "--tls-ca", "tls.crt"]
        self.assertRegex(harness.run_command(*example, *arguments, cwd=self.directory), r"\n4\d{5} points\n")

    @harness.require_programs("grpcurl")
    def test_grpcurl(self):
        self.write_pair(*KITTI_SIZE)
        harness.run_command("bash", "-ec", self.read_example("sh", "StereoService/Match"), cwd=self.directory)
        response = json.loads((self.directory / "response.json").read_text())
        self.assertGreater(int(response["point_cloud"]["count"]), 400_000)
        data = response["disparity"]["data"]
        self.assertEqual(harness.get_median_disparity(np.frombuffer(base64.b64decode(data), "<f4")), 7)
