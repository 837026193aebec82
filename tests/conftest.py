import os

# Verify the graph after every pass of the compiler, here and in the processes that tests start.
os.environ["PTERON_VERIFY"] = "1"
