"""Tests the image's entry point and the Compose file. scripts/check-image builds and runs the image itself."""

import stat
import unittest
from pathlib import Path

import harness
import yaml

stereobp = harness.import_python_package()


class EntryPoint(unittest.TestCase):
    def setUp(self) -> None:
        self.directory = harness.make_temporary_directory()
        self.certificate = self.directory / "tls.crt"

    def start_server(self, *flags: str | Path, **variables: str) -> harness.Server:
        return harness.start_entry_point(self, *flags, env={"STEREOBP_TLS_DIRECTORY": str(self.directory), **variables})

    def test_serves_tls_with_a_certificate_that_it_keeps_until_the_names_change(self) -> None:
        server = self.start_server()
        self.assertIn("backend", server.query_info("--tls-ca", self.certificate))
        self.assertRaises(AssertionError, server.query_info)
        self.assertEqual(stat.S_IMODE((self.directory / "tls.key").stat().st_mode), 0o600)
        first_certificate = self.certificate.read_bytes()
        with stereobp.Client(self.start_server().address, tls=stereobp.Tls(first_certificate)) as client:
            self.assertIn("balanced", client.info(harness.TIMEOUT_S).presets)

        server = self.start_server(STEREOBP_TLS_NAMES="stereo.example.com, 192.0.2.7,2001:db8::7")
        for name in ("stereo.example.com", "192.0.2.7", "[2001:db8::7]"):
            self.assertIn("backend", server.query_info("--tls-ca", self.certificate, "--tls-server-name", name))

    def test_generates_nothing_if_tls_is_off_or_a_certificate_is_supplied(self) -> None:
        self.assertIn("backend", self.start_server(STEREOBP_TLS="off").query_info())
        harness.make_certificate(self.directory)
        server = self.start_server("--tls-cert", self.certificate, "--tls-key", self.directory / "tls.key")
        self.assertIn(
            "backend", server.query_info("--tls-ca", self.directory / "ca.crt", "--tls-server-name", "localhost")
        )
        self.assertRaisesRegex(AssertionError, "was not generated here", self.start_server)
        self.assertEqual(self.certificate.read_bytes(), (self.directory / "ca.crt").read_bytes())

    def test_rejects_invalid_settings(self) -> None:
        for name, value in {"STEREOBP_TLS": "false", "STEREOBP_TLS_NAMES": "stereo:50051"}.items():
            self.assertRaisesRegex(AssertionError, f"{name} .*{value}", self.start_server, **{name: value})


class Compose(unittest.TestCase):
    project = yaml.safe_load((harness.ROOT / "deploy/compose.yaml").read_text())

    def test_publishes_on_loopback_and_mounts_volumes_that_exist(self) -> None:
        for service in self.project["services"].values():
            for port in service.get("ports", []):
                self.assertRegex(port, r"^127\.0\.0\.1:")
            for source in (volume.split(":")[0] for volume in service.get("volumes", [])):
                self.assertTrue(
                    source in self.project["volumes"] or (harness.ROOT / "deploy" / source).is_file(), source
                )

    def test_the_traffic_reaches_the_server_over_tls(self) -> None:
        services, volume = self.project["services"], str(harness.make_temporary_directory())
        server = harness.start_entry_point(
            self, env={**services["server"]["environment"], "STEREOBP_TLS_DIRECTORY": volume}
        )
        arguments = [
            word.replace("server:50051", server.address).replace("/var/lib/stereobp", volume)
            for word in services["traffic"]["entrypoint"][1:] + services["traffic"]["command"]
        ]
        traffic = harness.Process(self, harness.COMMAND, *arguments, "--tls-server-name", "server")
        harness.wait_until(lambda: server.get_matched_count() or traffic.poll() is not None, "a frame")
        self.assertIsNone(traffic.poll(), traffic.read_log())
