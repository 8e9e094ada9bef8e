"""Child processes, synthetic images and the installed Python package, for end-to-end tests of the programs."""

import atexit
import functools
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import unittest
import urllib.request
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("BUILD_DIR", ROOT / "build"))
CHART = ROOT / "deploy/helm/stereobp"
COMMAND = BUILD / "bin/stereobp"
TIMEOUT_S = 120  # Reached only if a test fails.

os.environ["PATH"] = f"{ROOT}/.tools/bin:{os.environ['PATH']}:/usr/sbin"
for variable in [name for name in os.environ if name.startswith("STEREOBP_") or name.lower().endswith("_proxy")]:
    del os.environ[variable]


def require_programs(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    return unittest.skipIf(missing, f"{' and '.join(missing)} not found; see scripts/setup")


def make_temporary_directory():
    directory = tempfile.mkdtemp(prefix="stereobp-")
    atexit.register(shutil.rmtree, directory)
    return Path(directory)


def run_command(*command, **settings):
    """Returns the command's standard output. Fails with its output if the exit status is not 0."""
    settings = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 4 * TIMEOUT_S, **settings}
    result = subprocess.run(list(map(str, command)), text=True, **settings)
    assert result.returncode == 0, f"{command} exited with {result.returncode}:\n{result.stdout}{result.stderr}"
    return result.stdout


def wait_until(condition, description):
    deadline = time.monotonic() + TIMEOUT_S
    while not (value := condition()):
        assert time.monotonic() < deadline, (
            f"timed out waiting for {description() if callable(description) else description}"
        )
        time.sleep(0.05)
    return value


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def fetch_url(url):
    with urllib.request.urlopen(url, timeout=TIMEOUT_S) as response:
        return response.read().decode()


class Process(subprocess.Popen):
    """A child process that is killed when the test ends."""

    def __init__(self, test, *command, env=None):
        self._log = make_temporary_directory() / "log"
        with self._log.open("w") as log:
            super().__init__(list(map(str, command)), stdout=log, stderr=log, env={**os.environ, **(env or {})})
        test.addCleanup(self.wait)
        test.addCleanup(self.kill)

    def read_log(self):
        return self._log.read_text()

    def wait_for_log(self, pattern):
        def search_log():
            has_exited = self.poll() is not None
            found = re.search(pattern, self.read_log())
            assert found or not has_exited, f"{self.args} exited:\n{self.read_log()}"
            return found

        return wait_until(search_log, lambda: f"{pattern} in:\n{self.read_log()}")


class Server(Process):
    def __init__(self, test, *flags, env=None, program=BUILD / "bin/stereobp-server"):
        loopback = {"STEREOBP_LISTEN": "127.0.0.1:0", "STEREOBP_METRICS_LISTEN": "127.0.0.1:0"}
        super().__init__(test, program, *flags, env={**(env or {}), **loopback})
        self.wait_for_log(r"serving.*\n")
        self.address, self.metrics_address = self.get_logged_field("listen"), self.get_logged_field("metrics")

    def get_logged_field(self, field):
        return re.search(rf'serving.*\b{field}"?[=:]"([^"]*)"', self.read_log())[1]

    def query_info(self, *flags):
        return run_command(COMMAND, "info", "--server", self.address, "--timeout", TIMEOUT_S, *flags)

    def scrape_metrics(self):
        lines = fetch_url(f"http://{self.metrics_address}/metrics").splitlines()
        return {line.rpartition(" ")[0]: float(line.split()[-1]) for line in lines if not line.startswith("#")}

    def get_matched_count(self):
        return self.scrape_metrics()['stereobp_frames_total{outcome="ok"}']


def start_entry_point(test, *flags, env):
    """Starts a server as the container image does."""
    env = {**env, "PATH": f"{BUILD}/bin:{os.environ['PATH']}"}
    return Server(test, *flags, env=env, program=ROOT / "deploy/entrypoint.sh")


def make_certificate(directory):
    """Writes tls.key, tls.crt and ca.crt, valid for "localhost" as either server or client."""
    command = [
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "ec",
        "-pkeyopt",
        "ec_paramgen_curve:P-256",
        "-nodes",
        "-subj",
        "/CN=localhost",
    ]
    run_command(
        *command, "-addext", "subjectAltName=DNS:localhost", "-keyout", "tls.key", "-out", "tls.crt", cwd=directory
    )
    shutil.copy(directory / "tls.crt", directory / "ca.crt")


def make_wall_pair(disparity, height=48, width=160):
    """Returns the two views of a textured fronto-parallel plane at a constant `disparity`."""
    blocks = np.random.default_rng(disparity).integers(0, 256, (height // 2 + 1, width), dtype=np.uint8)
    texture = blocks.repeat(2, axis=0).repeat(2, axis=1)[:height]
    return texture[:, :width].copy(), texture[:, disparity : disparity + width].copy()


def get_median_disparity(disparity_map):
    return round(float(np.nanmedian(disparity_map)))


def write_pgm(path, view):
    path.write_bytes(b"P5 %d %d 255\n" % view.shape[::-1] + view.tobytes())


def read_pfm(path):
    _, size, _, data = path.read_bytes().split(b"\n", 3)
    return np.frombuffer(data, "<f4").reshape(*map(int, size.split()[::-1]))[::-1]


def read_code_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def install_python_package(edit_checkout=None):
    """Installs from a copy, because pip builds inside its source directory. Returns the installation path."""
    directory = make_temporary_directory()
    for part in ("client/python", "proto"):
        shutil.copytree(ROOT / part, directory / part, ignore=shutil.ignore_patterns("build", "*.egg-info"))
    shutil.copy(ROOT / "CMakeLists.txt", directory)
    if edit_checkout:
        edit_checkout(directory)
    offline_flags = ["--no-index", "--no-deps", "--no-build-isolation", "--no-compile", "--disable-pip-version-check"]
    run_command(
        sys.executable,
        "-m",
        "pip",
        "install",
        *offline_flags,
        "--target",
        directory / "site",
        directory / "client/python",
    )
    return directory / "site"


@functools.cache
def import_python_package():
    sys.path.insert(0, str(install_python_package()))
    return __import__("stereobp")
