"""Each module has `run(graph, options)`, which rewrites one method. pipeline.py gives their order."""
