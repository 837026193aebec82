"""Recurrent layers and streaming state, written out as the stock exporter writes them."""

import numpy as np


def _weight(b, *shape):
    return b.constant(b.array(shape) * np.float32(0.8 / np.sqrt(shape[0])))


def _lstm_step(b, given, held, hidden, cell):
    admit, forget, candidate, output = b.split_with_sizes_copy(b.add(held, given), [hidden.shape[1]] * 4, 1)
    cell = b.add(b.mul(b.sigmoid(forget), cell), b.mul(b.sigmoid(admit), b.tanh(candidate)))
    return b.mul(b.sigmoid(output), b.tanh(cell)), cell


def _gru_step(b, given, held, hidden, cell):
    given, held = (b.split_with_sizes_copy(sums, [hidden.shape[1]] * 3, 1) for sums in (given, held))
    reset, update = (b.sigmoid(b.add(held[gate], given[gate])) for gate in (0, 1))
    candidate = b.tanh(b.add(given[2], b.mul(held[2], reset)))
    return b.add(b.mul(b.sub(hidden, candidate), update), candidate), None


def unrolled(b, kind, x, units, hidden=None, cell=None, reverse=False, bias=True):
    """A layer over [steps, batch, inputs]. It gives the outputs, the last hidden state and the last cell."""
    (steps, batch, inputs), channels = x.shape, units * (4 if kind == "lstm" else 3)
    zeros = b.constant(np.zeros((batch, units), np.float32))
    hidden, cell, outputs = hidden or zeros, cell or zeros, {}
    weights, biases = [_weight(b, terms, channels) for terms in (inputs, units)], [_weight(b, channels) for _ in "ih"]

    def project(rows, side):
        return b.addmm(biases[side], rows, weights[side]) if bias else b.mm(rows, weights[side])

    given = b.view_copy(project(b.view_copy(x, [steps * batch, inputs]), 0), [steps, batch, channels])
    step = _lstm_step if kind == "lstm" else _gru_step
    for time in range(steps)[:: -1 if reverse else 1]:
        hidden, cell = step(b, b.select_copy_int(given, 0, time), project(hidden, 1), hidden, cell)
        outputs[time] = b.unsqueeze_copy(hidden, 0)
    return b.cat([outputs[time] for time in range(steps)], 0), hidden, cell


def convolved(b, window, features, groups=1):
    """A causal convolution of a window of [1, channels, time], with three taps."""
    weight = b.constant(b.array((features, window.shape[1] // groups, 3)) * np.float32(0.3))
    dilation = [(window.shape[2] - 1) // 2]
    return b.relu(b.convolution(window, weight, _weight(b, features), [1], [0], dilation, False, [0], groups))
