"""Every edge of the fused layers' tiles: on this CPU's tables, and on NEON under QEMU."""

import subprocess
from pathlib import Path

import numpy as np
import pytest

import pteron
from pteron.firmware.tools import find_tool
from pteron.formats.panels import LAYOUT, pack
from pteron.native.library import micro_tables
from support.programs import Builder
from support.toolchains import skipping_without_tools

ROOT = Path(__file__).parents[2]
CHANNELS_LAST = (0, 2, 3, 1)


@pytest.mark.parametrize("channels", [7, 8, 13, 16, 25, 42, 48, 64, 115])
def test_tiles_are_exact(channels):
    """The numbers are small integers, so that sums are exact in any order."""
    b = Builder()

    def integers(*shape):
        return b.rng.integers(-4, 5, shape).astype(np.float32)

    x, bias = b.input(integers(1, channels, 3, 17), order=CHANNELS_LAST, dynamic=True), b.constant(integers(channels))
    windows = [[3, 3], [1, 1], [1, 1, 1, 1], [1, 1]]
    outputs = [
        b.fused_max_pool(x, *windows, order=CHANNELS_LAST),
        b.fused_avg_pool(x, *windows[:3], 8, order=CHANNELS_LAST),
    ]
    for groups in 1, channels:
        weight = b.constant(pack(integers(1, 9 * channels // groups, channels), 64))
        layer = [x, weight, bias, x, channels, LAYOUT, 64, *windows, groups, -50.0, 60.0]
        outputs.append(b.fused_convolution(*layer, order=CHANNELS_LAST))
    program = b.pte(*outputs)
    reference, *others = (pteron.load(program, optimize=False, kernels=k) for k in ("reference", *micro_tables()))
    for width in range(1, 18):
        image = integers(1, channels, 3, width)
        expected = reference.run(image)
        for other in others:
            np.testing.assert_array_equal(other.run(image), expected)


@pytest.mark.parametrize(("depth", "channels"), [(16, 1), (8, 1), (4, 2), (8, 3), (4, 4), (6, 4), (6, 7), (8, 8)])
def test_tiles_for_few_channels_are_exact(depth, channels):
    b = Builder()

    def integers(*shape):
        return b.rng.integers(-4, 5, shape).astype(np.float32)

    x = b.input(integers(1, 2 * depth, 4, 13), order=CHANNELS_LAST)
    residual = b.input(integers(1, 2 * channels, 4, 13), order=CHANNELS_LAST)
    weight, bias = b.constant(pack(integers(2, 9 * depth, channels), 64)), b.constant(integers(2 * channels))
    layer = [x, weight, bias, residual, 2 * channels, LAYOUT, 64, [3, 3], [1, 1], [1] * 4, [1, 1], 2, -50.0, 60.0]
    program = b.pte(b.fused_convolution(*layer, order=CHANNELS_LAST))
    reference, *others = (pteron.load(program, optimize=False, kernels=k) for k in ("reference", *micro_tables()))
    for other in others:
        np.testing.assert_array_equal(other.run(*b.sample_inputs()), reference.run(*b.sample_inputs()))


def test_neon_agrees_with_its_scalar_twin(tmp_path):
    with skipping_without_tools():
        compiler = find_tool(["aarch64-linux-gnu-gcc"], "gcc-aarch64-linux-gnu libc6-dev-arm64-cross")
        emulator = find_tool(["qemu-aarch64"], "qemu-user")
    sources = [
        ROOT / "tests/kernels/region_sweep.c",
        *(ROOT / f"kernels/micro/{x}/region.c" for x in ("neon", "scalar")),
        ROOT / "kernels/micro/neon/half_floats.c",
    ]
    includes = [f"-I{ROOT / folder / 'include'}" for folder in ("runtime", "kernels")]
    subprocess.run([compiler, "-static", "-std=c11", "-O1", *includes, *sources, "-o", tmp_path / "sweep"], check=True)
    sweep = subprocess.run([emulator, tmp_path / "sweep"], capture_output=True, text=True)
    assert sweep.returncode == 0, sweep.stdout
