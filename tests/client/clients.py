"""The two clients behind one interface: that of the Python client, with `ca` in place of `tls`."""

import contextlib
import struct
import subprocess
import threading
from collections.abc import Iterable, Iterator
from typing import Any

import harness

stereobp = harness.import_python_package()
DRIVER = harness.BUILD / "test-bin/cpp_client_driver"
SIZE_PREFIX = struct.Struct("=I")


def connect_python(address: str, ca: bytes | None = None, **options: Any) -> Any:
    return stereobp.Client(address, tls=ca and stereobp.Tls(ca, server_name="localhost"), **options)


class CppClient(contextlib.AbstractContextManager):
    """Runs cpp_client_driver for each call of `match` or `stream`."""

    def __init__(
        self, address: str, ca: bytes = b"", token: str = "", wait_s: float = 0, reconnect_s: float = 60
    ) -> None:
        self._address = address
        self._connect_arguments = [str(int(wait_s * 1000)), str(int(reconnect_s * 1000)), token, ca.decode()]
        self._drivers: list[subprocess.Popen[bytes]] = []

    def __exit__(self, *exception: object) -> None:
        for driver in self._drivers:
            driver.kill()
            driver.wait()

    def match(self, left: Any, right: Any, **options: Any) -> Any:
        [result] = self._run_driver("match", [(left, right)], 1, options)
        if result.error:
            raise result.error
        return result

    def stream(self, pairs: Iterable[Any], window: int = 8, mode: str = "lossless", **options: Any) -> Iterator[Any]:
        return self._run_driver(mode, pairs, window, options)

    def _run_driver(self, mode: str, pairs: Iterable[Any], window: int, options: dict[str, Any]) -> Iterator[Any]:
        template = stereobp._requests.make_template(options)
        command = [DRIVER, mode, self._address, str(window), *self._connect_arguments]
        driver = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self._drivers.append(driver)

        def send_requests() -> None:
            with contextlib.suppress(BrokenPipeError), driver.stdin:
                for index, (left, right) in enumerate(pairs):
                    request = stereobp._requests.encode_request(template, left, right, index)
                    driver.stdin.write(SIZE_PREFIX.pack(len(request)) + request)
                    driver.stdin.flush()

        threading.Thread(target=send_requests, daemon=True).start()
        with driver.stdout, driver.stderr:
            while prefix := driver.stdout.read(SIZE_PREFIX.size):
                response = driver.stdout.read(*SIZE_PREFIX.unpack(prefix))
                yield stereobp.Result(stereobp.v1.stereo_pb2.MatchResponse.FromString(response))
            if driver.wait():
                code = stereobp._errors.STATUS_CODES[driver.returncode]
                raise stereobp.ServiceError(code, driver.stderr.read().decode())
