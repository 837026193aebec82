"""The passes of the stage `canonicalize`."""
