"""`pteron.load` and the program that it returns."""
