"""A program as a typed graph, and the tools that build, match, edit, check and print it."""
