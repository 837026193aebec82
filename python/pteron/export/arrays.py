"""Between PyTorch's tensors and NumPy's arrays, by their bytes, since PyTorch does not convert bfloat16."""

from typing import Any

import numpy as np
import torch

from ..dtypes import Array, DType


def numpy_dtype(dtype: Any) -> DType:
    return np.dtype(str(dtype).removeprefix("torch."))


def to_array(tensor: Any) -> Array:
    """A copy."""
    plain = tensor.detach().cpu().to_dense().clone(memory_format=torch.contiguous_format)
    raw: Array = plain.as_strided([plain.numel()], [1]).view(torch.uint8).numpy()
    return raw.view(numpy_dtype(tensor.dtype)).reshape(tensor.shape)


def to_tensor(array: Array) -> Any:
    """A copy."""
    raw = torch.from_numpy(array.flatten().view(np.uint8))
    return raw.view(getattr(torch, array.dtype.name)).reshape(array.shape)
