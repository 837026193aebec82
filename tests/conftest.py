import os

# Verify the graph after every pass of the compiler, here and in the processes that tests start.
os.environ["PTERON_VERIFY"] = "1"


def pytest_collection_modifyitems(items):
    """A test that takes minutes starts first, so that the other workers are not left waiting for it."""
    items.sort(key=lambda item: not item.get_closest_marker("long"))
