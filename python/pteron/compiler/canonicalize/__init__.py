"""Say each thing in one way: fold constants, make views of copies, and drop what is unused or repeated."""
