"""Times the Python package against direct gRPC calls. Usage: python_overhead.py ADDRESS LEFT RIGHT [PRESET]

A direct call sends a prebuilt message and does not convert the response to an array. The variants are interleaved.
"""

import statistics
import sys
import time

import cv2
import grpc
import stereobp
from stereobp._connection import CHANNEL_OPTIONS
from stereobp.v1 import stereo_pb2

ROUND_COUNT = 30
FRAME_COUNT = 8
SERVICE = "/stereobp.v1.StereoService/"
SERIALIZERS = (stereo_pb2.MatchRequest.SerializeToString, stereo_pb2.MatchResponse.FromString)

address, *paths = sys.argv[1:4]
params = {"preset": "".join(sys.argv[4:]), "num_disparities": 128}
left, right = (cv2.imread(path, cv2.IMREAD_GRAYSCALE) for path in paths)


def make_request(disparity_format):
    image_fields = {"width": left.shape[1], "height": left.shape[0], "format": "PIXEL_FORMAT_MONO8"}
    views = {"left": {**image_fields, "data": left.tobytes()}, "right": {**image_fields, "data": right.tobytes()}}
    return stereo_pb2.MatchRequest(**views, params=params, outputs={"disparity_format": disparity_format})


client = stereobp.Client(address)
channel = grpc.insecure_channel(address, list(CHANNEL_OPTIONS.items()))
match = channel.unary_unary(SERVICE + "Match", *SERIALIZERS)
stream = channel.stream_stream(SERVICE + "MatchStream", *SERIALIZERS)
float_request, fixed_request = make_request("PIXEL_FORMAT_FLOAT32"), make_request("PIXEL_FORMAT_FIXED16")
for title, variants in {
    "unary": {
        "package": lambda: (client.match(left, right, **params).disparity for _ in range(FRAME_COUNT)),
        "direct, float32": lambda: (match(float_request) for _ in range(FRAME_COUNT)),
        "direct, fixed16": lambda: (match(fixed_request) for _ in range(FRAME_COUNT)),
    },
    "stream": {
        "package": lambda: (result.disparity for result in client.stream([(left, right)] * FRAME_COUNT, **params)),
        "direct, float32": lambda: stream(iter([float_request] * FRAME_COUNT)),
        "direct, fixed16": lambda: stream(iter([fixed_request] * FRAME_COUNT)),
    },
}.items():
    times_ms = {name: [] for name in variants}
    for _ in range(ROUND_COUNT):
        for name, run_variant in variants.items():
            start = time.perf_counter()
            count = sum(1 for _ in run_variant())
            times_ms[name].append(1000 * (time.perf_counter() - start) / count)
    package_ms = statistics.median(times_ms.pop("package"))
    print(f"{title}: package {package_ms:.2f} ms per frame")
    for name, times in times_ms.items():
        print(f"  {name}: {statistics.median(times):.2f} ms, overhead {package_ms / statistics.median(times) - 1:+.1%}")
