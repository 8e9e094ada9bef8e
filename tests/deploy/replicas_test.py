"""Streams to the replicas behind a DNS name, while one is killed, the others are restarted and one is added."""

import signal
import unittest

import harness
from harness import Process, wait_until

FRAME_COUNT = 20_000  # An upper bound: the test interrupts the stream when its scenario is complete.
RATE_HZ = 50
DNS_NAME = "replicas.test"


def get_frame_disparity(frame):
    return 3 + frame % 11


@harness.require_programs("dnsmasq")
class Replicas(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.tls_directory = tls = harness.make_temporary_directory()
        harness.make_certificate(tls)
        (tls / "proxy.pem").write_text((tls / "tls.crt").read_text() + (tls / "tls.key").read_text())
        cls.view_directory = harness.make_temporary_directory()
        for index, side in enumerate(("left", "right")):
            (cls.view_directory / side).mkdir()
            for disparity in set(map(get_frame_disparity, range(FRAME_COUNT))):
                harness.write_pgm(cls.view_directory / f"{side}{disparity}", harness.make_wall_pair(disparity)[index])
            for frame in range(FRAME_COUNT):
                (cls.view_directory / side / f"{frame}.pgm").hardlink_to(
                    cls.view_directory / f"{side}{get_frame_disparity(frame)}"
                )

    def setUp(self):
        self.port = harness.find_free_port()
        self.replicas = {}
        self.hosts_file = harness.make_temporary_directory() / "hosts"
        self.hosts_file.touch()
        dns_port = harness.find_free_port()
        self.nameserver = f"127.0.0.1:{dns_port}"
        isolation_flags = [
            "--no-daemon",
            "--conf-file=/dev/null",
            "--no-resolv",
            "--no-hosts",
            "--local=/#/",
            "--bind-interfaces",
        ]
        self.dns = Process(
            self,
            "dnsmasq",
            *isolation_flags,
            "--listen-address=127.0.0.1",
            f"--port={dns_port}",
            f"--addn-hosts={self.hosts_file}",
        )
        self.dns.wait_for_log("read ")

    def start_replica(self, number, *flags):
        flags += ("--tls-cert", self.tls_directory / "tls.crt", "--tls-key", self.tls_directory / "tls.key")
        self.replicas[number] = harness.Server(self, "--listen", f"127.0.7.{number}:{self.port}", "--cores", 1, *flags)
        self.hosts_file.write_text(
            "".join(f"127.0.7.{replica_number} {DNS_NAME}\n" for replica_number in self.replicas)
        )
        self.dns.send_signal(signal.SIGHUP)
        return self.replicas[number]

    def get_direct_address(self):
        return f"dns://{self.nameserver}/{DNS_NAME}:{self.port}"

    def start_haproxy(self):
        address = f"127.0.0.1:{harness.find_free_port()}"
        settings = {"FRONTEND": address, "REPLICAS": f"{DNS_NAME}:{self.port}", "NAMESERVER": self.nameserver}
        settings |= {
            "CERTIFICATE": self.tls_directory / "proxy.pem",
            "REPLICA_CA": self.tls_directory / "ca.crt",
            "REPLICA_NAME": "localhost",
        }
        Process(self, "haproxy", "-db", "-f", harness.ROOT / "deploy/haproxy.cfg", env=settings)
        return address

    def run_failover_scenario(self, get_address, client_flags=(), server_flags=()):
        for number in (1, 2, 3):
            self.start_replica(number, *server_flags)
        output_directory = harness.make_temporary_directory()
        arguments = [
            self.view_directory / "left",
            self.view_directory / "right",
            "-o",
            output_directory,
            "--num-disparities",
            16,
            *["--tls-ca", self.tls_directory / "ca.crt", "--tls-server-name", "localhost"],
            *client_flags,
        ]
        camera = Process(
            self, harness.COMMAND, "stream", *arguments, "--rate", RATE_HZ, "--server", get_address(), "--wait", 60
        )

        def wait_for_traffic(replica):
            def has_new_frames():
                self.assertIsNone(camera.poll(), camera.read_log())
                return replica.get_matched_count() > initial_count

            initial_count = replica.get_matched_count()
            wait_until(has_new_frames, f"frames at {replica.address}")

        wait_for_traffic(self.replicas[1])
        self.replicas.pop(1).kill()
        for number in (2, 3):
            wait_for_traffic(self.replicas[number])
            self.replicas[number].terminate()
            self.assertEqual(self.replicas[number].wait(), 0)
            self.start_replica(number, *server_flags)
        for replica in self.replicas.values():
            wait_for_traffic(replica)
        wait_for_traffic(self.start_replica(4, *server_flags))
        camera.send_signal(signal.SIGINT)
        self.assertEqual(camera.wait(harness.TIMEOUT_S), 128 + signal.SIGINT, camera.read_log())

        self.assertRegex(camera.read_log(), r"\A\d+ frames.*\n\Z")
        frame_count = int(camera.read_log().split()[0])
        self.assertNotRegex(camera.read_log(), "failed|dropped")
        results = {
            int(path.stem): harness.get_median_disparity(harness.read_pfm(path)) for path in output_directory.iterdir()
        }
        self.assertEqual(results, {frame: get_frame_disparity(frame) for frame in range(frame_count)})

    def test_spread_directly(self):
        self.run_failover_scenario(self.get_direct_address, client_flags=["--spread"])

    def test_max_stream_age_directly(self):
        self.run_failover_scenario(self.get_direct_address, server_flags=["--max-stream-age", 0.2])

    @harness.require_programs("haproxy")
    def test_spread_behind_haproxy(self):
        self.run_failover_scenario(self.start_haproxy, client_flags=["--spread"])

    @harness.require_programs("haproxy")
    def test_max_stream_age_behind_haproxy(self):
        self.run_failover_scenario(self.start_haproxy, server_flags=["--max-stream-age", 0.2])
