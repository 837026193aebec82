"""The C library, thinly wrapped. Nothing here is public: `pteron.load` and `pteron.ops` build on it."""

from .._native import ffi, lib
from .library import aligned_bytes, micro_tables, thread_pool
from .method import Method

__all__ = ["Method", "aligned_bytes", "ffi", "lib", "micro_tables", "thread_pool"]
