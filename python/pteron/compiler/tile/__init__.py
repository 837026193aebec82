"""The passes of the stage `tile`."""
