"""The conformance suite: every kernel against its NumPy reference."""
