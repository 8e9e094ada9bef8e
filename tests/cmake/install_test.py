import shutil
import unittest

import cv2
import harness
from harness import run_command


class Install(unittest.TestCase):
    def match_through_installed_server(self, prefix):
        server = harness.Server(self, program=prefix / "bin/stereobp-server")
        directory = harness.make_temporary_directory()
        for name, view in zip(("l.pgm", "r.pgm"), harness.make_wall_pair(7), strict=True):
            harness.write_pgm(directory / name, view)
        run_command(
            prefix / "bin/stereobp", "match", "l.pgm", "r.pgm", "-o", "d.pfm", "--server", server.address, cwd=directory
        )
        self.assertEqual(harness.get_median_disparity(harness.read_pfm(directory / "d.pfm")), 7)
        return server

    def match_video_with_installed_command(self, prefix):
        directory = harness.make_temporary_directory()
        video = cv2.VideoWriter(str(directory / "pair.avi"), cv2.VideoWriter_fourcc(*"MJPG"), 10, (320, 48), False)
        video.write(cv2.hconcat(harness.make_wall_pair(7)))
        video.release()
        run_command(prefix / "bin/stereobp", "stream", "pair.avi", "--side-by-side", "-o", "out", cwd=directory)
        self.assertEqual(
            [harness.get_median_disparity(harness.read_pfm(path)) for path in directory.glob("out/*")], [7]
        )

    def test_an_installed_copy_can_be_moved_run_and_linked(self):
        directory = harness.make_temporary_directory()
        run_command("cmake", "--install", harness.BUILD, "--prefix", directory / "first")
        prefix = (directory / "first").rename(directory / "moved")
        server = self.match_through_installed_server(prefix)
        self.match_video_with_installed_command(prefix)
        for path in prefix.rglob("*.cmake"):
            self.assertNotIn(f"{harness.ROOT}/", path.read_text(), path)

        sample_views = [harness.ROOT / f"docs/sample/{side}.png" for side in ("left", "right")]
        shutil.copytree(harness.ROOT / "tests/cmake/consumer", directory / "consumer")
        run_command(
            "cmake", "-G", "Ninja", "-S", "consumer", "-B", "out", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=directory
        )
        run_command("cmake", "--build", directory / "out")
        # The sample's ground truth has a median depth of 2.75 m.
        median_depth_m = run_command(
            directory / "out/with_pipeline", harness.ROOT / "docs/sample/calib.txt", *sample_views
        )
        self.assertAlmostEqual(float(median_depth_m), 2.75, delta=0.25)
        self.assertEqual(
            run_command(directory / "out/remote/with_remote_client", server.address, *sample_views), "741x500\n"
        )
        self.assertEqual(
            run_command(directory / "out/with_engine"), run_command(directory / "out/with_client", server.address)
        )

    @harness.require_programs("dpkg-shlibdeps")
    def test_the_debian_package_runs_and_needs_no_video_library(self):
        directory = harness.make_temporary_directory()
        run_command(
            "cpack", "--config", harness.BUILD / "CPackConfig.cmake", "-DCPACK_COMPONENTS_ALL=programs", "-B", directory
        )
        [package] = directory.glob("stereobp_*.deb")
        self.assertIn("libgrpc++", run_command("dpkg-deb", "--field", package, "Depends"))
        self.assertNotRegex(run_command("dpkg-deb", "--field", package, "Depends"), "videoio|highgui|imgcodecs")
        run_command("dpkg-deb", "--extract", package, directory / "root")
        self.assertTrue((directory / "root/usr/lib/systemd/system/stereobp.service").is_file())
        for program in ("stereobp", "stereobp-server"):
            libraries = run_command("ldd", directory / "root/usr/bin" / program)
            for name in ("libgcc_s.so.1", "libstdc++.so.6"):
                self.assertIn(f"{name} => {directory}/root/", libraries)
        self.match_through_installed_server(directory / "root/usr")
