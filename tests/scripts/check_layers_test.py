import subprocess
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "scripts/check-layers"


def check_tree(files):
    with tempfile.TemporaryDirectory() as root:
        for name, text in files.items():
            path = Path(root, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        return subprocess.run([SCRIPT, root], capture_output=True, text=True)


class CheckLayersTest(unittest.TestCase):
    def test_accepts_includes_of_lower_layers(self):
        result = check_tree(
            {
                "engine/include/stereobp/image.h": "#include <cstdint>\n",
                "engine/core/a.h": '#include "stereobp/image.h"\n',
                "engine/camera/calibration/b.cc": '#include "engine/core/a.h"\n#include <opencv2/core.hpp>\n',
                "server/main.cc": '#include "stereobp/v1/stereo.pb.h"\n#include <grpcpp/server.h>\n',
                "tests/engine/core/a_test.cc": "",
                "tests/support/b_test.cc": "",
            }
        )
        self.assertEqual((result.returncode, result.stderr), (0, ""))

    def test_rejects_each_kind_of_forbidden_include(self):
        for source, include, header in [
            ("engine/core/a.h", "engine/plan/b.h", "engine/plan/b.h"),
            ("engine/core/a.h", "../plan/b.h", "engine/plan/b.h"),
            ("engine/backends/cuda/a.cu", "engine/backends/cpu/b.h", "engine/backends/cpu/b.h"),
            ("engine/pipeline/a.cc", "stereobp/v1/stereo.pb.h", "unused"),
            ("engine/pipeline/a.cc", "google/protobuf/message.h", "unused"),
            ("engine/matcher/a.cc", "opencv2/core.hpp", "unused"),
            ("server/main.cc", "stereobp/client.h", "client/cpp/include/stereobp/client.h"),
            ("client/cli/a.cc", "server/base/b.h", "server/base/b.h"),
            ("client/cpp/remote/a.cc", "stereobp/image.h", "engine/include/stereobp/image.h"),
            ("client/cpp/remote/a.cc", "proto/convert/b.h", "proto/convert/b.h"),
        ]:
            with self.subTest(source=source, include=include):
                result = check_tree({source: f'#include "{include}"\n', header: ""})
                self.assertEqual(result.returncode, 1)
                self.assertIn(f"{source} includes {include}", result.stderr)

    def test_rejects_a_directory_without_a_layer(self):
        self.assertIn("engine/new/a.cc is in no layer", check_tree({"engine/new/a.cc": ""}).stderr)

    def test_rejects_a_test_directory_without_a_source_directory(self):
        self.assertIn("does not mirror", check_tree({"tests/engine/gone/a_test.cc": ""}).stderr)
