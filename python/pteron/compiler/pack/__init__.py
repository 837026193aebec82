"""The passes of the stage `pack`."""
