"""Choose the tiles and bands in which calls run. docs/ram.md explains the bands."""
