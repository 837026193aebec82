"""Reductions, softmax and normalization on contiguous float32, on one thread, beside PyTorch's eager kernels.

    python benchmarks/reductions.py [PATTERN] [--seconds S]

"Copies" is the time as a multiple of copying the input once. Pteron's time is that of the C call, with its arguments
ready and its outputs given. PyTorch's includes its dispatch and allocation.
"""

import argparse
from collections.abc import Callable, Iterator
from fnmatch import fnmatch
from functools import partial
from typing import Any

import numpy as np
from timing import interleaved, print_header, print_mean, print_row

import pteron
from pteron.native.kernel import KernelCall
from pteron.runner import direct

EPS, ALL = 1e-5, [True] * 3
_rng = np.random.default_rng(0)


def noise(*shape: int) -> Any:
    return _rng.uniform(0.5, 1.5, shape).astype(np.float32)


def calls() -> Iterator[tuple[str, str, tuple[Any, ...]]]:
    """A label, the operator's name, and its arguments."""
    for length in (10, 49, 384, 1 << 20):
        x = noise((1 << 20) // length, length)
        for dim in (1, 0) if len(x) > 1 else (1,):
            where = f"{list(x.shape)} dim {dim}"
            yield f"sum {where}", "sum", (x, [dim])
            yield f"amax {where}", "amax", (x, [dim])
            yield f"argmax {where}", "argmax", (x, dim)
            yield f"var {where}", "var", (x, [dim])
            yield f"softmax {where}", "_softmax", (x, dim, False)
            yield f"log_softmax {where}", "_log_softmax", (x, dim, False)
        if len(x) > 1:
            affine, saved, name = (
                (noise(length), noise(length)),
                (noise(len(x), 1), noise(len(x), 1)),
                "native_layer_norm",
            )
            yield f"layer_norm {list(x.shape)}", name, (x, [length], *affine, EPS)
            name += "_backward"
            yield f"layer_norm_backward {list(x.shape)}", name, (x, noise(*x.shape), [length], *saved, *affine, ALL)
    for n, c, plane in ((16, 64, 1024), (64, 320, 49), (8192, 128, 1)):
        x, grad, where = noise(n, c, plane), noise(n, c, plane), [n, c, plane]
        weight, bias, mean, spread = (noise(c) for _ in range(4))
        for name, label, args in (
            ("native_batch_norm", "batch_norm eval", (x, weight, bias, mean, spread, False, 0.1, EPS)),
            ("native_batch_norm", "batch_norm train", (x, weight, bias, None, None, True, 0.1, EPS)),
            ("native_batch_norm_backward", "", (grad, x, weight, None, None, mean, spread, True, EPS, ALL)),
            ("native_group_norm", "", (x, weight, bias, n, c, plane, 8, EPS)),
            ("native_group_norm_backward", "", (grad, x, noise(n, 8), noise(n, 8), weight, n, c, plane, 8, ALL)),
        ):
            yield f"{label or name.removeprefix('native_')} {where}", name, args


def in_c(name: str, args: tuple[Any, ...]) -> tuple[list[Any], Callable[[], object]]:
    """The results of a call, and a function that makes it again."""
    operator, inputs, _ = direct._choose(pteron.ops._overloads()[name], args, {})
    call = KernelCall(operator, inputs, [None] * len(operator.outputs), None)
    results = call.run()
    return results, partial(call._call, preparing=False)


def main() -> None:
    import torch

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="*")
    parser.add_argument("--seconds", type=float, default=0.1)
    options = parser.parse_args()
    torch.set_num_threads(1)
    print_header("Call", "Pteron ms", "Copies", "PyTorch ms", "Speedup")
    speedups = []
    for label, name, args in calls():
        if not fnmatch(label, options.pattern):
            continue
        results, ours = in_c(name, args)
        tensors = [torch.from_numpy(arg) if isinstance(arg, np.ndarray) else arg for arg in args]
        theirs = partial(getattr(torch.ops.aten, name), *tensors)
        expected = theirs()
        for found, wanted in zip(results, expected if isinstance(expected, tuple) else [expected], strict=True):
            np.testing.assert_allclose(found, wanted.numpy(), rtol=1e-3, atol=1e-4 * abs(wanted.numpy()).max(initial=0))
        copy = partial(np.copyto, np.empty_like(args[0]), args[0])
        ms = interleaved({"ours": ours, "theirs": theirs, "copy": copy}, options.seconds)
        speedups.append(ms["theirs"] / ms["ours"])
        print_row(label, ms["ours"], ms["ours"] / ms["copy"], ms["theirs"], speedups[-1])
    print_mean("Against PyTorch", speedups)


if __name__ == "__main__":
    main()
