"""Write .tflite files without TensorFlow.

w = Writer()
x = w.input((2, 3), "int8")
y = w.op("ADD", [x, w.constant((3,), "int8")], w.tensor((2, 3), "int8"), activation=1)
(found,) = pteron.load(w.file(y)).run(*w.samples())
"""

from dataclasses import dataclass

import numpy as np

from pteron.formats.tables import Builder
from pteron.formats.tflite.builtins import NAMES, OPTIONS
from pteron.formats.tflite.model import TYPE_NAMES

_REACH = {"int8": 128, "uint8": 128, "int16": 32768}  # the dtypes that get a scale unless they are given one


@dataclass(eq=False)
class Value:
    shape: tuple
    dtype: str
    scale: object = None  # a list has one for each index along `axis`
    zero_point: int = 0
    axis: int = 0
    data: np.ndarray | None = None
    name: str = ""
    fields: dict | None = None  # any others of its table

    def like(self, shape=None):
        """Another tensor of its type."""
        return Value(self.shape if shape is None else tuple(shape), self.dtype, self.scale, self.zero_point)


class Writer:
    """One subgraph. The numbers come from the generator that NumPy never changes, so recorded answers stay valid."""

    def __init__(self, seed=0, parent=None):
        self.random = parent.random if parent else np.random.RandomState(seed)
        self.subgraphs = parent.subgraphs if parent else []
        self.index = len(self.subgraphs)
        self.subgraphs.append(self)
        self.inputs, self.outputs, self.operators = [], [], []

    def pick(self, *choices):
        return choices[self.random.randint(len(choices))]

    def sizes(self, count, least=1, most=5):
        return self.random.randint(least, most + 1, count).tolist()

    def tensor(self, shape, dtype="float32", reach=3.0, **given):
        """If it is quantized, its levels go about so far from zero."""
        value = Value(tuple(map(int, shape)), dtype, **given)
        if dtype in _REACH and "scale" not in given:
            value.scale = float(np.float32(reach * self.random.uniform(0.6, 1.4) / _REACH[dtype]))
            offset = {"int8": 0, "uint8": 128}.get(dtype)
            value.zero_point = given.get("zero_point", 0 if offset is None else offset + self.random.randint(-40, 40))
        return value

    def input(self, shape, dtype="float32", **given):
        return self.take(self.tensor(shape, dtype, **given))

    def take(self, value):
        self.inputs.append(value)
        return value

    def constant(self, shape, dtype="float32", **given):
        value = self.tensor(shape, dtype, **given)
        value.data = self.sample(value)
        return value

    def known(self, data, dtype="int32", **given):
        array = np.asarray(data, dtype)
        return Value(array.shape, dtype, data=array, **given)

    def variable(self, shape, dtype="float32", **given):
        return self.tensor(shape, dtype, fields={"is_variable": True}, **given)

    def op(self, name, inputs, outputs, /, **options):
        self.operators.append((name, inputs, outputs if isinstance(outputs, list) else [outputs], options))
        return outputs

    def sample(self, value):
        if value.dtype.startswith("float"):
            return np.asarray(self.random.standard_normal(value.shape), value.dtype)
        if value.dtype == "bool":
            return np.asarray(self.random.uniform(size=value.shape) < 0.7)
        low, high = (np.iinfo(value.dtype).min, np.iinfo(value.dtype).max) if value.dtype in _REACH else (-999, 999)
        return np.asarray(self.random.randint(low, high + 1, value.shape), value.dtype)

    def samples(self):
        return list(map(self.sample, self.inputs))

    def file(self, *outputs, signatures=(), version=3, op_version=1, metadata=()):
        """`signatures` has a name for each of the first subgraphs. An operator that is no builtin is a custom one."""
        self.outputs = list(outputs)
        b, names = Builder(), list(dict.fromkeys(op[0] for each in self.subgraphs for op in each.operators))
        buffers = [b.table("TflBuffer")]
        root = b.table(
            "TflModel",
            version=version,
            codes=[_code(b, name, op_version) for name in names],
            subgraphs=[each._subgraph(b, names, buffers) for each in self.subgraphs],
            buffers=buffers,
            metadata=[b.table("TflMetadata", name=name) for name in metadata],
            signatures=[b.table("TflSignature", key=key, subgraph=at) for at, key in enumerate(signatures)],
        )
        return b.finish(root, b"TFL3")

    def _subgraph(self, b, names, buffers):
        used = [x for _, inputs, outputs, _ in self.operators for x in (*inputs, *outputs) if x]
        values = list(dict.fromkeys([*self.inputs, *used, *self.outputs]))

        def indices(some):
            return [values.index(x) if x else -1 for x in some]

        def operator(name, inputs, outputs, options):
            number, kind = OPTIONS.get(name, (0, "TflUnread"))
            table = b.table(options.get("table", kind), **{k: v for k, v in options.items() if k != "table"})
            ends = {"inputs": indices(inputs), "outputs": indices(outputs)}
            return b.table("TflOperator", code=names.index(name), options_kind=number, options=table, **ends)

        return b.table(
            "TflSubgraph",
            tensors=[_tensor(b, value, buffers) for value in values],
            inputs=indices(self.inputs),
            outputs=indices(self.outputs),
            operators=[operator(*each) for each in self.operators],
        )


def _code(b, name, version):
    """Like an old file, it has only the short code where that is enough."""
    number = name if isinstance(name, int) else NAMES.index(name if name in NAMES else "CUSTOM")
    custom = name if NAMES[min(number, 127)] == "CUSTOM" else None
    return b.table(
        "TflCode", short_code=min(number, 127), code=number * (number > 126), custom_name=custom, version=version
    )


def _tensor(b, value, buffers):
    fields = dict(value.fields or {})
    if value.scale is not None:
        scales = np.ravel(value.scale).tolist()
        zero_points = [value.zero_point] * len(scales)
        fields["quantization"] = b.table("TflQuantization", scales=scales, zero_points=zero_points, axis=value.axis)
    if value.data is not None or "place" in fields:
        buffers.append(b.table("TflBuffer", **fields.pop("place", None) or {"data": value.data.tobytes()}))
        fields["buffer"] = len(buffers) - 1
    return b.table("TflTensor", shape=value.shape, type=TYPE_NAMES.index(value.dtype), name=value.name, **fields)
