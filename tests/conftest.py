import os
import shutil

# Verify the graph after every pass of the compiler, here and in the processes that tests start.
os.environ["PTERON_VERIFY"] = "1"

# Many of the tests' firmware images compile the same files.
if shutil.which("ccache"):
    os.environ.setdefault("CMAKE_C_COMPILER_LAUNCHER", "ccache")


def pytest_collection_modifyitems(items):
    """A test that takes minutes starts first, so that the other workers are not left waiting for it."""
    items.sort(key=lambda item: not item.get_closest_marker("long"))
