"""The cases, one module for each family of the manifest, each with a list `CASES`."""
