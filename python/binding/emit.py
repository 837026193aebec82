"""Write the C source of the extension module, for CMake to compile."""

import sys
from pathlib import Path

import cffi

builder = cffi.FFI()
builder.cdef((Path(__file__).parent / "declarations.h").read_text())
headers = ["pteron/micro.h", "pteron/train.h", "extras.h", "peak.h", "pool.h"]
includes = "".join(f'#include "{header}"\n' for header in headers)
builder.set_source("pteron._native", includes)
builder.emit_c_code(sys.argv[1])
