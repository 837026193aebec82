"""Small whole programs with every feature of the format, as exported and optimized, for tests to damage."""

from collections.abc import Iterator
from typing import NamedTuple

import pteron
from pteron import formats
from support import layers
from support.backward import Network
from support.programs import Builder
from support.quantized import QuantizedBuilder
from support.random_graphs import RandomGraph


class Sample(NamedTuple):
    program: bytes
    inputs: list
    data: bytes | None = None
    trains: bool = False


def _graphs():
    """Control flow, dynamic shapes and state, in each combination."""
    for seed in range(8):
        graph = RandomGraph(seed, steps=8)
        yield Sample(graph.builder.pte(*graph.outputs), graph.calls[0])


def _layers():
    b = Builder()
    x = b.relu(layers.batch_norm(b, layers.conv(b, b.input((1, 3, 8, 8)), 8, padding=1)))
    x = layers.hardswish(b, layers.conv(b, layers.conv(b, x, 8, padding=1, groups=8), 4, kernel=1))
    x = b.max_pool2d_with_indices(x, [2, 2], [2, 2], [0, 0], [1, 1])[0]
    return Sample(b.pte(b.gelu(layers.linear(b, b.view(x, [1, 64]), 5))), b.sample_inputs())


def _int8():
    b = QuantizedBuilder()
    x = b.rounded(b.conv(b.given((1, 3, 6, 6)), 4, padding=1))
    x = b.rounded(b.add(x, b.rounded(b.conv(x, 4, padding=1, groups=4))))
    x = b.rounded(b.avg_pool2d(x, [2, 2], [2, 2], [0, 0]))
    return Sample(b.pte(b.rounded(b.dense(b.rounded(b.view_copy(x, [1, 36]), like=x), 5))), b.sample_inputs())


def _external():
    b = Builder()
    weight, total = b.constant((3, 4), order=(1, 0)), b.state((2, 4), name="total")
    weight.name, weight.external, total.external = "weight", True, True
    b.copy_inplace(total, b.addmm(total, b.input((2, 3)), weight))
    return Sample(b.pte(total), b.sample_inputs(), formats.write_data({"weight": weight, "total": total}))


def _supplied():
    """The caller gives the memory of the input and the output, and a number."""
    b = Builder()
    x = b.input((2, 3), dynamic=True)
    y = b.call("aten::add.Scalar_out", x, b.input(2))
    x.supplied = y.supplied = True
    return Sample(b.pte(y, "text"), b.sample_inputs())


def _training():
    dense = Network()
    loss = dense.squared_error(dense.linear(dense.tanh(dense.linear(dense.input((2, 3)), 4)), 2))
    yield Sample(dense.finish(loss), dense.b.sample_inputs(), trains=True)
    net = Network()
    x = net.max_pool(net.relu(net.batch_norm(net.convolution(net.input((2, 1, 6, 6)), 2))))
    yield Sample(net.finish(net.cross_entropy(net.linear(net.flatten(x), 3))), net.b.sample_inputs(), trains=True)


def whole_programs() -> Iterator[Sample]:
    yield _external()
    for sample in *_graphs(), _supplied():
        yield sample
        yield sample._replace(program=pteron.optimize(sample.program))
    for sample in _layers(), _int8():
        yield sample
        for target in "scalar", "dsp", "helium", "avx2":
            yield sample._replace(program=pteron.optimize(sample.program, target=target))
    for sample in _training():
        yield sample
        for early in False, True:
            yield sample._replace(program=pteron.optimize(sample.program, early_updates=early))
