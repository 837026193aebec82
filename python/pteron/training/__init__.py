"""Training programs, and the trainer that drives them."""
