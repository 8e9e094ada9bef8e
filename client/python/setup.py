"""Generates the messages and reads the version from the enclosing checkout."""

import re
import shutil
import subprocess
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

ROOT = Path(__file__).resolve().parents[2]


class BuildWithMessages(build_py):
    def run(self) -> None:
        super().run()
        if shutil.which("protoc") is None:
            raise SystemExit("installing stereobp requires protoc 3.20 or later on PATH (Debian: protobuf-compiler)")
        protos = ROOT / "proto"
        outputs = [f"--python_out={self.build_lib}", f"--pyi_out={self.build_lib}"]
        subprocess.run(["protoc", f"-I{protos}", *outputs, *map(str, sorted(protos.rglob("*.proto")))], check=True)
        Path(self.build_lib, "stereobp/v1/__init__.py").touch()


setup(
    version=re.findall(r"project\(stereobp VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[0],
    cmdclass={"build_py": BuildWithMessages},
)
