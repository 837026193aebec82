"""Write XNNPACK blobs, and programs that call them, without PyTorch.

b = BlobWriter()
y = b.node("Add", (2, 3), left=b.input(x), right=b.constant(c))
(found,) = pteron.load(b.pte(y)).run(*b.samples)
"""

import copy
import struct

import numpy as np

import pteron
from pteron import formats
from pteron.compiler.plan import plan
from pteron.dtypes import BFLOAT16
from pteron.formats.tables import Builder
from pteron.generated.wire import UNIONS
from pteron.ir.graph import DelegateCall, Method, Model, Tensor

from .programs import assert_same

NO_VALUE = 2**32 - 1
FLOAT32, FLOAT16, INT8, UINT8, INT32, INT8_CHANNELS, INT32_CHANNELS, INT4_CHANNELS, DYNAMIC, INT4_BLOCKS = range(1, 11)
BRAIN_FLOAT = 14
DTYPES = {FLOAT32: np.float32, FLOAT16: np.float16, INT8: np.int8, UINT8: np.uint8, BRAIN_FLOAT: BFLOAT16}
ENGINES = [{}, {"optimize": False}, {"kernels": "portable"}, {"optimize": False, "kernels": "reference"}]


class BlobWriter:
    """`storage` is where constants go: "named" data, a "ptd", "appended" to the blob, or "inline" as in XN00."""

    def __init__(self, storage="named"):
        self.storage, self.version, self.identifier = storage, "0", b"XN00" if storage == "inline" else b"XN01"
        self.values, self.nodes, self.constants = [], [], [b""]
        self.inputs, self.samples = [], []

    def value(self, shape, datatype=FLOAT32, quantization=None, **fields):
        """`quantization` is a table's name and its fields."""
        fields = {"datatype": datatype, "rank": len(shape), "sizes": shape, "id": len(self.values), **fields}
        self.values.append((fields, quantization))
        return len(self.values) - 1

    def input(self, sample, datatype=FLOAT32, quantization=None, bounds=None, order=(), **fields):
        """With `bounds`, it is dynamic."""
        sample = np.asarray(sample, DTYPES[datatype])
        self.samples.append(sample)
        self.inputs.append(Tensor(sample.dtype, bounds or sample.shape, order, bool(bounds)))
        shape = sample.transpose(order or None).shape if order else sample.shape or (1,)
        return self.value(shape, datatype, quantization, flags=1, argument=len(self.inputs) - 1, **fields)

    def stored(self, data):
        self.constants.append(np.ascontiguousarray(data).tobytes())
        return len(self.constants) - 1

    def constant(self, data, datatype=FLOAT32, quantization=None, shape=None):
        data = np.asarray(data, DTYPES.get(datatype))
        return self.value(shape or data.shape, datatype, quantization, constant=self.stored(data))

    def node(self, kind, shape, datatype=FLOAT32, quantization=None, bounds=None, **fields):
        """Returns its output, which is declared with this shape."""
        output = self.value(shape, datatype, quantization)
        self.nodes.append((kind, {"output": output, **fields}, bounds))
        return output

    def blob(self, *outputs):
        for position, id_ in enumerate(outputs, len(self.inputs)):
            self.values[id_][0].update(flags=2, argument=position)
        builder = Builder()
        table = builder.table

        def value(fields, quantization):
            content = "XnnTensor", table("XnnTensor", **fields)
            if quantization:
                mapping = quantization[0], table(quantization[0], **quantization[1])
                content = "XnnQuantizedTensor", table("XnnQuantizedTensor", tensor=content[1], quantization=mapping)
            return table("XnnValue", content=content)

        def node(kind, fields, bounds):
            if isinstance(kind, int):
                return table("XnnNode", content_kind=kind)
            bounds = bounds and table("XnnBounds", low=bounds[0], high=bounds[1])
            return table("XnnNode", content=(kind, table(UNIONS["XnnNodeKind"][kind], **fields)), bounds=bounds)

        graph = {"values": [value(*x) for x in self.values], "nodes": [node(*x) for x in self.nodes]}
        if self.storage == "inline":
            graph["inline_constants"] = [table("XnnBytes", data=content) for content in self.constants]
        elif self.storage == "appended":
            offsets = np.cumsum([0, *map(len, self.constants)]).tolist()
            spans = zip(offsets, map(len, self.constants), strict=False)
            graph["constants"] = [table("XnnConstant", offset=offset, size=size) for offset, size in spans]
        else:
            graph["constants"] = [table("XnnConstant", offset=2**64 - 1, name=name) for name in self._named()]
        flat = builder.finish(table("XnnGraph", version=self.version, outputs=outputs, **graph), self.identifier)
        if self.storage == "inline":
            return flat
        appended = b"".join(self.constants) if self.storage == "appended" else b""
        return struct.pack("<4x4sHIIIQ2x", b"XH00", 30, 32, len(flat), 32 + len(flat), len(appended)) + flat + appended

    def pte(self, *outputs, results=None, blob=None):
        """`results` are the program's output tensors, if they differ from what the blob declares."""
        declared = [self.values[id_][0] for id_ in outputs]
        results = results or [Tensor(np.dtype(DTYPES[x["datatype"]]), tuple(x["sizes"])) for x in declared]
        inputs = list(map(copy.copy, self.inputs))  # since a plan places them
        call = DelegateCall("XnnpackBackend", self.blob(*outputs) if blob is None else blob, {}, inputs + results)
        named = self._named() if self.storage == "named" else {}
        return formats.write(plan(Model({"forward": Method("forward", inputs, results, [call])}, named)))

    def ptd(self):
        return formats.write_data(self._named()) if self.storage == "ptd" else None

    def check(self, output, expected, tolerance=1e-5):
        """Run it with each engine. Returns the optimized model."""
        expected = np.asarray(expected, DTYPES[self.values[output][0]["datatype"]])
        return check_engines(self.pte(output), [(self.samples, [expected])], tolerance, self.ptd())

    def _named(self):
        return {f"key{index}": content for index, content in enumerate(self.constants)}


def check_engines(pte, calls, tolerance=1e-5, data=None):
    """`calls` has inputs with their outputs. Returns the optimized model."""
    for engine in ENGINES:
        program = pteron.load(pte, data, **engine)
        for inputs, outputs in calls:
            assert_same(program.run(*inputs), outputs, tolerance)
    return formats.read(pteron.optimize(pte, data))


def per_tensor(scale, zero_point=0):
    return "XnnPerTensor", {"scale": scale, "zero_point": zero_point}


def per_channel(scales, axis=0):
    return "XnnPerChannel", {"scales": list(scales), "axis": axis}


def windows(kernel, stride=(1, 1), dilation=(1, 1), padding=(0, 0, 0, 0)):
    """A node's fields. `padding` is top, right, bottom, left."""
    names = "height width stride_y stride_x dilation_y dilation_x top right bottom left"
    return dict(zip(names.split(), (*kernel, *stride, *dilation, *padding), strict=True))


def patches(x, kernel, stride=(1, 1), dilation=(1, 1), padding=(0, 0, 0, 0), fill=0.0):
    """The windows of an NHWC image, as [N, H, W, C, kernel height, kernel width]."""
    top, right, bottom, left = padding
    x = np.pad(x, [(0, 0), (top, bottom), (left, right), (0, 0)], constant_values=fill)
    spans = [(size - 1) * step + 1 for size, step in zip(kernel, dilation, strict=True)]
    every = np.lib.stride_tricks.sliding_window_view(x, spans, (1, 2))
    return every[:, :: stride[0], :: stride[1], :, :: dilation[0], :: dilation[1]]
