"""Inference over the zoo, beside ONNX Runtime and ExecuTorch with XNNPACK, in milliseconds.

    python benchmarks/zoo.py [NETWORK ...] [--threads 2] [--kernels avx2]

With several threads, the last column is Pteron's own time on one over its time on those.
"""

import argparse
from collections.abc import Sequence

import runtimes
from exports import example, exported
from timing import interleaved, print_header, print_mean, print_row

import pteron
from pteron.runner.peak import measure_peak
from pteron.runner.profile import profile

PEERS = "xnnpack", "onnxruntime"
REST_SECONDS = 0.03


def share_of_peak(program: pteron.Program, inputs: Sequence[object], kernels: str) -> float | None:
    """As `pteron bench` gives it."""
    events = profile(program._engine("forward"), program._model.methods["forward"], inputs, repeats=30)
    return measure_peak(kernels).share_of(events)


def measure(name: str, args: argparse.Namespace) -> float:
    inputs, alone = example(name)[0], pteron.load(exported(name, "pte"), kernels=args.kernels)
    runs = {"alone": lambda: alone.run(*inputs)[0]}
    if args.threads > 1:
        runs["threaded"] = runtimes.in_pteron(name, threads=args.threads, kernels=args.kernels)
    if "xnnpack" not in args.skip:
        runs["xnnpack"] = runtimes.in_executorch(name, "xnnpack.pte", args.threads)
    if "onnxruntime" not in args.skip:
        runs["onnxruntime"] = runtimes.in_onnxruntime(name, args.threads)
    runtimes.check(name, runs)
    times = interleaved(runs, args.seconds, rest=REST_SECONDS if args.threads > 1 else 0)
    ours = times.get("threaded", times["alone"])
    speedup = min(times[peer] for peer in PEERS if peer in times) / ours
    last = f"{times['alone'] / ours:.2f}" if args.threads > 1 else f"{share_of_peak(alone, inputs, args.kernels):.0%}"
    print_row(name, ours, *map(times.get, PEERS), f"{speedup:.2f}", last)
    return speedup


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("networks", nargs="*")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--kernels", default="auto", help="Pteron's table; the peers use the best that they have")
    parser.add_argument("--skip", nargs=1, default=[], choices=PEERS)
    parser.add_argument("--seconds", type=float, default=1.0, help="for each runtime on each network")
    args = parser.parse_args()
    if not args.networks:
        import zoo_networks

        args.networks = list(zoo_networks.NETWORKS)
    last = "Gain" if args.threads > 1 else "Share of peak"
    print_header("Network", "Pteron, ms", "XNNPACK, ms", "ONNX Runtime, ms", "Faster peer / Pteron", last)
    print_mean("pteron", [measure(name, args) for name in args.networks])


if __name__ == "__main__":
    main()
