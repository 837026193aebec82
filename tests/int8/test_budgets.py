"""Networks with the shapes of MLPerf Tiny keep to their RAM, and every processor gives this machine's bytes."""

import numpy as np
import pytest

import pteron
from pteron.firmware import Image, Invocation, Library
from support.quantized import QuantizedBuilder
from support.toolchains import need_board


def _unit(b, x, outputs, kernel=3, stride=1, groups=1):
    return b.rounded(b.relu(b.conv(x, outputs, kernel, stride, (kernel - 1) // 2, groups=groups)))


def _separable(b, x, outputs, stride=1):
    return _unit(b, _unit(b, x, x.shape[1], 3, stride, x.shape[1]), outputs, 1)


def _head(b, x, classes):
    return b.rounded(b.dense(b.rounded(b.mean(x, [2, 3])), classes))


def ds_cnn(b):
    x = b.convolution(
        b.given((1, 1, 49, 10)), b.weights((64, 1, 10, 4)), None, [2, 2], [5, 1], [1, 1], False, [0, 0], 1
    )
    x = b.rounded(b.relu(x))
    for _ in range(4):
        x = _separable(b, x, 64)
    return _head(b, x, 12)


def resnet8(b):
    x = _unit(b, b.given((1, 3, 32, 32)), 16)
    for width, stride in (16, 1), (32, 2), (64, 2):
        main = b.rounded(b.conv(_unit(b, x, width, 3, stride), width, padding=1))
        x = b.rounded(b.relu(b.add(main, x if stride == 1 else b.rounded(b.conv(x, width, 1, stride)))))
    return _head(b, x, 10)


def mobilenet_v1(b):
    x = _unit(b, b.given((1, 3, 96, 96)), 8, 3, 2)
    for width, stride in (16, 1), (32, 2), (32, 1), (64, 2), (64, 1), (128, 2), *[(128, 1)] * 5, (256, 2), (256, 1):
        x = _separable(b, x, width, stride)
    return _head(b, x, 2)


def autoencoder(b):
    x = b.given((1, 640))
    for width in *[128] * 4, 8, *[128] * 4:
        x = b.rounded(b.relu(b.dense(x, width)))
    return b.rounded(b.dense(x, 640))


@pytest.mark.parametrize(
    ("network", "ram"), [(ds_cnn, 14_000), (resnet8, 40_000), (mobilenet_v1, 60_000), (autoencoder, 2_000)]
)
def test_ram_and_flash(network, ram):
    b = QuantizedBuilder()
    stock = b.pte(network(b))
    for target in "dsp", "helium", "scalar":
        library = Library(pteron.optimize(stock, target=target, int8_io=True))
        assert library.ram_bytes(["forward"]) <= ram
        assert library.model_bytes <= 1.15 * len(stock)


def test_the_code_of_ds_cnn_on_a_cortex_m4(tmp_path):
    board, b = need_board("mps2-an386"), QuantizedBuilder()
    library = Library(pteron.optimize(b.pte(ds_cnn(b)), target=board.target, int8_io=True))
    assert Image(library, board, tmp_path, [Invocation([np.zeros((1, 1, 49, 10), np.int8)])]).code_bytes <= 28_000


@pytest.mark.parametrize("name", ["microbit", "mps2-an386", "mps3-an547"])
def test_every_light_operator_gives_the_same_bytes(name, tmp_path):
    board, b = need_board(name), QuantizedBuilder()
    x = _unit(b, b.given((1, 3, 12, 10)), 12)
    x = b.rounded(b.max_pool2d_with_indices(x, [2, 2], [2, 2], [0, 0], [1, 1])[0], like=x)
    gate = b.rounded(b.sigmoid(b.rounded(b.mean(x, [2, 3], True))))
    x = b.rounded(b.sub(b.rounded(b.mul(x, gate)), b.rounded(b.tanh(x))))
    program, inputs = b.pte(b.softmax(x, 1, False)), b.sample_inputs()
    library = Library(pteron.optimize(program, target=board.target))
    (call,) = Image(library, board, tmp_path, [Invocation(inputs)]).run().calls
    np.testing.assert_array_equal(call.outputs[0], pteron.load(program).run(*inputs)[0])
