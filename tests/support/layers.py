"""Layers with random weights, for programs made with `Builder`."""

import math

import numpy as np


def conv(b, x, features, kernel=3, stride=1, padding=0, dilation=1, groups=1, bias=True):
    shape = (features, x.shape[1] // groups, *[kernel] * (len(x.shape) - 2))
    weight = b.constant(b.array(shape) / np.float32(math.sqrt(math.prod(shape[1:]))))
    offsets = b.constant((features,)) if bias else None
    return b.convolution(x, weight, offsets, [stride], [padding], [dilation], False, [0], groups)


def linear(b, x, features):
    return b.addmm(b.constant((features,)), x, b.constant((x.shape[-1], features)))


def batch_norm(b, x):
    channels = (x.shape[1],)
    variance = b.constant(np.abs(b.array(channels)) + np.float32(0.5))
    gain, offset, mean = (b.constant(channels) for _ in range(3))
    return b.native_batch_norm_legit_no_training(x, gain, offset, mean, variance, 0.1, 1e-5)[0]


def number(b, value):
    return b.constant(np.array(value, np.float32))


def hardswish(b, x):
    gate = b.clamp(b.clamp(b.add(x, number(b, 3)), 0, None), None, 6)
    return b.div(b.mul(x, gate), number(b, 6))
