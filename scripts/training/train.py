"""Trains one of the two networks and writes its weight file. scripts/train runs it."""

import argparse
from pathlib import Path

import cv2
import torch
from pairs import load_scene
from train_descriptor import train_descriptor
from train_refinement import train_refinement

# The training function and the default step count.
NETWORKS = {"descriptor": (train_descriptor, 9000), "refinement": (train_refinement, 18000)}


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="scripts/train",
        description="Trains a network on synthetic scenes and the given real ones. An interrupted run continues from "
        "OUTPUT.checkpoint.",
    )
    parser.add_argument(
        "scenes",
        nargs="+",
        metavar="DIRECTORY:SCALE",
        help="a directory with left.*, right.* and the ground truth gt.*, whose values are disparity * SCALE",
    )
    parser.add_argument("-o", "--output", type=Path, required=True, help="the weight file to write")
    parser.add_argument("--network", choices=NETWORKS, default="descriptor", help="default: descriptor")
    parser.add_argument("--steps", type=int, help="the number of training steps")
    parser.add_argument("--threads", type=int, default=1, help="the number of PyTorch threads")
    parser.add_argument("--device", type=torch.device, default="cpu", help="the PyTorch device, such as cuda")
    args = parser.parse_args()
    torch.manual_seed(1)
    torch.set_num_threads(args.threads)
    torch.set_flush_denormal(True)
    cv2.setNumThreads(1)
    real_pairs = [
        pair
        for argument in args.scenes
        for pair in load_scene(Path(argument.rpartition(":")[0]), float(argument.rpartition(":")[2]))
    ]
    args.output.open("ab").close()  # Fails before the training if the path is not writable.
    checkpoint_path = args.output.with_name(args.output.name + ".checkpoint")
    train_network, default_step_count = NETWORKS[args.network]
    args.output.write_bytes(train_network(real_pairs, args.steps or default_step_count, checkpoint_path, args.device))
    checkpoint_path.unlink()


if __name__ == "__main__":
    main()
