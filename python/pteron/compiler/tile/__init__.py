"""Choose the tiles and bands in which calls run. docs/design/memory.md explains the bands."""
