"""The passes of the stage `lay_out`."""
