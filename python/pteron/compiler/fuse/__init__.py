"""The passes of the stage `fuse`."""
