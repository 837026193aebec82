"""Each network's files, exported on first use. They are kept in $PTERON_EXPORTS, by default build/exports."""

import io
import os
from pathlib import Path
from typing import Any

import numpy as np

from pteron.files import write_atomically

FOLDER = Path(os.environ.get("PTERON_EXPORTS", Path(__file__).parents[1] / "build/exports"))
TRAINING = "training_step"


def exported(name: str, kind: str) -> Path:
    """`kind` is "pte", "xnnpack.pte", "onnx", or "npz" for the inputs and then PyTorch's answer.

    With "int8." before it, the network is quantized first, and with "dynamic." its linear layers are, dynamically.
    With "float16." or "bfloat16.", the network and its inputs have that dtype.
    """
    path = FOLDER / f"{name}.{kind}"
    if not path.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        write_atomically(path, _export(name, kind))
    return path


def example(name: str) -> tuple[list[np.ndarray], np.ndarray]:
    *inputs, answer = np.load(exported(name, "npz")).values()
    return inputs, answer


def _quantized(network: Any, inputs: tuple[Any, ...], is_dynamic: bool) -> Any:
    import executorch.kernels.quantized  # noqa: F401  (registers the operators' out variants)
    import torch
    from executorch.backends.xnnpack.quantizer import xnnpack_quantizer as xnnpack
    from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

    config = xnnpack.get_symmetric_quantization_config(is_per_channel=True, is_dynamic=is_dynamic)
    quantizer = xnnpack.XNNPACKQuantizer()
    if is_dynamic:
        quantizer.set_operator_type(torch.ops.aten.linear.default, config)
        quantizer.transform_for_annotation = lambda model: model  # it would turn integer scalars into floats
    else:
        quantizer.set_global(config)
    observed = prepare_pt2e(torch.export.export(network, inputs).module(), quantizer)
    observed(*inputs)
    return convert_pt2e(observed)


def _dynamic_shapes(network: Any, inputs: tuple[Any, ...], bounds: dict[int, int]) -> Any:
    import torch

    if not bounds:
        return None
    sizes = {dim: torch.export.Dim(f"size{dim}", min=2, max=bound) for dim, bound in bounds.items()}
    shapes = torch.export.ShapesCollection()
    for each in inputs:
        shapes[each] = sizes
    return shapes.dynamic_shapes(network, inputs)


def _onnx(network: Any, inputs: tuple[Any, ...], shapes: Any) -> bytes:
    """PyTorch's older exporter takes some attentions that its newer one does not."""
    import torch

    try:
        return torch.onnx.export(network, inputs, dynamic_shapes=shapes, verbose=False).model_proto.SerializeToString()
    except torch.onnx.OnnxExporterError:
        torch.onnx.export(network, inputs, file := io.BytesIO(), dynamo=False)
        return file.getvalue()


def _export(name: str, kind: str) -> bytes:
    import device_networks
    import networks
    import torch
    import zoo_networks
    from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
    from executorch.exir import to_edge_transform_and_lower
    from torch.export.experimental import _export_forward_backward

    network, inputs = networks.build(name, networks.NETWORKS | device_networks.NETWORKS | zoo_networks.NETWORKS)
    shapes = _dynamic_shapes(network, inputs, zoo_networks.BOUNDS.get(name, {}))
    if kind.startswith(("int8.", "dynamic.")):
        scheme, _, kind = kind.partition(".")
        network = _quantized(network, inputs, scheme == "dynamic")
    if kind.startswith(("float16.", "bfloat16.")):
        name_of_dtype, _, kind = kind.partition(".")
        dtype = getattr(torch, name_of_dtype)
        network, inputs = network.to(dtype), tuple(x.to(dtype) if x.is_floating_point() else x for x in inputs)
    if kind == "npz":
        np.savez(file := io.BytesIO(), *(x.numpy() for x in inputs), network(*inputs).detach().numpy())
        return file.getvalue()
    if kind == "onnx":
        return _onnx(network, inputs, shapes)
    program = torch.export.export(network, inputs, dynamic_shapes=shapes)
    if name.startswith(TRAINING):
        program = _export_forward_backward(program)
    partitioners = [XnnpackPartitioner()] if kind == "xnnpack.pte" else None
    return to_edge_transform_and_lower(program, partitioner=partitioners).to_executorch().buffer
