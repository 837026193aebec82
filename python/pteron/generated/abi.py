"""Written by schema/compiled.py. Do not edit."""

# Sizes on a 32-bit processor.
METHOD_BYTES = 296
DECODED_CALL_BYTES = 16
PLANNED_ARGUMENT_BYTES = 12
POINTER_BYTES = 4

# A field of an argument struct, by its letter in a signature.
FIELD_BYTES = {'T': 4, 't': 4, 'O': 4, 'L': 8, 'l': 8, 'W': 8, 'I': 8, 'F': 8, 'B': 1, 'S': 16, 's': 16, 'i': 16, 'f': 16, 'b': 16, 'R': 4, 'N': 8, 'n': 8, 'd': 8, 'M': 8, 'Z': 4, 'z': 4}

# PT_TENSOR_BYTES, by PT_MAX_RANK.
TENSOR_BYTES = {5: 64, 6: 80, 7: 80, 8: 96, 9: 96, 10: 112, 11: 112, 12: 128, 13: 128, 14: 144, 15: 160, 16: 160}
