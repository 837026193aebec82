"""Int8 layers as Pteron's kernels take them."""
