"""Winograd's method must keep what the plain sums keep: zeros, counts, and each value within its own windows."""

import numpy as np
import pytest

import pteron
from pteron import compiler, formats
from pteron.compiler.tile import winograd
from support.programs import Builder, operators

DEPTH, FEATURES = 24, 33  # the last panel is narrow
SHAPE = (2, DEPTH, 22, 21)


def normal(shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


def plain_sums(image, weight):
    padded = np.pad(image.astype(np.float64), [(0, 0), (0, 0), (1, 1), (1, 1)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (2, 3))
    return np.einsum("nchwij,ocij->nohw", windows, weight.astype(np.float64), optimize=True)


def optimized(weight):
    b = Builder()
    y = b.convolution(b.input(SHAPE), b.constant(weight), None, [1], [1], [1], False, [0], 1)
    return compiler.optimize(formats.read(b.pte(y)), compiler.Options(target="avx2"), within_plan=False)


def random_weight():
    return normal((FEATURES, DEPTH, 3, 3), seed=1)


def store_nothing(monkeypatch):
    monkeypatch.setattr(winograd, "_STORED_SHARE", 0)
    monkeypatch.setattr(winograd, "_STORED_BYTES", 0)


WAYS = [("auto", True), ("portable", True), ("reference", True), ("auto", False), ("portable", False)]


@pytest.fixture(params=[(tile, *way) for tile in (2, 4) for way in WAYS], ids=str)
def convolve(request, monkeypatch):
    """Run by Winograd's method whatever the weights, as a file from an earlier release does."""
    tile, kernels, is_stored = request.param
    if not is_stored:
        store_nothing(monkeypatch)
    monkeypatch.setattr(winograd, "_is_safe", lambda *_: True)
    monkeypatch.setattr(winograd, "_cost", lambda _shape, _depth, size, is_stored: 0 if size == tile else 1)

    def run(image, weight):
        model = optimized(weight)
        assert ("winograd_convolution" if is_stored else "winograd_activated") in operators(model)
        return pteron.load(formats.write(model), optimize=False, kernels=kernels).run(image)[0]

    return run


def sparse_image():
    return normal(SHAPE) * (normal(SHAPE, seed=2) > 2.6)


def image_with_a_hole():
    image = normal(SHAPE)
    image[:, :, 3:14, 6:13] = 0
    return image


def image_with(value, where):
    image = normal(SHAPE)
    image[where] = value
    return image


IMAGES = {
    "sparse": sparse_image(),
    "hole": image_with_a_hole(),
    "large pixel": image_with(1e3, np.s_[:, :, 9, 10]),
    "large element": image_with(3e4, np.s_[1, 5, 12, 7]),
    "large half": image_with(-1e9, np.s_[..., 11:]),
    "nearly overflows": image_with(3e36, np.s_[0, 0, 5, 6]),
}


@pytest.mark.parametrize("name", IMAGES)
def test_the_error_follows_the_terms_of_each_window(convolve, name):
    image, weight = IMAGES[name], random_weight()
    error = np.abs(convolve(image, weight) - plain_sums(image, weight))
    window = plain_sums(np.abs(image), np.ones_like(weight))
    assert (error <= 3e-5 * window).all()


def test_counts_are_exact(convolve):
    image, weight = np.rint(normal(SHAPE) * 300), np.rint(random_weight() * 3)
    np.testing.assert_array_equal(convolve(image, weight), plain_sums(image, weight))


def test_a_zero_in_one_channel_is_exact(convolve):
    image, weight = image_with(0, np.s_[:, 0, 3:14, 6:13]), random_weight()
    weight[4, 1:] = 0
    np.testing.assert_array_equal(convolve(image, weight) == 0, plain_sums(image, weight) == 0)


def weight_with(value, where):
    weight = random_weight()
    weight[where] = value
    return weight


UNSAFE = {
    "one channel counts": weight_with(1, np.s_[3]),
    "integers": np.rint(random_weight() * 100) / 64,
    "one large weight": weight_with(1e3, np.s_[2, 3, 0, 1]),
    "an output that reads few inputs": weight_with(0, np.s_[5, 2:]),
    "an input that few outputs read": weight_with(0, np.s_[2:, 5]),
    "differences of channels": random_weight() - random_weight().mean(axis=1, keepdims=True),
    "not finite": weight_with(np.nan, np.s_[0, 0, 0, 0]),
}
SAFE = {
    "random": random_weight(),
    "a dead output": weight_with(0, np.s_[7]),
    "a dead input": weight_with(0, np.s_[:, 7]),
    "outputs of all scales": random_weight() * np.geomspace(1e-9, 1e9, FEATURES, dtype=np.float32).reshape(-1, 1, 1, 1),
}


@pytest.mark.parametrize("name", [*UNSAFE, *SAFE])
def test_weights_that_would_hide_the_error_keep_the_plain_sums(name):
    assert ("winograd_convolution" in operators(optimized((UNSAFE | SAFE)[name]))) == (name in SAFE)


def test_large_layers_store_no_second_form_of_their_weights():
    b = Builder()
    x = b.input((1, 192, 28, 28))
    for _ in range(3):
        x = b.convolution(x, b.constant(b.array((192, 192, 3, 3)) / 40), None, [1], [1], [1], False, [0], 1)
    program = b.pte(x)
    saved = pteron.optimize(program, target="avx512")
    assert operators(formats.read(saved)).count("winograd_activated") == 3
    assert len(saved) < 1.01 * len(program)
    one, two = (pteron.load(saved, threads=threads).run(*b.sample_inputs())[0] for threads in (1, 2))
    np.testing.assert_array_equal(one, two)
    np.testing.assert_allclose(one, b.samples[x], atol=1e-5 * np.abs(one).max())
