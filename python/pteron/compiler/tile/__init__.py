"""Choose the tiles and bands in which convolutions run."""
