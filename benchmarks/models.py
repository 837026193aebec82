"""Optimized programs beside ExecuTorch, ExecuTorch + XNNPACK, ONNX Runtime and PyTorch, in milliseconds.

python benchmarks/models.py [NETWORK ...] [--skip executorch xnnpack ...]
"""

import argparse
from collections import defaultdict
from collections.abc import Callable
from functools import partial

import runtimes
from exports import TRAINING
from timing import interleaved, print_header, print_mean, print_row

NAMES = "autoencoder", "ds_cnn", "resnet8", "mobilenet_v1", "mobilenet_v2", "resnet18", "minilm", TRAINING
OURS = "pteron", "avx2"
PEERS = "executorch", "xnnpack", "onnxruntime", "pytorch"


def rivals(name: str) -> dict[str, Callable[[], runtimes.Run]]:
    makers = {
        "pteron": partial(runtimes.in_pteron, name),
        "avx2": partial(runtimes.in_pteron, name, kernels="avx2"),
        "executorch": partial(runtimes.in_executorch, name),
    }
    if name == TRAINING:
        return {**makers, "pytorch": runtimes.training_in_pytorch}
    xnnpack = partial(runtimes.in_executorch, name, "xnnpack.pte")
    return {**makers, "xnnpack": xnnpack, "onnxruntime": partial(runtimes.in_onnxruntime, name)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", nargs="*", default=NAMES)
    parser.add_argument("--skip", nargs="+", default=[], choices=OURS + PEERS)
    parser.add_argument("--seconds", type=float, default=1.0, help="for each runtime on each network")
    args = parser.parse_args()
    ours, peers = ([label for label in group if label not in args.skip] for group in (OURS, PEERS))
    speedups: dict[str, list[float]] = defaultdict(list)
    print_header("network", *ours, *peers, *(f"fastest peer / {label}" for label in ours))
    for name in args.networks:
        runs = {label: make() for label, make in rivals(name).items() if label not in args.skip}
        runtimes.check(name, runs)
        times = interleaved(runs, args.seconds)
        best = min(times[label] for label in peers if label in times)
        print_row(name, *map(times.get, ours + peers), *(best / times[label] for label in ours))
        if name != TRAINING:
            for label in ours:
                speedups[label].append(best / times[label])
    for label, ratios in speedups.items():
        print_mean(f"{label}, inference", ratios)


if __name__ == "__main__":
    main()
