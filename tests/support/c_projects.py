"""Build and run generated folders on this machine. tcc takes a hundredth of the time that GCC does."""

import subprocess

from .toolchains import need_tools


def build_with_tcc(program, *sources, includes=()):
    """A folder among the `sources` stands for all its C files."""
    need_tools("tcc")
    files = [file for source in sources for file in (sorted(source.rglob("*.c")) if source.is_dir() else [source])]
    command = ["tcc", "-std=c11", "-Wall", "-Werror", *(f"-I{path}" for path in includes), *files, "-lm", "-o", program]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return program
