"""Programs in the other shapes that users have them in: bundled, or with their weights in several files."""

import numpy as np

from pteron import formats
from pteron.formats import tables
from pteron.formats.container import CODES

from .programs import Builder

X = np.array([[1, 2, 3]], np.float32)
WEIGHT, BIAS = np.arange(6, dtype=np.float32).reshape(3, 2), np.array([1, -1], np.float32)
Y = X @ WEIGHT + BIAS


def split_linear():
    """A program from X to Y, the .ptd of its weight, and that of its bias."""
    b = Builder()
    weight, bias = b.constant(WEIGHT), b.constant(BIAS)
    result = b.addmm(bias, b.input(X), weight)
    weight.name, bias.name = "weight", "bias"
    weight.external = bias.external = True
    return b.pte(result), formats.write_data({"weight": WEIGHT}), formats.write_data({"bias": BIAS})


def bundle(program, **suites):
    """A .bpte. Each keyword is a method, with a list of its cases: the inputs and the expected outputs."""
    builder = tables.Builder()

    def value(x):
        if isinstance(x, np.ndarray):
            kind = "BundleTensor"
            fields = {"dtype": CODES[x.dtype], "sizes": x.shape, "dim_order": list(range(x.ndim)), "data": x.tobytes()}
        else:
            kind, fields = {bool: "BundleBool", int: "BundleInt", float: "BundleDouble"}[type(x)], {"value": x}
        return builder.table("BundleValue", content=(kind, builder.table(kind, **fields)))

    def case(inputs, outputs):
        return builder.table("BundleCase", inputs=list(map(value, inputs)), outputs=list(map(value, outputs)))

    written = [builder.table("BundleSuite", method=name, cases=[case(*x) for x in xs]) for name, xs in suites.items()]
    return builder.finish(builder.table("Bundle", version=2, suites=written, program=program), b"BP08")
