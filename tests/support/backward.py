"""Training programs with no PyTorch. Each layer writes its gradient out in small calls, as the exporter does.

net = Network()
scores = net.linear(net.relu(net.linear(net.input((4, 6)), 8)), 3)
program = net.finish(net.cross_entropy(scores))
"""

import math

import numpy as np

from .programs import Builder


class Network:
    """A chain of layers. Parameters are named `0.weight`, `0.bias`, `1.weight` and so on."""

    def __init__(self, seed=0):
        self.b = Builder(seed)
        self.input = self.b.input
        self.steps, self.gradients, self.layers = [], {}, 0
        self.seed = None  # makes the gradient of the last layer's output

    def finish(self, *outputs):
        """The bytes of the program. The first output is the loss."""
        grad = self.seed()
        for step in reversed(self.steps):
            grad = step(grad)
        self.outputs = outputs
        return self.b.pte(*outputs, gradients=self.gradients)

    def parameters(self, weight_shape, bias_shape):
        scale = np.float32(math.prod(weight_shape[1:]) ** -0.5)
        weight = self.b.state(self.b.array(weight_shape) * scale, name=f"{self.layers}.weight")
        bias = self.b.state(bias_shape, name=f"{self.layers}.bias")
        self.gradients |= {weight: None, bias: None}
        self.layers += 1
        return weight, bias

    def number(self, value):
        return self.b.constant(np.float32(value))

    def sum(self, x, dims, keepdim=False):
        return self.b.call("aten::sum.IntList_out", x, dims, keepdim)

    def where(self, *operands):
        return self.b.call("aten::where.self_out", *operands)

    def test(self, relation, x, number):
        return self.b.call(f"aten::{relation}.Scalar_out", x, number)

    def product(self, first, *factors):
        for factor in factors:
            first = self.b.mul(first, self.number(factor) if isinstance(factor, int | float) else factor)
        return first

    def plus_one(self, x):
        return self.b.add(x, self.number(1))

    def one_minus(self, x):
        return self.b.sub(self.number(1), x)

    def _layer(self, y, step):
        self.steps.append(step)
        return y

    def _activation(self, y, slope):
        return self._layer(y, lambda grad: self.b.mul(grad, slope()))

    def flatten(self, x):
        return self._layer(self.b.view(x, (x.shape[0], -1)), lambda grad: self.b.view(grad, x.shape))

    def linear(self, x, features):
        b, (weight, bias) = self.b, self.parameters((features, x.shape[1]), (features,))
        transposed = b.permute_copy(weight, [1, 0])

        def step(grad):
            grad_x = b.mm(grad, b.permute_copy(transposed, [1, 0]))
            product = b.mm(b.permute_copy(grad, [1, 0]), x)
            self.gradients[weight] = b.permute_copy(b.permute_copy(product, [1, 0]), [1, 0])
            self.gradients[bias] = b.view_copy(self.sum(grad, [0], True), [features])
            return grad_x

        return self._layer(b.addmm(bias, x, transposed), step)

    def convolution(self, x, channels, size=3):
        weight, bias = self.parameters((channels, x.shape[1], size, size), (channels,))
        options = [1, 1], [size // 2] * 2, [1, 1], False, [0, 0], 1

        def step(grad):
            results = self.b.convolution_backward(grad, x, weight, [channels], *options, [True] * 3)
            grad_x, self.gradients[weight], self.gradients[bias] = results
            return grad_x

        return self._layer(self.b.convolution(x, weight, bias, *options), step)

    def max_pool(self, x, size=2, stride=2, padding=0, ceil_mode=False):
        windows = [size] * 2, [stride] * 2, [padding] * 2, [1, 1], ceil_mode
        y, indices = self.b.call("aten::max_pool2d_with_indices.out", x, *windows)
        backward = "aten::max_pool2d_with_indices_backward.grad_input"
        return self._layer(y, lambda grad: self.b.call(backward, grad, x, *windows, indices))

    def avg_pool(self, x):
        windows = [2, 2], [2, 2], [0, 0], False, True, None
        y = self.b.call("aten::avg_pool2d.out", x, *windows)
        return self._layer(y, lambda grad: self.b.call("aten::avg_pool2d_backward.grad_input", grad, x, *windows))

    def relu(self, x):
        y = self.b.relu(x)
        saved = self.b.alias_copy(y)
        return self._layer(y, lambda grad: self.where(self.test("le", saved, 0), self.number(0), grad))

    def relu6(self, x):
        def step(grad):
            outside = self.b.call("aten::bitwise_or.Tensor_out", self.test("le", x, 0.0), self.test("ge", x, 6.0))
            return self.where(outside, self.number(0), grad)

        return self._layer(self.b.hardtanh(x, 0.0, 6.0), step)

    def sigmoid(self, x):
        y = self.b.sigmoid(x)
        return self._activation(y, lambda: self.product(y, self.one_minus(y)))

    def tanh(self, x):
        y = self.b.tanh(x)
        return self._activation(y, lambda: self.one_minus(self.product(y, y)))

    def silu(self, x):
        def slope():
            gate = self.b.sigmoid(x)
            return self.product(gate, self.plus_one(self.product(x, self.b.sub(self.b.full_like(x, 1), gate))))

        return self._activation(self.product(x, self.b.sigmoid(x)), slope)

    def gelu(self, x):
        def slope():
            below = self.product(self.plus_one(self.b.erf(self.product(x, 0.5**0.5))), 0.5)
            bell = self.product(self.b.exp(self.product(x, x, -0.5)), (2 * math.pi) ** -0.5)
            return self.b.add(below, self.product(x, bell))

        return self._activation(self.b.gelu(x), slope)

    def gelu_tanh(self, x):
        def slope():
            scale = (2 / math.pi) ** 0.5
            tanh = self.b.tanh(self.product(self.b.add(x, self.product(x, x, x, 0.044715)), scale))
            inner = self.product(self.plus_one(self.product(x, x, 0.134145)), scale)
            right = self.product(x, 0.5, self.one_minus(self.product(tanh, tanh)), inner)
            return self.b.add(self.product(self.plus_one(tanh), 0.5), right)

        return self._activation(self.b.gelu(x, approximate="tanh"), slope)

    def dropout(self, x, p=0.5):
        y, mask = self.b.native_dropout(x, p, True)
        return self._activation(y, lambda: self.product(mask, 1 / (1 - p)))

    def layer_norm(self, x):
        b, size, last = self.b, x.shape[-1], [len(x.shape) - 1]
        weight, bias = self.parameters((size,), (size,))
        y, mean, rstd = b.native_layer_norm(x, [size], weight, bias, 1e-5)

        def step(grad):
            normalized, scaled = b.mul(b.sub(x, mean), rstd), b.mul(grad, weight)
            inner = b.sub(self.product(scaled, size), self.sum(scaled, last, True))
            inner = b.sub(inner, b.mul(normalized, self.sum(b.mul(scaled, normalized), last, True)))
            grad_x = b.mul(b.div(rstd, self.number(size)), inner)
            self.gradients[weight] = self.sum(b.mul(grad, normalized), list(range(*last)))
            self.gradients[bias] = self.sum(grad, list(range(*last)))
            return grad_x

        return self._layer(y, step)

    def batch_norm(self, x):
        b, channels, dims = self.b, x.shape[1], [0, *range(2, len(x.shape))]
        weight, bias = self.parameters((channels,), (channels,))
        self.running = [b.state(np.full(channels, first, np.float32)) for first in (0, 1)]
        y, mean, rstd = b.call("aten::_native_batch_norm_legit.out", x, weight, bias, *self.running, True, 0.1, 1e-5)

        def spread(values):
            return b.view(values, (1, channels, *[1] * (len(x.shape) - 2)))

        def step(grad):
            centered, share = b.sub(x, spread(mean)), channels / math.prod(x.shape)
            total, projection = self.sum(grad, dims), self.sum(b.mul(grad, centered), dims)
            slopes = spread(self.product(projection, share, b.mul(rstd, rstd)))
            inner = b.sub(b.sub(grad, b.mul(centered, slopes)), spread(self.product(total, share)))
            grad_x = b.mul(inner, spread(b.mul(rstd, weight)))
            self.gradients |= {weight: b.mul(projection, rstd), bias: total}
            return grad_x

        return self._layer(y, step)

    def group_norm(self, x, groups=2):
        b, (batch, channels), area = self.b, x.shape[:2], math.prod(x.shape[2:])
        weight, bias = self.parameters((channels,), (channels,))
        y, mean, rstd = b.native_group_norm(x, weight, bias, batch, channels, area, groups, 1e-5)
        grouped, share = (batch, groups, channels // groups), groups / (channels * area)

        def column(values):
            return b.unsqueeze_copy(values, -1)

        def step(grad):
            products, sums = (self.sum(b.view(each, (batch, channels, area)), [2]) for each in (b.mul(grad, x), grad))
            weighted = (b.view(b.mul(each, b.unsqueeze_copy(weight, 0)), grouped) for each in (products, sums))
            product, total = (self.sum(each, [2]) for each in weighted)
            scales = b.mul(column(rstd), b.view(weight, (1, *grouped[1:])))
            slopes = self.product(b.sub(b.mul(total, mean), product), rstd, rstd, rstd, share)
            shifts = b.sub(b.mul(b.neg(slopes), mean), self.product(total, rstd, share))
            terms = b.mul(b.view(grad, (*grouped, area)), column(scales))
            terms = b.add(terms, b.mul(b.view(x, (*grouped, area)), column(column(slopes))))
            grad_x = b.view(b.add(terms, column(column(shifts))), x.shape)
            centered = b.sub(b.view(products, grouped), b.mul(b.view(sums, grouped), column(mean)))
            self.gradients[weight] = b.view_copy(self.sum(b.mul(centered, column(rstd)), [0]), [channels])
            self.gradients[bias] = self.sum(sums, [0])
            return grad_x

        return self._layer(y, step)

    def cross_entropy(self, scores, mean=True, ignored=-100):
        b = self.b
        labels, zero = b.input(b.rng.integers(0, scores.shape[1], scores.shape[0])), b.constant(np.int64(0))
        logs, counts = b.call("aten::_log_softmax.out", scores, 1, False), self.test("ne", labels, ignored)
        picked = b.gather(logs, 1, b.unsqueeze_copy(self.where(counts, labels, zero), 1))
        picked = b.call("aten::squeeze_copy.dims_out", picked, [1])
        loss = self.sum(self.where(counts, b.neg(picked), self.number(0)), [])
        count = b.call("dim_order_ops::_to_dim_order_copy.out", self.sum(counts, []), out_dtype=np.float32)

        def seed():
            one, column = b.full_like(loss, 1), b.unsqueeze_copy(labels, 1)
            rows = self.test("ne", column, ignored)
            one_hot = b.call("aten::scatter.value_out", b.full_like(logs, 0), 1, self.where(rows, column, zero), -1.0)
            spread = b.mul(one_hot, self.where(rows, b.div(one, count) if mean else one, self.number(0)))
            return b.sub(spread, b.mul(b.exp(logs), self.sum(spread, [1], True)))

        self.seed = seed
        return b.div(loss, count) if mean else loss

    def squared_error(self, y, target=None):
        error = self.b.sub(y, target or self.b.input(y.shape))
        self.seed = lambda: self.product(error, 2)
        return self.sum(self.product(error, error), [])


def digit_network(batch, seed=0):
    """The digit classifier of the demo, and its scores."""
    net = Network(seed)
    x = net.input((batch, 1, 28, 28))
    for channels in 8, 16:
        x = net.max_pool(net.relu(net.convolution(x, channels)))
    return net, net.linear(net.flatten(x), 10)


def random_network(seed):
    """Convolutions, then linear layers, with all that can stand between them. Returns it with its loss."""
    net = Network(seed)
    rng = np.random.default_rng(seed)

    def maybe(x, *layers):
        layer = rng.choice([*layers, None])
        return layer(x) if layer else x

    activations = net.relu, net.relu, net.relu6, net.sigmoid, net.tanh, net.silu, net.gelu, net.gelu_tanh
    x = net.input((int(rng.integers(2, 6)), 2, int(rng.integers(8, 14)), 9))
    for _ in range(rng.integers(0, 3)):
        x = maybe(net.convolution(x, 4), net.batch_norm, net.group_norm, None)
        x = maybe(maybe(x, *activations), net.max_pool, net.avg_pool, lambda x: net.max_pool(x, 3, 2, 1, True))
    x = net.flatten(x)
    for _ in range(rng.integers(0, 3)):
        x = maybe(maybe(net.linear(x, 7), net.layer_norm), *activations)
    scores = net.linear(x, 3)
    return net, net.squared_error(scores) if seed % 4 == 3 else net.cross_entropy(scores, mean=seed % 4 > 0)
