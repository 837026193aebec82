"""Tables written by schema/generate.py."""
