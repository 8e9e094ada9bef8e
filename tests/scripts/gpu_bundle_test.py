"""Tests scripts/make-gpu-bundle and the script that it packs, on the CPU back end."""

import json
import re
import subprocess
import unittest
from pathlib import Path

import harness
from harness import run_command


class GpuBundle(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        directory = harness.make_temporary_directory()
        views = [directory / "left view.pgm", directory / "right view.pgm"]
        for path, view in zip(views, harness.make_wall_pair(7), strict=True):
            harness.write_pgm(path, view)
        cls.archive = directory / "bundle.tar.gz"
        run_command(harness.ROOT / "scripts/make-gpu-bundle", cls.archive, *views)
        run_command("tar", "--extract", "--file", cls.archive, cwd=directory)
        cls.bundle = directory / "stereobp-gpu-bundle"

    def test_is_small_and_needs_only_the_c_library(self):
        self.assertLess(self.archive.stat().st_size, 40e6)
        paths = re.findall(r"=> (\S+)", run_command("ldd", *self.bundle.glob("bin/*")))
        external = {Path(path).name.partition(".")[0] for path in paths if not path.startswith(str(self.bundle))}
        self.assertLessEqual(external, {"libc", "libm", "libdl", "librt", "libpthread", "libresolv"})

    def test_reports_every_preset_and_transport(self):
        report = run_command(self.bundle / "run", "cpu", 0.2)
        for preset in json.loads(run_command(harness.COMMAND, "presets")):
            self.assertIn(f"pairs/1 {preset['preset']}: equal", report)
        for transport in ("In process", "Unix socket", "TCP"):
            self.assertRegex(report, rf"{transport}: .* frames/s.*\n  CPU per frame: command [1-9]")

    def test_fails_if_the_server_computes_another_result(self):
        # This wrapper changes a parameter of the requests that go to the server.
        command = self.bundle / "bin/stereobp"
        original = command.rename(command.with_name("original"))
        self.addCleanup(original.rename, command)
        command.write_text(
            '#!/bin/bash\n[[ $1 == match && $* == *--server* ]] && set -- "$@" --min-disparity 20\nexec original "$@"\n'
        )
        command.chmod(0o755)
        result = subprocess.run([self.bundle / "run", "cpu", "0.2"], capture_output=True, text=True)
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stdout, r"differ: .*\npairs/1 balanced: NOT EQUAL")
